"""Tables laid out as rows of cells, in text or in a workbook: find the separator and the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pandas as pd

from analysis.limits import MAX_COLUMNS, MAX_FILE_BYTES
from analysis.tables.formats.cells import check_size
from analysis.tables.table import Table, header_key, located

NUMBER = re.compile(r"\s*-?\d+(?:[.,]\d+)?\s*")
Row = tuple[int, list[str]]
SEPARATORS = ",\t;|"
HEADER_SEARCH_ROWS = 30

csv.field_size_limit(MAX_FILE_BYTES)


def read_separated(name: str, text: str, expected: set[str]) -> Table:
    def rows(separator: str, strict: bool, spaced: bool = False) -> Iterator[Row]:
        number = 0
        reader = csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=spaced)
        lines.seek(0)
        try:
            for number, cells in enumerate(reader, 1):
                if any(map(str.strip, cells)):
                    yield number, cells
        except csv.Error as error:
            remedy = 'Put the cell in quotes, and write each quote inside it as "".'
            raise located(
                name, f"a quotation mark is out of place ({error}). {remedy}", [number + 1]
            ) from None

    lines = io.StringIO(text)
    tops = {separator: list(islice(rows(separator, False), HEADER_SEARCH_ROWS)) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda candidate: fit(tops[candidate], expected))
    top = tops[separator]
    # Typed as `a, b`: only then is the space after a separator not part of the text.
    spaced = bool(top) and all(cell.startswith(" ") for cell in top[_header_at(top, expected)][1][1:])
    return Table(name, frame_under_header(name, rows(separator, True, spaced), expected), separator)


def _matches(cells: list[str], expected: set[str]) -> int:
    return len({header_key(cell) for cell in cells[:MAX_COLUMNS] if len(cell) < 200} & expected)


def _header_at(top: list[Row], expected: set[str]) -> int:
    """The row with the most expected headers. Titles above it are narrow; of equals, take the first."""
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in top]
    usual = sorted(widths)[len(widths) // 2]
    wide = [index for index, width in enumerate(widths) if width > usual / 2]

    def merit(index: int) -> tuple[bool, int]:
        """A row that repeats a cell, as Qualtrics's row of questions does, is the last choice."""
        cells = [cell for cell in top[index][1] if cell.strip()]
        matches = _matches(cells, expected)
        return matches > 0 and len(set(cells)) == len(cells), matches

    return max(wide, key=merit)


def fit(top: list[Row], expected: set[str]) -> tuple[int, float, int]:
    """How well a way of splitting suits the first rows: known headers, then even rows, then many columns."""
    if not top:
        return 0, 0, 0
    body = top[_header_at(top, expected) :]
    header = body[0][1]
    even = sum(len(cells) == len(header) for _, cells in body) / len(top) if len(header) > 1 else 0
    return _matches(header, expected), even, len(header)


def _is_data(first: list[str], below: list[Row]) -> bool:
    """Whether a row has numbers just where the next one has, other than columns numbered 1, 2, 3."""
    numbers = [cell.strip().lstrip("0") for cell in first if NUMBER.fullmatch(cell)]
    numbered = len(numbers) > 1 and all(map(str.isdigit, numbers[1:])) and len(set(numbers)) == len(numbers)
    if not numbers or numbered or not below:
        return False
    return [bool(NUMBER.fullmatch(cell)) for cell in first] == [
        bool(NUMBER.fullmatch(cell)) for cell in below[0][1]
    ]


def frame_under_header(name: str, rows: Iterable[Row], expected: set[str]) -> pd.DataFrame:
    rows = iter(rows)
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    if not top:
        return pd.DataFrame()
    start = _header_at(top, expected)
    header_row, header = top[start]
    # A column without a header is a row index or a margin.
    named = {index: " ".join(cell.split()) for index, cell in enumerate(header) if cell.strip()}
    width = max(named) + 1
    check_size(name, columns=width)
    if not _matches(header, expected) and _is_data(header, top[start + 1 :]):
        problem = "the header is missing: this row looks like data. Add a first row that names the columns."
        raise located(name, problem, [header_row])
    if twice := [column for column, count in Counter(named.values()).items() if count > 1]:
        raise located(name, f"two columns are headed '{twice[0][:40]}'. Rename one.", [header_row])

    body: dict[int, list[str]] = {}
    for number, cells in chain(top[start + 1 :], rows):
        if len(cells) > len(header) and any(map(str.strip, cells[len(header) :])):
            message = f"{len(cells)} cells under {len(header)} headers. Quote text that holds the separator."
            raise located(name, message, [number])
        check_size(name, rows=len(body) + 1, columns=width)
        # Files joined end to end repeat the header, and a table pasted from a chat ends with a fence.
        if cells not in (header, ["```"]):
            cells += [""] * (width - len(cells))
            body[number] = [cells[index] for index in named]
    return pd.DataFrame(list(body.values()), index=list(body), columns=list(named.values()), dtype=object)
