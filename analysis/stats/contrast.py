"""One comparison named in advance: a metric's absolute Spearman correlation less a baseline's.

`scores` has the two metrics' columns and `mean` the mean ratings, with one row per pair and no gaps.
"""

import numpy as np
import pandas as pd

from analysis.stats.correlation import MIN_OFF_MODE, correlation_statistic, off_mode
from analysis.stats.kernels import weighted_ranks
from analysis.stats.resampling import ATANH, LEVEL, ROUNDING, Array, Jackknife, Statistic, jackknife, weighted

COLUMNS = [
    *("estimate", "ci_low", "ci_high", "p", "n", "metric_rho", "baseline_rho"),
    *("partial", "partial_low", "partial_high", "partial_p", "note"),
]
# The error allowed to the test after a look and an extension. From the third on it halves each time.
EXTENSION_LEVEL = 0.005


def level_after(looks: int) -> float:
    """The level of the test after this many looks. However many there are, the levels add up to 0.065."""
    return EXTENSION_LEVEL / 2 ** max(looks - 2, 0) if looks else LEVEL


def contrast(
    scores: pd.DataFrame,
    mean: pd.Series,
    clusters: Array,
    weights: Array | None = None,
    pool: pd.DataFrame | None = None,
    mirrored: bool = False,
    looks: int = 0,
) -> dict:
    """The contrast, and the metric's partial correlation once the baseline is known.

    `pool` has the scores of all the pairs that these were drawn from, theirs included, under the same index.
    P-values allow for the `looks`, so that one under 0.05 goes with an interval that excludes zero.
    """
    x, y, n = scores.to_numpy(float), mean.to_numpy(float), len(mean)
    if n <= MIN_OFF_MODE:
        return {"n": n, "note": f"Undefined: only {n} with both scores and a rating."}
    names = [*scores.columns, "the mean rating"]
    off, subject = min(zip((off_mode(column, mirrored) for column in (*x.T, y)), names, strict=True))
    if off == 0:
        return {"n": n, "note": f"Undefined: {subject} is the same throughout."}
    from_pool = None if pool is None else _from_pool(pool, scores.index, y, mirrored)
    found = jackknife(weighted(from_pool or _from_sample(x, y, mirrored), weights), clusters)
    metric, baseline, between = found.estimate
    cell = {"n": n, "estimate": abs(metric) - abs(baseline), "metric_rho": metric, "baseline_rho": baseline}
    if abs(between) > 1 - ROUNDING:
        return cell | {"estimate": 0.0, "note": "No interval: the two metrics give the same order."}
    if off < MIN_OFF_MODE:
        return cell | {"note": f"No interval: {subject} has the same value for all but {off} of {n:,}."}
    level = level_after(looks)
    low, high, p = _difference_in_strength(found[0], found[1], level)
    if np.isnan(p):
        return cell | {"note": "No interval: the correlations rest on a single prompt."}
    partial = Jackknife(_partial(found.estimate, metric), _partial(found.left_out, metric))
    added = partial.interval(ATANH, level)
    return cell | {
        "ci_low": low,
        "ci_high": high,
        "p": min(p * LEVEL / level, 1),
        "note": "",
        "partial": float(added.estimate),
        "partial_low": float(added.ci_low),
        "partial_high": float(added.ci_high),
        "partial_p": float(np.minimum(added.p * LEVEL / level, 1)),
    }


def _from_sample(x: Array, y: Array, mirrored: bool) -> Statistic:
    """The correlations of the metric and of the baseline with the ratings, and with each other."""
    table = correlation_statistic("spearman", x, np.column_stack([y, x[:, 1]]), mirrored)
    return lambda weights: table(weights)[[0, 1, 0], [0, 0, 1]]


def _from_pool(pool: pd.DataFrame, rated: pd.Index, y: Array, mirrored: bool) -> Statistic | None:
    """The same by the regression estimator of survey sampling; None if the metrics give one order.

    The sample gives only the slopes of the ratings' ranks on both metrics. How the metrics go together
    is known from the whole pool, so a chance imbalance of the sample adds no error.
    """
    ranks = (pd.concat([pool, -pool]) if mirrored else pool).rank()
    ranks = (ranks - ranks.mean()) / ranks.std(ddof=0)
    between = float(ranks.prod(axis=1).mean())
    if abs(between) > 1 - ROUNDING:
        return None
    x = ranks.iloc[: len(pool)].loc[rated].to_numpy()
    if mirrored:
        x, y = np.vstack([x, -x]), np.concatenate([y, -y])
    rank_ratings = weighted_ranks(y)

    def statistic(weights: Array) -> Array:
        shares = np.vstack([weights] * (1 + mirrored))
        shares /= shares.sum(axis=0)
        rating = rank_ratings(shares)
        first, second = (column[:, None] - column @ shares for column in x.T)
        aa, ab, bb, ay, by, yy = (
            np.einsum("nr,nr,nr->r", shares, one, other)
            for one, other in (
                *((first, first), (first, second), (second, second)),
                *((first, rating), (second, rating), (rating, rating)),
            )
        )
        slopes = np.stack([bb * ay - ab * by, aa * by - ab * ay]) / (aa * bb - ab**2)
        covariances = slopes + between * slopes[::-1]
        residual = yy - slopes[0] * ay - slopes[1] * by
        rho = covariances / np.sqrt((slopes * covariances).sum(axis=0) + residual)
        return np.vstack([rho, np.full(len(yy), between)])

    return statistic


def _difference_in_strength(a: Jackknife, b: Jackknife, level: float) -> tuple[float, float, float]:
    """The interval and p of |a| - |b|: the smaller of a - b and a + b, with the sign of their product.

    Taking the signs of a and b as known would give too narrow an interval where either is near zero.
    """
    total = Jackknife(a.estimate + b.estimate, a.left_out + b.left_out)
    first, second = (a - b).interval(level=level), total.interval(level=level)
    corners = [
        np.sign(one * other) * min(abs(one), abs(other))
        for one in (first.ci_low, first.ci_high)
        for other in (second.ci_low, second.ci_high)
    ]
    low, high = np.clip([min(corners), max(corners)], -1, 1)
    return float(low), float(high), float(np.maximum(first.p, second.p))


def _partial(correlations: Array, direction: float) -> Array:
    """Positive where the metric adds to the baseline in the `direction` that it has by itself."""
    metric, baseline, between = correlations
    with np.errstate(all="ignore"):
        partial = (metric - baseline * between) / np.sqrt((1 - baseline**2) * (1 - between**2))
    return np.copysign(1, direction) * partial
