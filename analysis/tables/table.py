"""A user's table as text, with the means to find its columns and to point at its rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from analysis.errors import InputError, Remedy, UnclearFile, listing, suggest
from analysis.limits import MAX_ID_CHARACTERS
from analysis.tables.formats.writer import unguard

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
MISSING_NUMBERS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "–", "—", "."}
TRUTH = dict.fromkeys(["true", "yes", "1"], True) | dict.fromkeys(["false", "no", "0"], False)
COMMA_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"
DOT_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"
SPACE = "[ \u00a0\u202f]"
SPACE_THOUSANDS = rf"[-+]?[1-9]\d{{0,2}}(?:{SPACE}\d{{3}})+(?:[.,]\d+)?"
# Blank, or a finite number as programs write it. `1.234` is not among them, since it may be thousands.
PLAIN_NUMBER = re.compile(rf"(?!{DOT_THOUSANDS}$)-?[0-9]{{1,30}}(?:\.[0-9]+)?(?:e[-+]?[0-9]{{1,2}})?|")
DECIMAL_COMMA = r"[-+]?[\d.]*,\d+(?:[eE][-+]?\d+)?"


@lru_cache(maxsize=8192)
def header_key(header: str) -> str:
    """`Pair ID`, `pair-id` and `pairId` are one header."""
    return re.sub(r"[\W_]", "", normalize("NFKC", header)).casefold()


def header_words(header: str) -> list[str]:
    """`WorkTime_ms2` is `work`, `time`, `ms` and `2`."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())


def located(name: str, message: str, rows: Iterable[object] = ()) -> InputError:
    numbers = list(dict.fromkeys(rows))
    where = f", row{'s' if len(numbers) > 1 else ''} {listing(numbers)}" if numbers else ""
    return InputError(f"{name}{where}: {message}")


@contextmanager
def refusing_deep_nesting(name: str) -> Iterator[None]:
    """JSON that could still be parsed may be too deep to walk."""
    try:
        yield
    except RecursionError:
        raise located(name, "the JSON is nested too deeply. Use one flat object a row.") from None


def unstorable(cells: Iterable[Any]) -> set[str]:
    """The texts that no database takes. Only a few need the slow search."""
    suspects = [
        cell for cell in cells if cell and isinstance(cell, str) and ("\0" in cell or not cell.isascii())
    ]
    return set(filter(UNSTORABLE.search, suspects))


def map_distinct(cells: pd.Series, function: Callable[[str], Any]) -> pd.Series:
    """`cells.map(function)`, with one call for each distinct text."""
    codes, distinct = pd.factorize(cells.to_numpy(dtype=object))
    results = np.fromiter(map(function, distinct), dtype=object, count=len(distinct))
    return pd.Series(results[codes], index=cells.index, dtype=object)


@dataclass(frozen=True)
class Table:
    """Cells are text, or parsed lists and objects. The index holds the row numbers that the user sees."""

    name: str
    frame: pd.DataFrame
    separator: str = ""
    sheet: str = ""  # Only for a workbook that has several.
    notes: tuple[str, ...] = ()

    @property
    def headers(self) -> list[str]:
        return list(self.frame.columns)

    def error(self, message: str, rows: Iterable[object] = ()) -> InputError:
        return located(self.name, message, rows)

    def unclear(self, problem: str, remedies: Sequence[Remedy], rows: Iterable[object] = ()) -> UnclearFile:
        return UnclearFile(str(self.error(problem, rows)), remedies, self.name)

    def with_frame(self, frame: pd.DataFrame) -> "Table":
        return replace(self, frame=frame)

    def top(self, rows: int = 200) -> "Table":
        """Enough rows to tell what a column holds."""
        return self.with_frame(self.frame.head(rows))

    def first(self, column: str) -> Any:
        """The first filled cell, by which a column's layout is recognised."""
        return next((cell for cell in self.frame[column].to_numpy() if cell), "")

    def is_text(self, column: str) -> bool:
        return pd.api.types.infer_dtype(self.frame[column], skipna=False) in ("string", "empty")

    def text(self, column: str) -> pd.Series:
        """A column as text, with lists and objects written out."""
        if self.is_text(column):
            return self.frame[column]
        # An importer's rows share their record's lists, so each is written out once.
        cells = self.frame[column].tolist()
        written = {key: str(cell) for key, cell in {id(cell): cell for cell in cells}.items()}
        return pd.Series([written[id(cell)] for cell in cells], index=self.frame.index, dtype=object)

    def filled(self, column: str) -> list[str]:
        """The distinct texts, less blanks."""
        distinct = dict.fromkeys(cell.strip() for cell in self.text(column).unique())
        return [cell for cell in distinct if cell]

    def varies(self, column: str, within: list[str]) -> bool:
        """Whether rows that are alike in the columns `within` can differ in this one."""
        cells = pd.DataFrame({each: self.text(each).to_numpy() for each in {column, *within}}, dtype=object)
        return bool(cells.drop_duplicates().duplicated(within).any())

    def check_storable(self, columns: Iterable[str]) -> None:
        for header in columns:
            if UNSTORABLE.search(header):
                raise self.error(f"the header {header!a} holds a NUL or half a character. Rename it.")
            if broken := unstorable(self.frame[header].tolist()):
                rows = [row for row, c in self.frame[header].items() if isinstance(c, str) and c in broken]
                message = f"{header} holds a NUL or half a character (a lone surrogate). Remove it."
                raise self.error(message, rows)

    def named(self, name: str) -> str:
        """The header that the user named."""
        if not (header := self.find(name)):
            raise self.error(f"there is no column '{name}'. {suggest(name, self.headers)}")
        return header

    def named_range(self, names: Sequence[str]) -> list[str]:
        """The headers that the user named, where `A..C` stands for A, C and those between them."""
        chosen = []
        for name in names:
            if ".." in name and name not in self.headers:
                first, last = sorted(self.headers.index(self.named(end)) for end in name.split("..", 1))
                chosen += self.headers[first : last + 1]
            else:
                chosen.append(self.named(name))
        return list(dict.fromkeys(chosen))

    def quoted_headers(self) -> str:
        return listing((f"'{header[:40]}'" for header in self.headers), most=12)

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
        codes, distinct = pd.factorize(self.text(column).to_numpy())
        ids = [unguard(normalize("NFC", cell).strip()) for cell in distinct]
        if too_long := [code for code, name in enumerate(ids) if len(name) > MAX_ID_CHARACTERS]:
            message = f"{column} is over {MAX_ID_CHARACTERS} characters. Shorten it, or rename the column."
            raise self.error(message, self.frame.index[np.isin(codes, too_long)])
        return pd.Series(pd.array(ids, dtype=str).take(codes), index=self.frame.index)

    def booleans(self, column: str) -> pd.Series:
        values = map_distinct(self.text(column), lambda cell: TRUTH.get(cell.strip().lower()))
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
        """The values, and which cells are neither a number nor blank. Each distinct cell is parsed once."""
        codes, distinct = pd.factorize(self.text(column).to_numpy())
        if all(map(PLAIN_NUMBER.fullmatch, distinct)):
            values = np.array([float(cell or "nan") for cell in distinct])
            unreadable = np.zeros(len(distinct), bool)
        else:
            values, unreadable = self._parse_typed_numbers(column, distinct)
        return pd.Series(values[codes], self.frame.index), pd.Series(unreadable[codes], self.frame.index)

    def _parse_typed_numbers(self, column: str, distinct: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cells = pd.Series(distinct, dtype=str).str.strip().str.replace("−", "-")
        cells = cells.mask(cells.str.fullmatch(SPACE_THOUSANDS), cells.str.replace(SPACE, "", regex=True))
        blank = cells.str.lower().isin(MISSING_NUMBERS)
        cells = self._with_decimal_points(column, cells)
        readable = np.isfinite(pd.to_numeric(cells.mask(blank), errors="coerce").astype(float))
        # to_numeric may be off in the last digit; astype is exact.
        return cells.where(readable).astype(float).to_numpy(), (~readable & ~blank).to_numpy(bool)

    def _with_decimal_points(self, column: str, cells: pd.Series) -> pd.Series:
        """Let other cells say whether the mark in `1,234` or `1.234` is a decimal one."""
        grouped = cells.str.fullmatch(COMMA_THOUSANDS)
        dotted = cells[cells.str.contains(".", regex=False) & (cells != ".")]
        only_dot_thousands = len(dotted) and dotted.str.fullmatch(DOT_THOUSANDS).all()
        decimal_comma = (cells.str.fullmatch(DECIMAL_COMMA) & ~grouped).any()
        if not decimal_comma and not (only_dot_thousands and self._has_decimal_commas):
            if not grouped.any() or cells.str.fullmatch(r"[-+]?[\d,]*\.\d+|.*,\d{3},\d{3}").any():
                return cells.mask(grouped, cells.str.replace(",", ""))
            if self.separator != ";":
                example = cells[grouped].iloc[0]
                message = f"{column} holds '{example}', which could be thousands or decimals. Use no comma."
                rows = self.text(column).str.strip().str.fullmatch(COMMA_THOUSANDS)
                raise self.error(message, self.frame.index[rows.to_numpy(bool)])
        cells = cells.mask(cells.str.fullmatch(DOT_THOUSANDS), cells.str.replace(".", ""))
        return cells.str.replace(",", ".")

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether some column of numbers has a comma that can only be a decimal one."""
        for column in self.headers:
            cells = pd.Series(self.filled(column), dtype=str)
            commas = cells.str.fullmatch(DECIMAL_COMMA) & ~cells.str.fullmatch(COMMA_THOUSANDS)
            if commas.any() and cells.str.fullmatch(r"[-+]?[\d.]*,?\d+").mean() > 0.5:
                return True
        return False
