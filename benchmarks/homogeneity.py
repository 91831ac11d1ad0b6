"""Time `pairjury homogeneity`, whole process, on a tenth of NoveltyBench's prompts and on all of them.

Usage: PAIRJURY_REFERENCE_DATA=DIR python benchmarks/homogeneity.py [tenth] [all]
Each runs with an empty cache and then a full one, and measures the change from Gemma 2 to Gemma 3.
The two emotion metrics are left out. The encoder should be downloaded already.
"""

import json
import os
import sys
import tempfile
from math import comb
from pathlib import Path

import pandas as pd
from process import COMMAND, ONLY, run

EVERY = {"tenth": 10, "all": 1}
MODELS = """model,series,release
google/gemma-2-9b-it,Gemma,2
google/gemma-2-27b-it,Gemma,2
gemma-3-12b-it,Gemma,3
gemma-3-27b-it,Gemma,3
"""


def measure(every: int, folder: Path) -> dict[str, float]:
    files = sorted(Path(os.environ["PAIRJURY_REFERENCE_DATA"], "noveltybench").glob("*.jsonl"))
    rows = pd.DataFrame(json.loads(line) for file in files for line in file.read_bytes().splitlines())
    rows = rows[rows["id"].isin(sorted(set(rows["id"]))[::every])]
    rows.to_json(folder / "responses.jsonl", orient="records", lines=True)
    (folder / "models.csv").write_text(MODELS)
    sizes = rows["generations"].map(len).groupby(rows["id"]).sum()

    row = {"responses": sizes.sum(), "pairs": sum(comb(size, 2) for size in sizes)}
    options = ["--models", "models.csv", "--only", ONLY, "--out", "report"]
    for cache in ("cold", "warm"):
        row[f"{cache} s"], row[f"{cache} MB"] = run(
            [COMMAND, "homogeneity", "responses.jsonl", *options], folder
        )
    return row


def main() -> None:
    rows = {}
    for case in sys.argv[1:] or EVERY:
        with tempfile.TemporaryDirectory() as folder:
            rows[case] = measure(EVERY[case], Path(folder))
    print(pd.DataFrame.from_dict(rows, orient="index").round(1).to_string())


if __name__ == "__main__":
    main()
