"""Numbers as readers see them, and a table that is ready to print."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from analysis.stats.resampling import LEVEL

MISSING = "–"
ROUNDING_ERROR = 1e-9


def number(value: float, digits: int = 2, signed: bool = False, unlike: Sequence[float] = ()) -> str:
    """`unlike` holds values that a claim turns on, such as 0. Digits are added to tell `value` from them."""
    if pd.isna(value):
        return MISSING
    value *= 1 + 1e-12  # Readers round 2.125 up, where Python rounds it to even.
    others = [other for other in unlike if abs(value - other) > ROUNDING_ERROR]
    while round(value, digits) in others:
        digits += 1
    sign = "+" if signed and round(value, digits) else ""
    return f"{value:{sign}z,.{digits}f}".replace("-", "−")


def coefficient(value: float) -> str:
    """A correlation or an agreement, which reads 1.00 only when it is perfect."""
    return number(value, unlike=(-1, 1))


def percent(share: float) -> str:
    """0% is none, and 100% is all."""
    return MISSING if pd.isna(share) else f"{number(100 * share, 0, unlike=(0, 100))}%"


def bound(value: float, digits: int = 2) -> str:
    """One end of an interval, which must show on which side of zero it lies."""
    return number(value, digits, unlike=(0,))


def bounds(low: float, high: float, digits: int = 2) -> str:
    return "" if pd.isna(low) else f"[{bound(low, digits)}, {bound(high, digits)}]"


def estimate(value: float, low: float, high: float, signed: bool = False) -> str:
    """A value beside its interval. It reads as 0 or 1 only if it is, or if the interval holds that."""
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


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # such as an interval, set smaller
    strong: bool = False


@dataclass(frozen=True)
class Display:
    """A finished table. A row of one cell is a heading for the rows under it."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""
    # The columns that hold words. The rest hold numbers and are set to the right.
    text_columns: Sequence[int] = (0,)

    @cached_property
    def cells(self) -> list[list[Cell]]:
        return [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]

    @cached_property
    def detailed_columns(self) -> set[int]:
        return {column for row in self.cells for column, cell in enumerate(row) if cell.detail}
