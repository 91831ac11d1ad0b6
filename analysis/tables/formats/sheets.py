"""Reading one sheet of an Excel workbook."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from analysis.errors import InputError, Remedy, UnclearFile, listing
from analysis.limits import MAX_COLUMNS
from analysis.tables.formats.cells import as_text, check_size
from analysis.tables.formats.grid import HEADER_SEARCH_ROWS, Row, fit, frame_under_header
from analysis.tables.table import Table, located

# Excel escapes only control characters and the escape's own underscore. Any other `_x0041_` is text.
ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F)_")
FORMULA_TAG = re.compile(rb"<(?:\w+:)?f[ >]")


def read_workbook(name: str, content: bytes, expected: set[str], sheet: str = "") -> Table:
    """The named sheet, or else the only one that has the expected headers."""
    try:
        workbook = _Workbook(name, content)
        titles = [each.title for each in workbook.values.worksheets]
        if sheet:
            fitting = [title for title in titles if title.strip().casefold() == sheet.strip().casefold()]
            problem, choices = f"there is no sheet '{sheet}'.", titles
        else:
            tops = {title: list(islice(workbook.rows(title), HEADER_SEARCH_ROWS)) for title in titles}
            fitting = choices = _fitting(tops, expected)
            problem = f"the sheets {listing(fitting)} could each be the table."
        if len(fitting) != 1:
            raise UnclearFile(f"{name}: {problem}", [Remedy("sheet", title, name) for title in choices], name)
        frame = frame_under_header(name, workbook.rows(fitting[0]), expected)
        return Table(name, frame, sheet=fitting[0] if len(titles) > 1 else "")
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        raise located(name, f"this is not a readable workbook ({error}). Save it again as .xlsx.") from None


def _fitting(tops: dict[str, list[Row]], expected: set[str]) -> list[str]:
    """The sheets with the most expected headers, and any that has several and only one fewer."""
    tables = [title for title, top in tops.items() if len(top) > 1] or list(tops)[:1]
    known = {title: fit(tops[title], expected)[0] for title in tables}
    most = max(known.values())
    return [title for title in tables if known[title] == most or known[title] >= max(2, most - 1)]


class _Workbook:
    """pandas stores text that starts with `=` as a formula with no result, so that is read back as text."""

    def __init__(self, name: str, content: bytes) -> None:
        from openpyxl import load_workbook

        archive = zipfile.ZipFile(io.BytesIO(content))
        check_size(name, size=sum(part.file_size for part in archive.infolist()))
        self.name = name
        self.values = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        self.formulas = None
        self.no_result: list[Any] = [None]
        if any(FORMULA_TAG.search(archive.read(part)) for part in archive.namelist() if "sheets/" in part):
            self.formulas = load_workbook(io.BytesIO(content), read_only=True)
            if b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml"):
                self.no_result.append(0)  # XlsxWriter's placeholder, until a spreadsheet calculates it.

    def rows(self, title: str) -> Iterator[Row]:
        formulas = _values(self.formulas[title]) if self.formulas else None
        for number, values in enumerate(_values(self.values[title]), 1):
            check_size(self.name, rows=number, columns=len(values) if any(values[MAX_COLUMNS:]) else 0)
            if formulas:
                values = tuple(
                    typed if isinstance(typed, str) and value in self.no_result else value
                    for value, typed in zip(values, next(formulas), strict=True)
                )
            texts = (ESCAPE.sub(_unescaped, as_text(value)) for value in values[:MAX_COLUMNS])
            cells = [text.replace("\r\n", "\n") for text in texts]
            if any(map(str.strip, cells)):
                yield number, cells


def _values(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the table short.
    return sheet.iter_rows(values_only=True)


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))
