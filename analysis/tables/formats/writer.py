"""The one writer of CSV files, and of any file that must not be left half written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import pandas as pd

# A spreadsheet runs a cell that starts like this. The apostrophe that stops it is doubled where the
# text has its own, so that `unguard` restores every text.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def csv_text(frame: pd.DataFrame, header: bool = True) -> str:
    """Booleans are `true` and `false`, missing values are empty, and text never becomes a formula."""
    cells = frame.rename(columns=lambda name: guard(str(name)))
    for name, column in cells.items():
        if pd.api.types.is_bool_dtype(column):
            cells[name] = column.map({True: "true", False: "false"})
        elif not pd.api.types.is_numeric_dtype(column):
            risky = [text for text in column.unique() if isinstance(text, str) and FORMULA.match(text)]
            if risky:
                cells[name] = column.astype(object).mask(column.isin(risky), "'" + column.astype(str))
    return cells.to_csv(index=False, header=header, lineterminator="\n")


@contextmanager
def whole_file(out: Path) -> Iterator[TextIO]:
    """Text streams into `NAME.partial`, which takes the real name only when it is whole."""
    out.parent.mkdir(parents=True, exist_ok=True)
    partial = out.with_name(f"{out.name}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)
