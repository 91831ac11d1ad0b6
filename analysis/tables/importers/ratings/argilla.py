"""Argilla's flattened records: parallel lists `Q.responses`, `Q.responses.users` and `Q.responses.status`."""

from collections import Counter, defaultdict
from itertools import zip_longest
from typing import Any

from analysis.tables.formats.cells import as_text, parsed
from analysis.tables.importers.imported import Imported, as_columns, left_out, listed, reshaped
from analysis.tables.options import RatingOptions
from analysis.tables.table import Table

USERS = "responses.users"


def read(table: Table, options: RatingOptions) -> Imported | None:
    questions = [h.removesuffix(f".{USERS}") for h in table.headers if h.endswith(f".{USERS}")]
    questions = [question for question in questions if f"{question}.responses" in table.headers]
    if not questions:
        return None
    records: dict[tuple[int, str], dict[str, Any]] = defaultdict(dict)
    unsent: Counter[str] = Counter()
    used = []
    for question in questions:
        headers = [f"{question}.responses{ending}" for ending in ("", ".users", ".status")]
        used += headers
        lists = (
            [listed(parsed(cell)) for cell in table.frame[h].tolist()] for h in headers if h in table.headers
        )
        for row, parallel in enumerate(zip(*lists, strict=True)):
            for value, user, *status in zip_longest(*parallel):
                if status in (["discarded"], ["draft"]):
                    unsent[f"{status[0]} response"] += 1
                else:
                    records[row, as_text(user)][question] = value
    cells = as_columns(table, list(records.values()))
    table = reshaped(table, cells | {USERS: [user for _, user in records]}, [row for row, _ in records], used)
    return Imported("an Argilla export", table, {"annotator": USERS}, left_out(unsent), list(cells))
