"""Phrases and selections that the findings, tables and figures share."""

from collections.abc import Callable
from math import floor, log10

import pandas as pd

from analysis.report.display import number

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
