"""Time the commands from responses to a report, cold cache, at the usual size and at ten times that.

Usage: PAIRJURY_REFERENCE_DATA=DIR python benchmarks/study.py [--copies N ...] [--against CHECKOUT]
The larger corpus is ten copies of AlpacaEval's, each marked so that no text repeats.
With --against, only `create` is timed, beside that of another checkout on the same libraries.
"""

import argparse
import os
import sys
import tempfile
import tomllib
from functools import partial
from pathlib import Path

import pandas as pd
import tomli_w
from process import COMMAND, ONLY, run

STEPS = {
    "create": ["create", "timed", "responses.jsonl", "--config", "study.toml"],
    "simulate": ["simulate", "timed"],
    "status": ["status", "timed-simulated"],
    "export": ["export", "timed-simulated", "--out", "bundle"],
    "report": ["report", "timed-simulated", "--out", "report"],
    "--help": ["--help"],
}


def write_inputs(times: int, folder: Path) -> None:
    files = sorted(Path(os.environ["PAIRJURY_REFERENCE_DATA"], "alpaca_eval").glob("*.json"))
    corpus = pd.concat(map(pd.read_json, files)).query("output != ''")
    copies = (
        corpus.assign(
            instruction=corpus["instruction"] + f" ({copy})", output=corpus["output"] + f" ({copy})"
        )
        for copy in range(times)
    )
    pd.concat(copies).to_json(folder / "responses.jsonl", orient="records", lines=True)
    design = {"annotators": 8 * times, "main_pairs": 90 * times}
    (folder / "study.toml").write_text(
        tomli_w.dumps({"design": design, "metrics": {"include": ONLY.split(",")}})
    )


def time_steps(times: int, folder: Path) -> dict[str, float]:
    write_inputs(times, folder)
    return {name: run([COMMAND, *step], folder)[0] for name, step in STEPS.items()}


def time_create(checkout: Path, times: int, folder: Path) -> dict[str, float]:
    folder.mkdir()
    write_inputs(times, folder)
    entry = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["scripts"]["pairjury"]
    start = f"import pkgutil, sys; sys.exit(pkgutil.resolve_name({entry!r})())"
    before = os.times()
    wall, _ = run(["env", f"PYTHONPATH={checkout}", sys.executable, "-c", start, *STEPS["create"]], folder)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return {"wall": wall, "CPU": cpu}


def compare_create(other: Path, times: int, folder: Path) -> dict[str, float]:
    ours = time_create(Path(__file__).resolve().parents[1], times, folder / "ours")
    theirs = time_create(other.resolve(), times, folder / "theirs")
    rows = {}
    for clock in ours:
        rows |= {f"{clock}, this": ours[clock], f"{clock}, other": theirs[clock]}
        rows[f"{clock}, ratio"] = theirs[clock] / ours[clock]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--against", type=Path)
    options = parser.parse_args()
    measure = partial(compare_create, options.against) if options.against else time_steps
    columns = {}
    for times in options.copies:
        with tempfile.TemporaryDirectory() as folder:
            columns[f"{3000 * times:,} responses, {8 * times} seats"] = measure(times, Path(folder))
    print(pd.DataFrame(columns).rename_axis(columns="seconds").round(2).to_string())


if __name__ == "__main__":
    main()
