"""Values of any format as the text that a person would see."""

import json
from ast import literal_eval
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, MAX_TEXT_CHARACTERS

# Numbers stay as typed, so that the id 1.10 is not 1.1.
DECODER = json.JSONDecoder(parse_int=str, parse_float=lambda typed: typed.removesuffix(".0"))


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if value is None or pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # Spreadsheets and pandas hold the id 7 as 7.0.
    return str(value)


def as_cell(value: Any) -> Any:
    """Text, or lists and objects of text. Bytes that are not UTF-8, such as an image, stay bytes."""
    if isinstance(value, list | tuple | np.ndarray):
        return [as_cell(item) for item in value]
    if isinstance(value, dict):
        return {str(key): as_cell(item) for key, item in value.items()}
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value
    return as_text(value)


def parsed(cell: Any) -> Any:
    """The list or object that a cell holds as JSON, or as pandas writes it. Any other cell as it is."""
    if isinstance(cell, str) and cell.startswith(("[", "{")) and len(cell) <= MAX_TEXT_CHARACTERS:
        with suppress(ValueError, RecursionError):
            return DECODER.decode(cell)
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            # NumPy's `['a' 'b']` is valid Python too, but would be read as one text.
            if repr(value := literal_eval(cell)) == cell and isinstance(value, list | dict):
                return as_cell(value)
    return cell


def check_size(name: str, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS or size > MAX_FILE_BYTES:
        raise too_large(name)


def too_large(name: str) -> InputError:
    return InputError(
        f"{name}: a table may have {MAX_FILE_BYTES // 10**6} MB, {MAX_ROWS:,} rows, "
        f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Split the file, or leave out what is not needed."
    )
