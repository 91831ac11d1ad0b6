"""A bundle as one Excel workbook, with a sheet for each table."""

import json
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from analysis.errors import InputError
from analysis.tables.bundle import Bundle

EXCEL_ROWS = 1_048_576
EXCEL_CELL_UNITS = 32_767  # Of UTF-16, in which an emoji takes two.


def bundle_workbook(bundle: Bundle) -> bytes:
    """Text is never a formula, link or number. A text too long for a cell goes on in `NAME (2)` and so on."""
    bundle = bundle.as_written()
    settings = [(key, _as_text(value)) for key, value in bundle.manifest.items()]
    sheets = bundle.tables | {"manifest": pd.DataFrame(settings, columns=["key", "value"])}
    for name, frame in sheets.items():
        if len(frame) >= EXCEL_ROWS:
            raise InputError(f"{name} has {len(frame):,} rows, more than Excel holds. Take the CSV files.")
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, frame in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for number, (header, cells) in enumerate(_columns(frame)):
                sheet.set_column(number, number, max(12, len(header) + 2))
                sheet.write_string(0, number, header, bold)
                _write_column(sheet, number, cells)
    return file.getvalue()


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _columns(frame: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    for header, cells in frame.reset_index(drop=True).items():
        cells = cells.dropna()
        if pd.api.types.is_numeric_dtype(cells) or not cells.map(len).gt(EXCEL_CELL_UNITS // 2).any():
            yield str(header), cells
            continue
        pieces = pd.DataFrame([dict(enumerate(_pieces(text), 1)) for text in cells], index=cells.index)
        for number, piece in pieces.items():
            yield str(header) if number == 1 else f"{header} ({number})", piece.dropna()


def _pieces(text: str) -> Iterator[str]:
    while text:
        units = text[:EXCEL_CELL_UNITS].encode("utf-16-le")[: 2 * EXCEL_CELL_UNITS]
        piece = units.decode("utf-16-le", errors="ignore")  # Leaves half a character to the next piece.
        yield piece
        text = text[len(piece) :]


def _write_column(sheet: Worksheet, column: int, cells: pd.Series) -> None:
    """By the column's type: the general `write` would guess from each text."""
    write = sheet.write_string
    if pd.api.types.is_bool_dtype(cells):
        write = sheet.write_boolean
    elif pd.api.types.is_numeric_dtype(cells):
        write = sheet.write_number
    for row, value in zip(cells.index.tolist(), cells.tolist(), strict=True):
        if value != "":
            write(row + 1, column, value)
