"""Numbers as readers see them, and a table that is ready to print."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import floor, log10
from typing import Any

import pandas as pd

from analysis.stats.resampling import LEVEL, ROUNDING

MISSING = "–"


def number(value: float, digits: int = 2, signed: bool = False, unlike: Sequence[float] = ()) -> str:
    """Decimals are added until `value` no longer rounds to any threshold in `unlike`, such as 0."""
    if pd.isna(value):
        return MISSING
    value *= 1 + 1e-12  # Readers round 2.125 up, where Python rounds it to even.
    others = [other for other in unlike if abs(value - other) > ROUNDING]
    while round(value, digits) in others:
        digits += 1
    sign = "+" if signed and round(value, digits) else ""
    return f"{value:{sign}z,.{digits}f}".replace("-", "−")


def coefficient(value: float) -> str:
    """A correlation or an agreement, which reads 1.00 only when it is perfect."""
    return number(value, unlike=(-1, 1))


def percent(share: float, digits: int = 0) -> str:
    """Decimals are added as needed, so that only exactly 0 prints as 0% and exactly 1 as 100%."""
    return MISSING if pd.isna(share) else f"{number(100 * share, digits, unlike=(0, 100))}%"


def bound(value: float, digits: int = 2) -> str:
    """One end of an interval, which must show on which side of zero it lies."""
    return number(value, digits, unlike=(0,))


def bounds(low: float, high: float, digits: int = 2) -> str:
    return "" if pd.isna(low) else f"[{bound(low, digits)}, {bound(high, digits)}]"


def estimate(value: float, low: float, high: float, signed: bool = False) -> str:
    """An estimate, never rounded to -1, 0 or 1 when its interval excludes that value."""
    unlike = [mark for mark in (-1, 0, 1) if not low <= mark <= high]
    return number(value, signed=signed, unlike=unlike)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3, unlike=(LEVEL,))


def series(words: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, with a count in place of any past `most`."""
    shown = list(words)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def printable(text: str) -> str:
    """With a space for each control character."""
    return "".join(character if character.isprintable() else " " for character in text)


def significant(value: float) -> str:
    """Three significant digits: distances run from thousandths of a bit to thousands of characters."""
    return number(value, digits_for(value))


def digits_for(value: float) -> int:
    return min(5, max(0, 2 - floor(log10(abs(value))))) if abs(value) > ROUNDING else 2


def digits_apart(values: Collection[float], marks: Collection[float], fewest: int = 2) -> int:
    """The fewest decimals at which no value rounds to a threshold in `marks` that it differs from."""
    pairs = [(value, mark) for value in values for mark in marks if abs(value - mark) > ROUNDING]
    digits = fewest
    while any(number(value, digits) == number(mark, digits) for value, mark in pairs):
        digits += 1
    return digits


def range_of(values: pd.Series, show: Callable[[float], str] = number) -> str:
    return " to ".join(dict.fromkeys([show(values.min()), show(values.max())]))


def interval_words(low: float, high: float, show: Callable[[float], str] = bound) -> str:
    return f"95% interval {show(low)} to {show(high)}"


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # such as an interval, set smaller
    strong: bool = False


def estimate_cell(row: Any, strong: bool = False, signed: bool = False) -> Cell:
    """From a tidy table's row, with `estimate`, `ci_low` and `ci_high`."""
    return Cell(
        estimate(row.estimate, row.ci_low, row.ci_high, signed), bounds(row.ci_low, row.ci_high), strong
    )


def share_cell(share: float, low: float, high: float, digits: int = 0, strong: bool = False) -> Cell:
    """A percentage with its interval."""
    return Cell(percent(share, digits), bounds(100 * low, 100 * high, digits), strong)


Row = Sequence[str | Cell]


@dataclass(frozen=True)
class Display:
    """A finished table. A row of one cell is a heading for the rows under it."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    # The columns that hold words. The rest hold numbers and are set to the right.
    text_columns: Sequence[int] = (0,)

    @cached_property
    def cells(self) -> list[list[Cell]]:
        return [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]

    @cached_property
    def detailed_columns(self) -> set[int]:
        return {column for row in self.cells for column, cell in enumerate(row) if cell.detail}
