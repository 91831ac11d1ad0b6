"""Time the commands from responses to a report, cold cache, at the usual size and at ten times that.

Usage: PAIRJURY_REFERENCE_DATA=DIR python benchmarks/study.py
The larger corpus is ten copies of AlpacaEval's, each marked so that no text repeats.
"""

import os
import tempfile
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


def measure(times: int, folder: Path) -> dict[str, float]:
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
    return {name: run([COMMAND, *step], folder)[0] for name, step in STEPS.items()}


def main() -> None:
    columns = {}
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            columns[f"{3000 * times:,} responses, {8 * times} seats"] = measure(times, Path(folder))
    print(pd.DataFrame(columns).rename_axis(columns="seconds").round(1).to_string())


if __name__ == "__main__":
    main()
