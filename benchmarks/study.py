"""Time the commands from responses to a report, cold cache, at the usual size and at ten times that.

Usage: PAIRJURY_REFERENCE_DATA=DIR python benchmarks/study.py
The larger corpus is ten copies of AlpacaEval's, each marked so that no text repeats.
"""

import argparse
import os
import tempfile
from pathlib import Path

import pandas as pd
import tomli_w
from checkouts import command_of, install
from process import ONLY, run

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


def time_steps(code: Path, times: int, folder: Path) -> dict[str, float]:
    """`create` runs once, and the others count by the best of three runs."""
    folder.mkdir()
    write_inputs(times, folder)
    return {
        name: min(run([*command_of(code), *step], folder)[0] for _ in range(1 if name == "create" else 3))
        for name, step in STEPS.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--old", type=Path, help="a checkout of other code, to time beside this")
    options = parser.parse_args()
    for times in options.copies:
        with tempfile.TemporaryDirectory() as scratch:
            installed = install(options.old, Path(scratch))
            table = pd.DataFrame(
                {
                    name: time_steps(code, times, Path(scratch, f"{name}-run"))
                    for name, code in installed.items()
                }
            )
        if options.old:
            table["ratio"] = table["old"] / table["new"]
        print(
            table.rename_axis(columns=f"{3000 * times:,} responses, seconds").round(2).to_string(), flush=True
        )


if __name__ == "__main__":
    main()
