"""Tables whose values come with their names: JSON, JSON Lines, Parquet and DataFrames."""

import io
import json
from collections import Counter
from typing import Any

import pandas as pd

from analysis.limits import MAX_CELLS, MAX_ROWS
from analysis.tables.formats.cells import as_cell, check_size, too_large
from analysis.tables.table import Table, located

# Numbers stay as typed, so that the id 1.10 is not 1.1.
DECODER = json.JSONDecoder(parse_int=str, parse_float=lambda typed: typed.removesuffix(".0"))


def read_json(name: str, text: str) -> Table:
    """A list of objects, bare or under one key, or objects one after another (JSON Lines)."""
    # Each of these marks can cost an object in memory, so count them before parsing.
    if sum(map(text.count, "{[,")) > MAX_CELLS:
        raise too_large(name)
    records = _json_values(name, text)
    if len(records) == 1:
        [whole] = records.values()
        lists = [part for part in whole.values() if _holds_objects(part)] if isinstance(whole, dict) else []
        if isinstance(whole, list) or len(lists) == 1:
            check_size(name, rows=len(rows := lists[0] if lists else whole))
            records = dict(enumerate(rows, 1))
    if wrong := [number for number, record in records.items() if not isinstance(record, dict)]:
        raise located(name, 'each row must be an object, such as {"prompt": ..., "response": ...}.', wrong)
    check_size(name, rows=len(records), columns=len(set().union(*records.values())))
    return from_frame(name, pd.DataFrame(list(records.values()), dtype=object), list(records))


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


def from_frame(name: str, frame: pd.DataFrame, rows: list[int] | None = None) -> Table:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    headers = [str(header).strip() for header in frame.columns]
    if twice := [header for header, count in Counter(headers).items() if count > 1]:
        raise located(name, f"two columns are headed '{twice[0][:40]}'. Rename one.")
    columns = {
        header: [as_cell(value) for value in frame.iloc[:, index].tolist()]
        for index, header in enumerate(headers)
    }
    cells = pd.DataFrame(columns, index=rows or range(1, len(frame) + 1), dtype=object)
    return Table(name, cells[(cells != "").any(axis=1)])


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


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
