"""The one reader of users' tables."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias, TypeVar

import pandas as pd

from analysis.errors import InputError
from analysis.tables.formats import SUFFIXES, grid, records, sheets
from analysis.tables.formats.cells import check_size
from analysis.tables.formats.decoding import decode_with_notes
from analysis.tables.options import FileOptions
from analysis.tables.table import Table, header_key

Options = TypeVar("Options", bound=FileOptions)


@dataclass(frozen=True)
class Upload:
    """A file in memory, with any options that are for it alone."""

    name: str
    content: bytes
    options: FileOptions | None = None


Source: TypeAlias = str | PathLike[str] | Upload | pd.DataFrame


def read_table(
    source: Source, expect: Iterable[str] = (), allow_empty: bool = False, options: FileOptions | None = None
) -> Table:
    """Read a table as text. The headers in `expect` help to find the sheet, and the header under a title."""
    if isinstance(source, pd.DataFrame):
        table = records.from_frame(source_name(source), source)
    else:
        expected = {header_key(header) for header in expect} - {""}
        table = _parse(load(source), expected, options_for(source, options or FileOptions()))
    if table.frame.empty and not allow_empty:
        raise table.error("there are no rows. A table needs a header and at least one row under it.")
    table.check_storable(table.headers)
    return table


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsed JSON has no cycles, yet the garbage collector would search all its objects again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def source_name(source: Source) -> str:
    if isinstance(source, pd.DataFrame):
        return "DataFrame"
    return source.name if isinstance(source, Upload) else str(source)


def options_for(source: Source, options: Options) -> Options:
    """The options for all files, overridden by those for this one."""
    own = source.options if isinstance(source, Upload) else None
    return options.overridden(own).for_file(source_name(source))


def with_file_options(source: Source, options: FileOptions) -> Source:
    """A table's file in memory, carrying its options. A DataFrame or a folder has none."""
    if isinstance(source, pd.DataFrame) or Path(source_name(source)).suffix.lower() not in SUFFIXES:
        return source
    return replace(load(source), options=options_for(source, options))


def load(source: str | PathLike[str] | Upload) -> Upload:
    if isinstance(source, Upload):
        return source
    path = Path(source)
    if not path.is_file():
        problem = "this is a folder. Name the files in it." if path.is_dir() else "there is no such file."
        raise InputError(f"{path}: {problem}")
    check_size(str(path), size=path.stat().st_size)
    return Upload(str(path), path.read_bytes())


def _parse(file: Upload, expected: set[str], options: FileOptions) -> Table:
    match suffix := Path(file.name).suffix.lower():
        case ".xlsx":
            return sheets.read_workbook(file.name, file.content, expected, options.sheet)
        case ".parquet":
            return records.read_parquet(file.name, file.content)
        case _ if suffix in SUFFIXES:
            text, notes = decode_with_notes(file.name, file.content, options.encoding)
            read = records.read_json if "json" in suffix else grid.read_separated
            return replace(read(file.name, text, expected), notes=notes)
    raise InputError(f"{file.name}: this kind of file is not read. Save it as one of {', '.join(SUFFIXES)}.")
