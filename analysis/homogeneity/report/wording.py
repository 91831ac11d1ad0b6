"""Phrases and selections that the findings, tables and figures share."""

from collections.abc import Callable, Collection
from math import floor, log10

import pandas as pd

from analysis.homogeneity.measures.averages import ROUNDING
from analysis.homogeneity.measures.tidy import NoFinding
from analysis.rendering.display import MISSING, number

BETWEEN = {
    "samples": "The distance between a model's own samples",
    "peers": "The distance between these models",
    "outsiders": "The distance to the other models",
}
SHORT_BETWEEN = {"samples": "Intra", "peers": "Inter, among them", "outsiders": "Inter, to the others"}


def significant(value: float) -> str:
    """Three significant digits: distances run from thousandths of a bit to thousands of characters."""
    return number(value, digits_for(value))


def digits_for(value: float) -> int:
    return min(5, max(0, 2 - floor(log10(abs(value))))) if abs(value) > 1e-9 else 2


def digits_apart(values: Collection[float], marks: Collection[float], fewest: int = 2) -> int:
    """Decimals for figures that are read together, so that none prints as a mark that it differs from."""
    pairs = [(value, mark) for value in values for mark in marks if abs(value - mark) > ROUNDING]
    digits = fewest
    while any(number(value, digits) == number(mark, digits) for value, mark in pairs):
        digits += 1
    return digits


def fine_percent(share: float, digits: int) -> str:
    """`percent`, with at least this many decimals."""
    return MISSING if pd.isna(share) else f"{number(100 * share, digits, unlike=(0, 100))}%"


def accuracy_digits(row: pd.Series) -> int:
    """The decimals of a percentage that show an accuracy apart from chance, if it was found to be."""
    if row["verdict"] in tuple(NoFinding):
        return 0
    return digits_apart(100 * row[["accuracy", "ci_low", "ci_high"]], [100 * row["chance"]], 0)


def interval(row: pd.Series, name: str, show: Callable[[float], str] = number) -> str:
    """`0.87 (95% interval 0.85 to 0.89)`."""
    prefix = f"{name}_" if f"{name}_ci_low" in row else ""
    low, high = row[f"{prefix}ci_low"], row[f"{prefix}ci_high"]
    if pd.isna(row[name]):
        return "undefined"
    return show(row[name]) + ("" if pd.isna(low) else f" (95% interval {show(low)} to {show(high)})")


def range_of(values: pd.Series, show: Callable[[float], str] = number) -> str:
    return " to ".join(dict.fromkeys([show(values.min()), show(values.max())]))


def step_title(series: str, start: str, end: str) -> str:
    return f"{series}: {start} to {end}"


def first_encoder(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns of further encoders, which would count one metric several times."""
    return table.loc[["@" not in name for name in table["metric"]]]
