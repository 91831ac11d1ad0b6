"""Time `pairjury score`, whole process and cold cache, beside score_reference.py on the same pairs.

Usage: PAIRJURY_REFERENCE_DATA=DIR python benchmarks/score.py [sparse] [dense] [million]
Both sides leave out the two emotion metrics. The encoder should be downloaded already.
"""

import json
import os
import random
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import pandas as pd
from process import COMMAND, ONLY, run

REFERENCE = str(Path(__file__).with_name("score_reference.py"))


def sample_responses(count: int) -> list[str]:
    files = sorted(Path(os.environ["PAIRJURY_REFERENCE_DATA"], "alpaca_eval").glob("*.json"))
    texts = {
        row["output"] for file in files for row in json.loads(file.read_bytes()) if row["output"].strip()
    }
    return random.Random(0).sample(sorted(texts), count)


def measure(case: str, folder: Path) -> dict[str, object]:
    if case == "million":
        texts = sample_responses(1415)
        table = pd.DataFrame({"prompt": "one", "response": texts})
    else:
        texts = sample_responses(600 if case == "sparse" else 240)
        ring = zip(texts, texts[1:] + texts[:1], strict=True)
        table = pd.DataFrame(ring if case == "sparse" else combinations(texts, 2))
        table.columns = ["response_a", "response_b"]
    table.to_csv(folder / "input.csv", index=False)

    command = [COMMAND, "score", "input.csv", "--only", ONLY, "--out", "ours.csv"]
    cold, peak = run(command, folder)
    with (folder / "ours.csv").open() as scores:
        row: dict[str, object] = {"responses": len(texts), "pairs": sum(1 for _ in scores) - 1}
    row |= {"cold s": cold, "peak MB": peak}
    if case != "million":
        row["warm s"] = run(command, folder)[0]
        reference = run([sys.executable, REFERENCE, "input.csv", "theirs.csv"], folder)[0]
        row |= {"reference s": reference, "speed-up": reference / cold}
        ours, theirs = pd.read_csv(folder / "ours.csv"), pd.read_csv(folder / "theirs.csv")
        # The embeddings differ by design: the reference truncates.
        close = (ours[theirs.columns] - theirs).abs().drop(columns="embedding").stack().dropna() < 0.005
        row["% agreeing"] = 100 * close.mean()
    return row


def main() -> None:
    rows = {}
    for case in sys.argv[1:] or ["sparse", "dense", "million"]:
        with tempfile.TemporaryDirectory() as folder:
            rows[case] = measure(case, Path(folder))
    print(pd.DataFrame.from_dict(rows, orient="index").round(1).to_string(na_rep=""))


if __name__ == "__main__":
    main()
