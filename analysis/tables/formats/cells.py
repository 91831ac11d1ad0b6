"""Values of any format as the text that a person would see."""

import json
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS


class Nested(str):
    """An object or a list of objects, as JSON. It may stand in a column that nobody reads."""


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list | tuple | np.ndarray):
        return Nested(json.dumps(value, ensure_ascii=False, default=str))
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # Spreadsheets and pandas hold the id 7 as 7.0.
    return str(value)


def as_cell(value: Any) -> str | list[str]:
    """Text, or a list of texts such as a prompt's generations."""
    if isinstance(value, list | tuple | np.ndarray) and not any(isinstance(item, dict) for item in value):
        return [as_text(item) for item in value]
    return as_text(value)


def check_size(name: str, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS or size > MAX_FILE_BYTES:
        raise too_large(name)


def too_large(name: str) -> InputError:
    return InputError(
        f"{name}: a table may have {MAX_FILE_BYTES // 10**6} MB, {MAX_ROWS:,} rows, "
        f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Split the file, or leave out what is not needed."
    )
