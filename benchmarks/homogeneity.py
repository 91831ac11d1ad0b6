"""Time `pairjury homogeneity`, whole process, on a tenth of NoveltyBench's prompts and on all of them.

A first run fills the cache. Each measures the change from Gemma 2 to Gemma 3.
The two emotion metrics are left out. The encoder should be downloaded already.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import pandas as pd
from checkouts import install, show, side_by_side
from process import ONLY

EVERY = {"tenth": 10, "all": 1}
MODELS = """model,series,release
google/gemma-2-9b-it,Gemma,2
google/gemma-2-27b-it,Gemma,2
gemma-3-12b-it,Gemma,3
gemma-3-27b-it,Gemma,3
"""


def write_input(every: int, folder: Path) -> None:
    files = sorted(Path(os.environ["PAIRJURY_REFERENCE_DATA"], "noveltybench").glob("*.jsonl"))
    rows = pd.DataFrame(json.loads(line) for file in files for line in file.read_bytes().splitlines())
    rows = rows[rows["id"].isin(sorted(set(rows["id"]))[::every])]
    rows.to_json(folder / "responses.jsonl", orient="records", lines=True)
    (folder / "models.csv").write_text(MODELS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=EVERY, default=list(EVERY))
    parser.add_argument("--old", type=Path, help="a checkout of other code, to time beside this")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the caches, so they are filled once")
    options = parser.parse_args()
    arguments = ["homogeneity", "responses.jsonl", "--models", "models.csv", "--only", ONLY]
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        installed = install(options.old, Path(scratch))
        for case in options.cases:
            folder = Path(options.keep or scratch, case).resolve()
            folder.mkdir(parents=True, exist_ok=True)
            write_input(EVERY[case], folder)
            if not all((folder / f"report-{name}").exists() for name in installed):
                rows[f"{case}, first run"] = side_by_side(installed, arguments, folder, rounds=1)
            rows[f"{case}, full cache"] = side_by_side(installed, arguments, folder, options.rounds)
    show(rows)


if __name__ == "__main__":
    main()
