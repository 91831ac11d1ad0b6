"""A table of metric scores: one row per pair, one column per metric."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.errors import listing
from analysis.limits import MAX_METRICS
from analysis.tables.columns.keys import pair_columns, pair_ids, refuse_duplicates
from analysis.tables.columns.scales import is_measured
from analysis.tables.columns.spellings import PAIR_SPELLINGS, is_descriptive
from analysis.tables.formats.writer import unguard
from analysis.tables.options import RatingOptions
from analysis.tables.reader import Source, read_table
from analysis.tables.reading import Reading
from analysis.tables.table import MISSING_NUMBERS

BINARY = {"true": 1, "false": 0}


@dataclass(frozen=True)
class Scores:
    frame: pd.DataFrame  # `pair_id` and a float column per metric, indexed by the file's row numbers.
    reading: Reading
    notes: list[str]


def read_scores(source: Source, options: RatingOptions | None = None, key: Sequence[str] = ()) -> Scores:
    """`key` is the ratings' key. Those columns identify a pair here too, or else the usual ones do.

    True and false are 1 and 0; other text columns are ignored.
    """
    options = options or RatingOptions()
    key = key or options.pair
    table = read_table(source, [*PAIR_SPELLINGS, *key], options=options)
    has_key = all(map(table.find, key)) and (options.pair or not table.find("pair_id"))
    key = pair_columns(table, key if has_key or not table.find(*PAIR_SPELLINGS) else ())
    ids = pair_ids(table, key)
    refuse_duplicates(table, ids.to_frame("pair"), "Keep one row for each pair.")
    headers = [header for header in table.headers if header not in key and not is_descriptive(header)]
    metrics = {}
    for header in headers:
        if is_measured(table, header):
            metrics[header] = table.numbers(header)
        elif {cell.lower() for cell in table.filled(header)} <= {*MISSING_NUMBERS, *BINARY}:
            metrics[header] = table.text(header).str.strip().str.lower().map(BINARY).astype(float)
    if not metrics:
        raise table.error(f"there is no column of numbers beside {listing(key)}. Give a column per metric.")
    if len(metrics) > MAX_METRICS:
        raise table.error(f"there are {len(metrics):,} metrics; the limit is {MAX_METRICS}. Keep fewer.")
    ignored = [header for header in table.headers if header not in key and header not in metrics]
    counts = {"item": len(ids), "metric": len(metrics)}
    reading = Reading(
        table.name, "scores", {"pair_id": " and ".join(key)}, ignored, counts, sheet=table.sheet
    )
    frame = pd.DataFrame({"pair_id": ids} | {unguard(header): cells for header, cells in metrics.items()})
    return Scores(frame, reading, list(table.notes))
