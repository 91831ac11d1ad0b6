"""The one reader of users' tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from analysis.errors import InputError
from analysis.tables.formats import grid, records
from analysis.tables.formats.cells import check_size
from analysis.tables.formats.decoding import decode
from analysis.tables.table import Table, header_key

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Upload:
    """A file that is not on disk."""

    name: str
    content: bytes


Source: TypeAlias = str | PathLike[str] | Upload | pd.DataFrame


def read_table(source: Source, expect: Iterable[str] = (), allow_empty: bool = False) -> Table:
    """Read a table as text. The headers in `expect` help to find the header row under a title."""
    if isinstance(source, pd.DataFrame):
        table = records.from_frame("DataFrame", source)
    else:
        table = _parse(load(source), {header_key(header) for header in expect})
    if table.frame.empty and not allow_empty:
        raise table.error("there are no rows. A table needs a header and at least one row under it.")
    for header, cells in table.frame.items():
        if UNSTORABLE.search(str(header)):
            raise table.error(f"the header {header!a} holds a NUL or half a character. Rename it.")
        if broken := [row for row, cell in cells.items() if UNSTORABLE.search(_joined(cell))]:
            message = f"{header} holds a NUL or half a character (a lone surrogate). Remove it from the text."
            raise table.error(message, broken)
    return table


def load(source: str | PathLike[str] | Upload) -> Upload:
    if isinstance(source, Upload):
        return source
    path = Path(source)
    if not path.is_file():
        problem = "this is a folder. Name the files in it." if path.is_dir() else "there is no such file."
        raise InputError(f"{path}: {problem}")
    check_size(str(path), size=path.stat().st_size)
    return Upload(str(path), path.read_bytes())


def _joined(cell: str | list[str]) -> str:
    return cell if isinstance(cell, str) else "".join(cell)


def _parse(file: Upload, expected: set[str]) -> Table:
    match Path(file.name).suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            return grid.read_separated(file.name, decode(file.name, file.content), expected)
        case ".json" | ".jsonl" | ".ndjson":
            return records.read_json(file.name, decode(file.name, file.content))
        case ".xlsx":
            return grid.read_workbook(file.name, file.content, expected)
        case ".parquet":
            return records.read_parquet(file.name, file.content)
    raise InputError(f"{file.name}: this kind of file is not read. Save it as one of {', '.join(SUFFIXES)}.")
