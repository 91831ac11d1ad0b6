"""A user's table as text, with the means to find its columns and to point at its rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing
from analysis.limits import MAX_ID_CHARACTERS
from analysis.tables.formats.writer import unguard

MISSING_NUMBERS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "–", "—", "."}
TRUTH = dict.fromkeys(["true", "yes", "1"], True) | dict.fromkeys(["false", "no", "0"], False)
COMMA_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"
DOT_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"
SPACE = "[ \u00a0\u202f]"
SPACE_THOUSANDS = rf"[-+]?[1-9]\d{{0,2}}(?:{SPACE}\d{{3}})+(?:[.,]\d+)?"
DECIMAL_COMMA = r"[-+]?[\d.]*,\d+(?:[eE][-+]?\d+)?"


def header_key(header: str) -> str:
    """`Pair ID`, `pair-id` and `pairId` are one header."""
    return re.sub(r"[\W_]", "", normalize("NFC", header)).casefold()


def located(name: str, message: str, rows: Iterable[object] = ()) -> InputError:
    numbers = list(dict.fromkeys(rows))
    where = f", row{'s' if len(numbers) > 1 else ''} {listing(numbers)}" if numbers else ""
    return InputError(f"{name}{where}: {message}")


@dataclass(frozen=True)
class Table:
    """Cells are text, or lists of text. The index holds the row numbers that the user sees."""

    name: str
    frame: pd.DataFrame
    separator: str = ""

    def error(self, message: str, rows: Iterable[object] = ()) -> InputError:
        return located(self.name, message, rows)

    def find(self, *spellings: str) -> str | None:
        """The header that matches the earliest spelling, whatever its case, spacing and punctuation."""
        for spelling in spellings:
            if spelling in self.frame.columns:
                return spelling
            matches = [header for header in self.frame.columns if header_key(header) == header_key(spelling)]
            if len(matches) > 1:
                raise self.error(f"the columns {listing(matches)} could each be {spelling}. Rename one.")
            if matches:
                return matches[0]
        return None

    def identifiers(self, column: str) -> pd.Series:
        """A column of keys. They stay text: `007` is not `7`, and `NA` is an id."""
        cells = self.frame[column].map(lambda cell: unguard(normalize("NFC", str(cell)).strip()))
        if (too_long := cells.str.len() > MAX_ID_CHARACTERS).any():
            message = f"{column} is over {MAX_ID_CHARACTERS} characters. Shorten it, or rename the column."
            raise self.error(message, cells.index[too_long])
        return cells

    def booleans(self, column: str) -> pd.Series:
        values = self.frame[column].map(lambda cell: TRUTH.get(str(cell).strip().lower()))
        if values.isna().any():
            raise self.error(f"{column} must be true or false.", values.index[values.isna()])
        return values.astype(bool)

    def numbers(self, column: str) -> pd.Series:
        """A column as floats, NaN where blank."""
        values, unreadable = self._parse_numbers(column)
        if unreadable.any():
            example = str(self.frame[column][unreadable].iloc[0])[:40]
            message = f"{column} holds '{example}', which is not a number. Correct it or leave it blank."
            raise self.error(message, values.index[unreadable])
        return values

    def is_numeric(self, column: str) -> bool:
        """Whether most filled cells are numbers, so that one typo is an error and not a dropped column."""
        values, unreadable = self._parse_numbers(column)
        return bool(values.notna().sum() > unreadable.sum())

    def _parse_numbers(self, column: str) -> tuple[pd.Series, pd.Series]:
        cells = self.frame[column].astype(str).str.strip().str.replace("−", "-")
        cells = cells.mask(cells.str.fullmatch(SPACE_THOUSANDS), cells.str.replace(SPACE, "", regex=True))
        blank = cells.str.lower().isin(MISSING_NUMBERS)
        if self.separator == ";" or cells.str.contains(",", regex=False).any():
            cells = self._with_decimal_points(column, cells)
        readable = np.isfinite(pd.to_numeric(cells.mask(blank), errors="coerce").astype(float))
        # to_numeric may be off in the last digit; astype is exact.
        return cells.where(readable).astype(float), ~readable & ~blank

    def _with_decimal_points(self, column: str, cells: pd.Series) -> pd.Series:
        """Let the column's other cells say whether the comma of `1,234` is a decimal one."""
        grouped = cells.str.fullmatch(COMMA_THOUSANDS)
        decimal_comma = cells.str.fullmatch(DECIMAL_COMMA)
        if not (decimal_comma & ~grouped).any():
            if not grouped.any() or cells.str.fullmatch(r"[-+]?[\d,]*\.\d+|.*,\d{3},\d{3}").any():
                return cells.mask(grouped, cells.str.replace(",", ""))
            if self.separator != ";":
                example = cells[grouped].iloc[0]
                message = f"{column} holds '{example}', which could be thousands or decimals. Use no comma."
                raise self.error(message, cells.index[grouped])
        cells = cells.mask(cells.str.fullmatch(DOT_THOUSANDS), cells.str.replace(".", ""))
        return cells.str.replace(",", ".")
