"""CPU time of each layout against the plain one: `python benchmarks/reading.py [SHARE]`.

A share of 1 is a million simulated ratings and 100,000 responses.
"""

import gc
import sys
import time
import timeit

from analysis.tables.ratings import read_ratings
from analysis.tables.texts import read_texts
from tests.support.layouts import RATING_LAYOUTS, RESPONSE_LAYOUTS, as_csv, as_lines, simulated_ratings

ITEMS, RATERS_AT_FULL_SIZE, RESPONSES = 500, 1000, 100_000


def seconds(read, files):
    return min(timeit.repeat(lambda: read(files), "gc.enable()", time.process_time, 2, 1, {"gc": gc}))


def compare(read, plain_rows, layouts, rows):
    """The plain layout's time is scaled to the other's size in bytes."""
    plain = {}
    for is_csv, file in ((True, as_csv(plain_rows)), (False, as_lines(plain_rows))):
        taken = seconds(read, [file])
        plain[is_csv] = taken / len(file.content)
        print(f"{'Plain ' + file.name:28} {len(file.content) / 1e6:6.1f} MB {taken:6.2f} s", flush=True)
    for name, write in layouts.items():
        files = written if isinstance(written := write(rows), list) else [written]
        size, taken = sum(len(file.content) for file in files), seconds(read, files)
        ratio = taken / (plain[files[0].name.endswith(".csv")] * size)
        print(f"{name:28} {size / 1e6:6.1f} MB {taken:6.2f} s {ratio:5.1f} x plain", flush=True)


if __name__ == "__main__":
    share = float(sys.argv[1]) if sys.argv[1:] else 1
    ratings = simulated_ratings(ITEMS, int(RATERS_AT_FULL_SIZE * share))
    # A table has at most 2,000 columns, and JSON keyed by annotator is recognised by having more items.
    by_item = simulated_ratings(int(100_000 * share), 5)
    wide = {"Qualtrics": RATING_LAYOUTS.pop("Qualtrics")}
    compare(lambda files: read_ratings(*files), by_item, RATING_LAYOUTS, by_item)
    compare(lambda files: read_ratings(*files), ratings, wide, ratings)
    responses = [
        (f"Question {number}? " + "word " * 20, model, f"Reply {number}. " + "word " * 150)
        for number in range(int(RESPONSES * share) // 2)
        for model in ("gpt", "llama")
    ]
    plain_responses = [dict(zip(("prompt", "model", "response"), row, strict=True)) for row in responses]
    compare(read_texts, plain_responses, RESPONSE_LAYOUTS, responses)
