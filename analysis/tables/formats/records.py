"""Tables whose values come with their names: JSON, JSON Lines, Parquet and DataFrames."""

import io
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from analysis.limits import MAX_CELLS, MAX_ROWS
from analysis.tables.formats.cells import DECODER, as_cell, check_size, too_large
from analysis.tables.table import Table, header_key, located


def read_json(name: str, text: str, expected: set[str]) -> Table:
    """A list of objects, bare or under one key; an object of columns; or JSON Lines."""
    # Each of these marks can cost an object in memory, so count them before parsing.
    if sum(map(text.count, "{[,")) > MAX_CELLS:
        raise too_large(name)
    records = _json_values(name, text)
    if len(records) == 1 and (rows := _rows_within(next(iter(records.values())), expected)) is not None:
        check_size(name, rows=len(rows))
        records = dict(enumerate(rows, 1))
    if wrong := [number for number, record in records.items() if not isinstance(record, dict)]:
        raise located(name, 'each row must be an object, such as {"prompt": ..., "response": ...}.', wrong)
    check_size(name, rows=len(records), columns=len(set().union(*records.values())))
    frame = pd.DataFrame(list(records.values()), dtype=object)
    return _table(name, frame, list(records), unchanged=(str, list, dict))


def read_parquet(name: str, content: bytes) -> Table:
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        check_size(name, rows=file.metadata.num_rows, columns=file.metadata.num_columns)
        # Categories are spelled out, since a few bytes of them can stand for gigabytes of text.
        plain = pyarrow.schema(
            (
                field.with_type(field.type.value_type) if pyarrow.types.is_dictionary(field.type) else field
                for field in file.schema_arrow
            ),
            file.schema_arrow.metadata,
        )
        batches, unpacked = [], 0
        for batch in file.iter_batches(batch_size=256):
            batches.append(batch.cast(plain))
            unpacked += batches[-1].nbytes
            check_size(name, size=unpacked)
        frame = pyarrow.Table.from_batches(batches, plain).to_pandas(integer_object_nulls=True)
    except (pyarrow.ArrowException, OSError) as error:
        raise located(name, f"this is not a readable Parquet file ({error}). Save it again.") from None
    return from_frame(name, frame)


def from_frame(name: str, frame: pd.DataFrame) -> Table:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    return _table(name, frame, range(1, len(frame) + 1), unchanged=(str,))


def _table(name: str, frame: pd.DataFrame, rows: Sequence[int], unchanged: tuple[type, ...]) -> Table:
    """Values of the `unchanged` types are cells already."""
    headers = [str(header).strip() for header in frame.columns]
    if twice := [header for header, count in Counter(headers).items() if count > 1]:
        raise located(name, f"two columns are headed '{twice[0][:40]}'. Rename one.")
    columns = {
        header: [cell if type(cell) in unchanged else as_cell(cell) for cell in frame.iloc[:, index].tolist()]
        for index, header in enumerate(headers)
    }
    cells = pd.DataFrame(columns, index=rows, dtype=object)
    return Table(name, cells[(cells != "").any(axis=1)])


def _rows_within(whole: Any, expected: set[str]) -> list[Any] | None:
    """The rows of a file that is one JSON value. None if that value is itself a row."""

    def known(record: dict[str, Any]) -> int:
        return len(expected.intersection(map(header_key, record)))

    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else None
    parts = list(whole.values())
    # An object of columns, as pandas and Argilla write.
    if known(whole) and len(parts) > 1:
        if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
            return [{header: column[row] for header, column in whole.items()} for row in parts[0]]
        if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
            return [dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)]
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) > 1 or known(whole):
        lists = [rows for rows in lists if known(rows[0])]
    return lists[0] if len(lists) == 1 else None


def _json_values(name: str, text: str) -> dict[int, Any]:
    """The top-level values, by the line on which each starts."""
    values: dict[int, Any] = {}
    line, start = 1, 0
    while len(values) <= MAX_ROWS:
        previous = start
        while text[start : start + 1].isspace():
            start += 1
        if start == len(text):
            break
        line += text.count("\n", previous, start)
        try:
            if line in values:
                raise json.JSONDecodeError("Expecting one object on a line", text, start)
            values[line], end = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # In JSON Lines, a cut-off row is only noticed on the next one.
            row = line if values else error.lineno
            raise located(
                name, f"broken JSON ({error.msg}). Correct this line or remove it.", [row]
            ) from None
        except RecursionError:
            raise located(name, "the JSON is nested too deeply. Use one flat object a row.", [line]) from None
        line += text.count("\n", start, end)
        start = end
    return values
