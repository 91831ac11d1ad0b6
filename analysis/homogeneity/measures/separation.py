"""How well each metric tells answers to one prompt from unrelated answers."""

from enum import StrEnum

import numpy as np
import pandas as pd

from analysis.metrics.arrays import ratio
from analysis.stats.resampling import ROUNDING, Array


class Separation(StrEnum):
    STRONG = "strong"
    MODERATE = "moderate"
    WEAK = "weak"


# Cohen's conventions for a medium and a large effect.
MODERATE_FROM, STRONG_FROM = 0.5, 0.8


class Spread:
    """Each metric's variance over pairs, from running sums."""

    def __init__(self, metrics: int) -> None:
        self._sums = np.zeros((3, metrics))

    def add(self, distances: Array) -> None:
        self._sums += [np.nansum(term, 0) for term in (~np.isnan(distances), distances, distances**2)]

    @property
    def variance(self) -> Array:
        count, total, squares = self._sums
        return np.maximum(ratio(squares, count) - ratio(total, count) ** 2, 0)


def with_separation(distances: pd.DataFrame, within: Spread, across: Spread) -> pd.DataFrame:
    """Adds Cohen's d of the random distance against inter (intra, where there is no inter), and its class."""
    spread = np.sqrt((within.variance + across.variance) / 2)
    gap = distances["random"] - distances["inter"].fillna(distances["intra"])
    d = gap / np.where(spread > ROUNDING, spread, np.nan)
    classes = np.select([d >= STRONG_FROM, d >= MODERATE_FROM, d.notna()], list(Separation), "")
    return distances.assign(separation=d, separation_class=classes)
