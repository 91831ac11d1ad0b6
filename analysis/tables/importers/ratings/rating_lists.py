"""A record for each item, with its ratings in a list: of values or of objects, or keyed by annotator."""

import re
from collections import Counter
from itertools import zip_longest
from typing import Any

from analysis.errors import Remedy, listing
from analysis.tables.columns.scales import SCALE_WORD, SUMMARY_WORD, has_word, is_measured
from analysis.tables.columns.spellings import ANNOTATOR_SPELLINGS
from analysis.tables.formats.cells import as_text, check_size, parsed
from analysis.tables.formats.grid import NUMBER
from analysis.tables.importers.imported import Imported, as_columns, listed, reshaped
from analysis.tables.options import RatingOptions, join_list
from analysis.tables.table import Table, header_key

NAMES = {f"{header_key(spelling)}s" for spelling in ANNOTATOR_SPELLINGS}
KEYS = "the ratings' keys"
LONGEST_RATING = 40
RATINGS_WORD = re.compile("rat|annot|score|label|judg|vote", re.IGNORECASE)


def read(table: Table, options: RatingOptions) -> Imported | None:
    if table.find(*ANNOTATOR_SPELLINGS):
        return None
    nested = [h for h in table.headers if isinstance(parsed(table.first(h)), list | dict)]
    names = [header for header in nested if header_key(header) in NAMES][:1]
    lists = {h: _records(h, table.first(h)) for h in nested if h not in names}
    lists = {h: records for h, records in lists.items() if _are_ratings(records)}
    if not lists or (options.scales and all(table.find(s) not in (None, *lists) for s in options.scales)):
        return None
    chosen = [header for header in lists if header in options.raters]
    if not chosen and not any(map(_names_ratings, lists)) and _has_plain_scale(table, nested):
        return None  # A plain file, which has tags or the like among its other columns.
    chosen = chosen or list(lists)
    fields = Counter(name for header in chosen for name in lists[header][0])
    if len(chosen) > 1 and max(fields.values()) > 1:
        problem = f"{listing(chosen)} could each hold the ratings."
        raise table.unclear(problem, [Remedy("raters", join_list([header])) for header in chosen])
    # A record may list its responses, each with its own lists of ratings.
    inner = [header for header, value in lists[chosen[0]][0].items() if _are_numbers(listed(value))]
    twice_nested = any(map(_names_ratings, inner))
    if twice_nested:
        names = []
    rows, records = list[int](), []
    for row, cells in enumerate(zip(*(table.frame[h].tolist() for h in [*chosen, *names]), strict=True)):
        check_size(table.name, rows=len(rows) + max(len(listed(cell)) for cell in cells))
        parallel = [_records(header, cell) for header, cell in zip([*chosen, *names], cells, strict=True)]
        found = parallel[0] if len(parallel) == 1 else _side_by_side(parallel)
        rows += [row] * len(found)
        records += found
    columns = as_columns(table, records)
    # A rating's own `id` is not the item's.
    columns = {f"{chosen[0]}.id" if h == "id" and h in table.headers else h: c for h, c in columns.items()}
    named = [header for header in (*names, KEYS) if header in columns]
    who = {"annotator": named[0]} if named else {}
    table = reshaped(table, columns, rows, drop=chosen)
    if twice_nested:
        return read(table, options)
    return Imported("lists of ratings in each record", table, who, answers=list(columns))


def _names_ratings(header: str) -> bool:
    return bool(RATINGS_WORD.search(header)) or has_word(header, SCALE_WORD)


def _has_plain_scale(table: Table, nested: list[str]) -> bool:
    plain = (h for h in table.headers if h not in nested and not has_word(h, SUMMARY_WORD))
    return any(_names_ratings(header) and is_measured(table, header) for header in plain)


def _are_numbers(values: list[Any]) -> bool:
    return bool(values) and all(NUMBER.fullmatch(as_text(value)) for value in values)


def _records(header: str, cell: Any) -> list[dict[str, Any]]:
    """A cell as one record for each rater."""
    cell = parsed(cell)
    if not isinstance(cell, dict):
        return [item if isinstance(item, dict) else {header: item} for item in listed(cell)]
    scales = {name: found for name, value in cell.items() if (found := _list_in(value))}
    if scales:
        return _side_by_side([_records(name, values) for name, values in scales.items()])
    if not _names_ratings(header):
        return []
    return [{KEYS: name} | (v if isinstance(v, dict) else {header: v}) for name, v in cell.items()]


def _list_in(value: Any) -> list[Any]:
    """A scale's ratings, bare or beside their mean."""
    parts = value.values() if isinstance(value, dict) else [value]
    return next((part for part in parts if isinstance(part, list)), [])


def _side_by_side(parallel: list[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    return [{k: v for part in parts if part for k, v in part.items()} for parts in zip_longest(*parallel)]


def _are_ratings(records: list[dict[str, Any]]) -> bool:
    """Other lists hold references or messages, which are longer."""
    return (
        bool(records)
        and "role" not in records[0]
        and any(
            all(len(as_text(record.get(name))) <= LONGEST_RATING for record in records) for name in records[0]
        )
    )
