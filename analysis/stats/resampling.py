"""Intervals and p-values from resampling whole clusters, such as all the pairs of one prompt.

A resample is a column of weights on the units: 0 leaves a unit out and 2 counts it twice. A
`Statistic` takes weights of shape (units, resamples) and returns an array whose last axis is the
resamples, so one function gives the estimate, the jackknife and the bootstrap.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special

from analysis.kinds import WEIGHT

Array = NDArray[Any]
Statistic = Callable[[Array], Array]

LEVEL = 0.05
# Differences below this are floating-point error.
ROUNDING = 1e-9
# Past this many clusters the jackknife leaves out groups of them, so its cost stays linear.
MAX_CLUSTERS = 1000
GROUPS = 200
# Weights handed to a statistic at once: enough to vectorise, few enough to stay in the cache.
BLOCK_CELLS = 40_000
MIN_BLOCK = 16


class Transform(NamedTuple):
    """A scale on which a statistic is close to normal, and the way back."""

    forward: Callable[[Array], Array]
    back: Callable[[Array], Array]


PLAIN = Transform(np.asarray, np.asarray)
ATANH = Transform(np.arctanh, np.tanh)
LOGIT = Transform(special.logit, special.expit)
# For the reliability of a mean, which is 1 - 1/F and has no lower bound.
LOG_F = Transform(lambda value: -np.log1p(-value), lambda log_f: -np.expm1(-log_f))


class Interval(NamedTuple):
    """An estimate, its 95% interval and the two-sided p against zero; NaN where undefined."""

    estimate: Array
    ci_low: Array
    ci_high: Array
    p: Array


@dataclass(frozen=True)
class Jackknife:
    estimate: Array
    left_out: Array  # the statistic without each cluster in turn, along the last axis

    def __getitem__(self, index: Any) -> "Jackknife":
        return Jackknife(self.estimate[index], self.left_out[index])

    def __sub__(self, other: "Jackknife") -> "Jackknife":
        """The paired difference of two statistics over the same clusters."""
        return Jackknife(self.estimate - other.estimate, self.left_out - other.left_out)

    def interval(self, transform: Transform = PLAIN, level: float = LEVEL) -> Interval:
        """From Student's t with (clusters - 1) degrees of freedom."""
        freedom = self.left_out.shape[-1] - 1
        with np.errstate(all="ignore"):
            centre = transform.forward(self.estimate)
            error = np.sqrt(freedom * transform.forward(self.left_out).var(axis=-1))
            # Zero variance across resamples gives no estimate of the error.
            error = np.where(error > 1e-10, error, np.nan)
            reach, p = t_test(centre, error, freedom, level)
            return Interval(self.estimate, transform.back(centre - reach), transform.back(centre + reach), p)


def t_test(estimate: Array, error: Array, freedom: ArrayLike, level: float = LEVEL) -> tuple[Array, Array]:
    """Half the width of Student's interval, and the two-sided p against zero."""
    reach = special.stdtrit(freedom, 1 - level / 2) * error
    return reach, 2 * special.stdtr(freedom, -np.abs(estimate / error))


def pair_weights(rows: pd.DataFrame) -> Array | None:
    """The pairs' sampling weights, if any, in the order of their first rows and with a mean of 1."""
    if WEIGHT not in rows:
        return None
    weights = rows.drop_duplicates("pair_id")[WEIGHT].to_numpy(float)
    return weights / weights.mean()


def weighted(statistic: Statistic, sampling_weights: Array | None) -> Statistic:
    """The statistic of the pool that the units were drawn from, given how many pairs each stands for."""
    if sampling_weights is None:
        return statistic
    return lambda weights: statistic(weights * sampling_weights[:, None])


def jackknife(statistic: Statistic, clusters: ArrayLike) -> Jackknife:
    """Leave out each cluster in turn. `clusters` labels each unit."""
    codes, count = _codes(clusters)
    if count > MAX_CLUSTERS:
        codes, count = np.random.default_rng(0).permutation(count)[codes] % GROUPS, GROUPS
    # No unit is in cluster -1, so the first resample is the whole sample.
    blocks = _blocks(np.arange(-1, count), len(codes))
    values = _evaluate(statistic, (codes[:, None] != block for block in blocks))
    return Jackknife(values[..., 0], values[..., 1:])


def bootstrap(statistic: Statistic, clusters: ArrayLike, resamples: int) -> tuple[Array, Array]:
    """The 95% percentile interval over clusters drawn with replacement, from a fixed seed."""
    codes, count = _codes(clusters)
    generator = np.random.default_rng(0)

    def draw(size: int) -> Array:
        cells = generator.integers(count, size=(count, size)) * size + np.arange(size)
        return np.bincount(cells.ravel(), minlength=count * size).reshape(count, size)[codes]

    values = _evaluate(statistic, (draw(len(block)) for block in _blocks(np.arange(resamples), len(codes))))
    # A resample that leaves the statistic undefined is skipped.
    low, high = pd.DataFrame(values.reshape(-1, resamples).T).quantile([LEVEL / 2, 1 - LEVEL / 2]).to_numpy()
    return low.reshape(values.shape[:-1]), high.reshape(values.shape[:-1])


def benjamini_hochberg(p: ArrayLike) -> Array:
    """P-values adjusted for the false discovery rate. Missing ones stay missing and are not counted."""
    from scipy.stats import false_discovery_control  # slow to import, and the web process never needs it

    adjusted = np.array(p, dtype=float)
    tested = ~np.isnan(adjusted)
    adjusted[tested] = false_discovery_control(adjusted[tested])
    return adjusted


def tally(rows: Array, columns: Array) -> sparse.csr_array:
    """How often each row code occurs with each column code."""
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)))


def midranks(tied: Array) -> Array:
    """Twice the centred midrank of each value, from the weight on each value in ascending order."""
    through = np.cumsum(tied, axis=0)
    total = through[-1].copy()
    through *= 2
    through -= tied
    through -= total
    return through


def _codes(clusters: ArrayLike) -> tuple[Array, int]:
    codes, labels = pd.factorize(np.asarray(clusters), sort=True)
    return codes, len(labels)


def _blocks(resamples: Array, units: int) -> list[Array]:
    size = max(MIN_BLOCK, BLOCK_CELLS // units)
    return [resamples[start : start + size] for start in range(0, len(resamples), size)]


def _evaluate(statistic: Statistic, blocks: Iterable[Array]) -> Array:
    with np.errstate(all="ignore"):
        return np.concatenate([statistic(weights.astype(float)) for weights in blocks], axis=-1)
