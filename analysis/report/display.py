"""Numbers as readers see them, and a table that is ready to print."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

MISSING = "–"


def number(value: float, digits: int = 2, signed: bool = False) -> str:
    if pd.isna(value):
        return MISSING
    value *= 1 + 1e-12  # Readers round 2.125 up, where Python rounds it to even.
    sign = "+" if signed and round(value, digits) else ""
    return f"{value:{sign}z,.{digits}f}".replace("-", "−")


def percent(share: float) -> str:
    return MISSING if pd.isna(share) else f"{share:.0%}"


def bounds(low: float, high: float, digits: int = 2) -> str:
    return "" if pd.isna(low) else f"[{number(low, digits)}, {number(high, digits)}]"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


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
