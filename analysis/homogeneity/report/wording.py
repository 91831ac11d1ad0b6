"""Number formats that the findings and the tables share."""

from collections.abc import Callable

import pandas as pd

from analysis.homogeneity.measures.distances import MARKS
from analysis.homogeneity.measures.tidy import NO_FINDING
from analysis.rendering.display import digits_apart, interval_words, number


def accuracy_digits(row: pd.Series) -> int:
    """Enough decimals that an accuracy which differs significantly from chance also prints differently."""
    if row["verdict"] in NO_FINDING:
        return 0
    return digits_apart(100 * row[["accuracy", "ci_low", "ci_high"]], [100 * row["chance"]], 0)


def interval(row: pd.Series, name: str, show: Callable[[float], str] = number) -> str:
    """`0.87 (95% interval 0.85 to 0.89)`."""
    prefix = f"{name}_" if f"{name}_ci_low" in row else ""
    low, high = row[f"{prefix}ci_low"], row[f"{prefix}ci_high"]
    if pd.isna(row[name]):
        return "undefined"
    return show(row[name]) + ("" if pd.isna(low) else f" ({interval_words(low, high, show)})")


def figure_digits(row: pd.Series, figure: str) -> int:
    """Enough decimals to show on which side of 0, 1 and the mark each bound lies."""
    return digits_apart(row[[f"{figure}_ci_low", f"{figure}_ci_high"]], (0, MARKS[figure], 1))
