"""What an importer returns, and the reshaping that importers share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import plural
from analysis.limits import MAX_CELLS
from analysis.tables.formats.cells import as_text, check_size, parsed, too_large
from analysis.tables.table import Table


@dataclass(frozen=True)
class Imported:
    """A table with a row for each response, or for each rater and item. Rows keep the file's numbers."""

    layout: str
    table: Table
    # The header for each of our columns that the layout fixes. The rest are found as in a plain file.
    columns: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    answers: list[str] | None = None  # For ratings: the only columns that can be scales.


def reshaped(table: Table, columns: Mapping[str, Any], rows: Any = None, drop: Iterable[str] = ()) -> Table:
    """The table with new `columns`. `rows` has the position in `table` of each new row."""
    result = _with_columns(table, columns, rows, drop)
    # Text from inside lists and objects has not been checked yet.
    check_size(table.name, size=sum(sum(map(len, result.frame[header].tolist())) for header in columns))
    result.check_storable(columns)
    return result


def _with_columns(table: Table, columns: Mapping[str, Any], rows: Any, drop: Iterable[str]) -> Table:
    frame = table.frame.drop(columns=[header for header in {*drop, *columns} if header in table.frame])
    if rows is not None:
        check_size(table.name, rows=len(rows), columns=len(frame.columns) + len(columns))
        frame = frame.take(rows)
    count = len(frame)
    cells = {
        header: values if isinstance(values, np.ndarray) else np.fromiter(values, dtype=object, count=count)
        for header, values in columns.items()
    }
    added = pd.DataFrame(cells, index=frame.index, dtype=object)
    return table.with_frame(pd.concat([frame, added], axis=1))


def as_columns(table: Table, records: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    """A column of text for each key of the records."""
    headers = dict.fromkeys(header for record in records for header in record)
    check_size(table.name, rows=len(records), columns=len(headers))
    columns = {header: [""] * len(records) for header in headers}
    for row, record in enumerate(records):
        for header, value in record.items():
            columns[header][row] = as_text(value)
    return columns


def stacked(
    table: Table, groups: Mapping[str, Mapping[str, str]], key: str, keep_blank: bool = False
) -> Table:
    """From a group of columns for each rater, item or model to a row for each, named in the column `key`.

    A group maps each new column to the header that fills it.
    """
    new = list(dict.fromkeys(name for group in groups.values() for name in group))
    check_size(table.name, size=len(table.frame) * len(groups) * len(new) * 8)
    cells = {name: np.full((len(table.frame), len(groups)), "", dtype=object) for name in new}
    for number, group in enumerate(groups.values()):
        for name, header in group.items():
            cells[name][:, number] = table.frame[header].to_numpy()
    filled = np.any([column != "" for column in cells.values()], axis=0) | keep_blank
    rows, numbers = np.nonzero(filled)
    columns = {key: np.array(list(groups), dtype=object)[numbers]}
    columns |= {name: column[filled] for name, column in cells.items()}
    used = [header for group in groups.values() for header in group.values()]
    return _with_columns(table, columns, rows, used)


def without_rows(table: Table, unwanted: Mapping[str, Any]) -> tuple[Table, list[str]]:
    """The table less the rows that each mask marks, and a note that counts them by the mask's noun."""
    gone = np.zeros(len(table.frame), dtype=bool)
    counts = {}
    for noun, mask in unwanted.items():
        marked = np.asarray(mask, dtype=bool)
        counts[noun] = int((marked & ~gone).sum())
        gone |= marked
    return (table.with_frame(table.frame[~gone]) if gone.any() else table), left_out(counts)


def left_out(counts: Mapping[str, int]) -> list[str]:
    parts = [plural(count, noun) for noun, count in counts.items() if count]
    return [f"Left out {' and '.join(parts)}."] if parts else []


def holds(table: Table, header: str, *values: str) -> np.ndarray:
    """The rows in which a column, if the table has it, holds one of the lower-case `values`."""
    if not (found := table.find(header)):
        return np.zeros(len(table.frame), dtype=bool)
    cells = table.text(found)
    return cells.isin([cell for cell in cells.unique() if cell.strip().lower() in values]).to_numpy()


def lists_in(table: Table, header: str) -> list[list[Any]]:
    """A column that holds a list in each row, or nothing."""
    cells, items = [], 0
    for cell in table.frame[header].tolist():
        cells.append(parsed(cell) or [])
        items += len(cells[-1]) if isinstance(cells[-1], list) else 0
        if items > MAX_CELLS:
            raise too_large(table.name)
    if broken := [row for row, cell in enumerate(cells) if not isinstance(cell, list)]:
        problem = f"{header} is not a list that can be read. Correct it, or save the file as JSON Lines."
        raise table.error(problem, table.frame.index[broken])
    return cells


def inside(value: Any, *path: str | int) -> Any:
    """The part of a nested value at `path`, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and value:
            value = value[step]
        else:
            return None
    return value


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
