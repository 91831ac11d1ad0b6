"""Which of several estimates may have the largest true value.

This is the model confidence set of Hansen, Lunde and Nason (2011), with their range statistic. The
estimates' joint error is taken to be normal, with the jackknife's covariance.
"""

import numpy as np
from scipy import special

from analysis.stats.resampling import Array, Jackknife

DRAWS = 4000


def exclusion_p(found: Jackknife, freedom: Array) -> Array:
    """For each estimate, the p of its being the largest. Those from 0.05 up form the 95% confidence set.

    `freedom` gives the degrees of freedom of each estimate's variance. The draws are seeded, and do not
    depend on the estimates' order.
    """
    count, clusters = found.left_out.shape
    spread = np.nan_to_num(found.left_out - found.left_out.mean(axis=1, keepdims=True))
    spread *= np.sqrt((clusters - 1) / clusters)
    errors = np.stack([np.linalg.norm(spread - row, axis=1) for row in spread])
    # A difference with zero variance, as between two copies of a metric, cannot be tested.
    errors[errors < 1e-10] = np.inf
    t = (found.estimate - found.estimate[:, None]) / errors
    # How far each row is behind each column, as the z that has the same p as its t.
    behind = -np.sign(t) * special.ndtri(special.stdtr(np.minimum.outer(freedom, freedom), -np.abs(t)))

    order, ranges = _elimination(behind, found.estimate)
    draws = (spread[order] @ np.random.default_rng(0).normal(size=(clusters, DRAWS))).astype(np.float32)
    errors = errors[np.ix_(order, order)].astype(np.float32)
    # From the last survivor backwards, each step adds one estimate to the set whose range is drawn.
    widest, steps = np.zeros(DRAWS), np.ones(count)
    for at in reversed(range(count - 1)):
        gaps = np.abs(draws[at + 1 :] - draws[at]) / errors[at, at + 1 :, None]
        widest = np.maximum(widest, gaps.max(axis=0))
        steps[at] = (1 + np.count_nonzero(widest >= ranges[at])) / (1 + DRAWS)
    p = np.empty(count)
    p[order] = np.maximum.accumulate(steps)
    return p


def _elimination(behind: Array, estimates: Array) -> tuple[list[int], list[float]]:
    """Repeatedly drop the estimate with the largest deficit. Returns that order and the deficits."""
    left, order, ranges = list(np.argsort(estimates, kind="stable")), [], []
    while left:
        deficits = behind[np.ix_(left, left)].max(axis=1)
        order.append(left.pop(deficits.argmax()))
        ranges.append(deficits.max())
    return order, ranges
