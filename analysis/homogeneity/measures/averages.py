"""Means over prompts, with intervals, from running sums that do not grow with the prompts."""

from types import EllipsisType

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.metrics.arrays import ratio
from analysis.stats.resampling import ROUNDING, Array, t_test

PLENTY_OF_PROMPTS = 20


def known_mean(values: Array, axis: int | tuple[int, ...]) -> Array:
    """`np.nanmean`, without its warning where nothing is known."""
    return ratio(np.nansum(values, axis), np.sum(~np.isnan(values), axis))


def enough_shared(shared: int, available: int) -> bool:
    """Whether the shared prompts are enough to represent the corpus."""
    return shared > 0 and shared >= min(PLENTY_OF_PROMPTS, available / 2)


class PromptMean:
    """An array of weighted means. Each prompt adds at most one value to each; NaN adds nothing."""

    def __init__(self, *shape: int) -> None:
        self._sums = np.zeros((*shape, 6))

    @classmethod
    def of(cls, values: Array) -> "PromptMean":
        """From an array with a row for each prompt."""
        mean = cls(*values.shape[1:])
        mean._sums += _terms(values, 1).sum(axis=0)
        return mean

    def add(self, values: Array, at: Array | tuple | EllipsisType = ..., weights: ArrayLike = 1) -> None:
        self._sums[at] += _terms(values, weights)

    @property
    def estimate(self) -> Array:
        return ratio(self._sums[..., 2], self._sums[..., 1])

    def summary(self, lowest: float = -np.inf, highest: float = np.inf) -> dict[str, Array]:
        """The count of prompts, the mean, Student's 95% interval and the two-sided p against zero."""
        count, weight, _, w2, w2x, w2x2 = np.moveaxis(self._sums, -1, 0)
        mean = self.estimate
        squares = w2x2 - 2 * mean * w2x + mean**2 * w2
        varies = squares > 1e-12 * w2x2 + ROUNDING**2
        error = ratio(np.sqrt(ratio(np.where(varies, squares, np.nan) * count, count - 1)), weight)
        reach, p = t_test(mean, error, count - 1)
        return {
            "prompts": count.astype(int),
            "estimate": mean,
            "ci_low": np.maximum(mean - reach, lowest),
            "ci_high": np.minimum(mean + reach, highest),
            "p": np.where(varies, p, unanimous_p(mean, count)),
        }


def unanimous_p(effect: ArrayLike, prompts: ArrayLike) -> Array:
    """The sign test's p when all prompts give one value, so that t is undefined. NaN with no effect."""
    return np.where(np.abs(effect) > ROUNDING, np.minimum(1, np.exp2(1.0 - np.asarray(prompts))), np.nan)


def _terms(values: Array, weights: ArrayLike) -> Array:
    w, x = np.where(np.isnan(values), 0.0, weights), np.nan_to_num(values)
    return np.stack([w > 0, w, w * x, w**2, w**2 * x, (w * x) ** 2], axis=-1)


def on_shared_prompts(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the prompts (rows) that every model (column) answered, unless too few would remain."""
    shared = table.dropna(axis=1, how="all").notna().all(axis=1)
    return table[shared] if enough_shared(shared.sum(), table.notna().any(axis=1).sum()) else table
