"""Timing one command on this code and on an older checkout, turn by turn."""

import compileall
import resource
import shutil
from pathlib import Path

import pandas as pd
from process import COMMAND, run


def install(old: Path | None, folder: Path) -> dict[str, Path]:
    """A copy of each checkout's code, compiled to bytecode as an installation is."""
    checkouts = ({"old": old} if old else {}) | {"new": Path(__file__).parents[1]}
    for name, checkout in checkouts.items():
        shutil.rmtree(folder / name, ignore_errors=True)
        for package in ("analysis", "annotation_site"):
            shutil.copytree(checkout / package, folder / name / package, copy_function=shutil.copyfile)
        compileall.compile_dir(folder / name, quiet=1)
    return {name: folder / name for name in checkouts}


def command_of(code: Path) -> list[str]:
    return ["env", f"PYTHONPATH={code}", COMMAND]


def side_by_side(installed: dict[str, Path], arguments: list, folder: Path, rounds: int) -> dict[str, float]:
    """The least seconds, CPU seconds and peak megabytes of each, and old over new.

    Each writes its report to `report-old` or `report-new` in `folder`.
    """
    runs = []
    for name, code in rounds * list(installed.items()):
        command = [*command_of(code), *arguments, "--out", f"report-{name}"]
        before = _cpu_seconds()
        seconds, megabytes = run(command, folder)
        runs.append({"name": name, "s": seconds, "CPU s": _cpu_seconds() - before, "MB": megabytes})
    best = pd.DataFrame(runs).groupby("name", sort=False).min()
    row = {f"{name} {unit}": value for (name, unit), value in best.stack().items()}
    if "old" in installed:
        row |= {"ratio": row["old s"] / row["new s"], "CPU ratio": row["old CPU s"] / row["new CPU s"]}
    return row


def show(rows: dict[str, dict[str, float]]) -> None:
    print(pd.DataFrame.from_dict(rows, orient="index").round(2).to_string())


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
