"""Krippendorff's alpha from one row per rating. Light enough for the web process."""

from typing import Any

import krippendorff
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.kinds import Level
from analysis.stats.resampling import Array, Statistic, midranks, tally

# The alpha to report for each level of scale.
REPORTED_ALPHA = {
    Level.ORDINAL: Level.ORDINAL,
    Level.INTERVAL: Level.INTERVAL,
    Level.PREFERENCE: Level.NOMINAL,
    Level.NOMINAL: Level.NOMINAL,
}
# The library holds three arrays of pairs x values x values, which rules it out for sliders.
MAX_LIBRARY_CELLS = 2_000_000


def alpha(pairs: ArrayLike, ratings: ArrayLike, level: Level = Level.ORDINAL) -> float:
    """Alpha for ratings labelled with their pair. Missing ratings and pairs rated once are left out.

    NaN when no pair has two ratings, or when all the ratings that can be compared are equal.
    """
    values, level = np.asarray(ratings, dtype=float), REPORTED_ALPHA[level]
    given = ~np.isnan(values)
    units, values = pd.factorize(pd.Series(pairs))[0][given], values[given]
    shared = np.bincount(units)[units] > 1
    units, values = pd.factorize(units[shared])[0], values[shared]
    codes, domain = pd.factorize(values, sort=True)
    if len(domain) < 2:
        return np.nan
    counts = tally(units, codes)
    if counts.shape[0] * len(domain) ** 2 > MAX_LIBRARY_CELLS:
        return float(weighted_alpha(units, values, level)(np.ones((counts.shape[0], 1)))[0])
    distance: Any = level.value  # The library's names are ours.
    return float(
        krippendorff.alpha(value_counts=counts.toarray(), value_domain=domain, level_of_measurement=distance)
    )


def weighted_alpha(units: Array, values: Array, level: Level) -> Statistic:
    """Alpha under weights on the pairs, which `units` numbers from 0; each has two ratings or more.

    The ordinal distance between two values is the squared difference of their midranks, so every
    level comes down to sums of squares and needs no table of values against values.
    """
    codes, domain = pd.factorize(values, sort=True)
    counts = tally(units, codes)
    sizes = counts.sum(axis=1)[:, None]

    def statistic(weights: Array) -> Array:
        tied = counts.T @ weights
        total = tied.sum(axis=0)
        if level == Level.NOMINAL:
            within = (sizes**2 - counts.power(2).sum(axis=1)[:, None]) / (sizes - 1)
            expected = (total - (tied**2).sum(axis=0) / total) / (total - 1)
        else:
            points = midranks(tied) if level == Level.ORDINAL else domain[:, None] - domain @ tied / total
            within = (sizes * (counts @ points**2) - (counts @ points) ** 2) / (sizes - 1)
            expected = (tied * points**2).sum(axis=0) / (total - 1)
        observed = (weights * within).sum(axis=0) / total
        return np.where((tied > 0).sum(axis=0) > 1, 1 - observed / expected, np.nan)

    return statistic
