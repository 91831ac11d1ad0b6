"""Split ratings into pair, rater and residual variance by Henderson's method III.

The model is rating = pair + rater + noise, for any pattern of who rated what. With no rater ids
the same formulas are the unbalanced one-way analysis of variance.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.stats.resampling import Array, tally


class Components(NamedTuple):
    """Covariance matrices of shape (scales, scales, resamples). Unbiased, so a variance can be negative."""

    pair: Array
    rater: Array
    residual: Array


class RatingGrid:
    """Who rated which pair. Pairs are numbered in the order of their first rating."""

    def __init__(self, pairs: pd.Series, raters: pd.Series | None = None) -> None:
        self.pairs = pd.factorize(pairs)[0]
        self.raters = np.zeros_like(self.pairs) if raters is None else pd.factorize(raters)[0]
        self.incidence = tally(self.pairs, self.raters)
        self.sizes = self.incidence.sum(axis=1)[:, None]
        self.whole = np.ones_like(self.sizes)

    def components(self, values: Array, weights: Array) -> Components:
        """`values` has a row per rating and a column per scale, without gaps."""
        values = values - values.mean(axis=0)
        within = np.stack([self.within_pairs(column) for column in values.T], axis=1)
        loads = self.incidence.T @ weights
        per_load = np.divide(1, loads, out=np.zeros_like(loads), where=loads > 0)
        total, pairs, raters = loads.sum(axis=0), weights.sum(axis=0), (loads > 0).sum(axis=0)

        deviations, sums = self._by_rater(within, weights), self._by_rater(values, weights)
        effects = np.stack([self._solve(deviation, weights) for deviation in deviations])
        rater_squares = np.einsum("amr,bmr->abr", deviations, effects)
        residual_squares = self._products(within, weights) - rater_squares
        within_raters = self._products(values, weights) - np.einsum("amr,bmr->abr", sums, sums * per_load)

        rater_freedom = raters - self._rater_groups(weights)
        freedom = total - pairs - rater_freedom
        residual = residual_squares / np.where(freedom > 0, freedom, np.nan)
        pair_weight = total - (self.incidence.power(2).T @ weights * per_load).sum(axis=0)
        pair = (within_raters - (total - raters) * residual) / np.where(
            pair_weight > 1e-9, pair_weight, np.nan
        )
        return Components(pair, (rater_squares - rater_freedom * residual) / (total - pairs), residual)

    def variances(self, values: Array) -> tuple[float, float, float]:
        """The pair, rater and residual variance of one scale, floored at zero; NaN where not estimable."""
        with np.errstate(all="ignore"):
            pair, rater, residual = np.maximum(self.components(values[:, None], self.whole), 0).ravel()
        return pair, rater, residual

    def mean_size(self, weights: Array) -> Array:
        """The harmonic mean of the number of raters per pair."""
        return weights.sum(axis=0) / (weights / self.sizes).sum(axis=0)

    def non_overlap(self, weights: Array) -> Array:
        """The q of ICC(Q,k): 0 when everyone rates every pair, 1/k when no two pairs share a rater."""
        shares, pairs = weights / self.sizes, weights.sum(axis=0)
        shared = ((self.incidence.T @ shares) ** 2).sum(axis=0) - shares.sum(axis=0)
        return 1 / self.mean_size(weights) - shared / (pairs * (pairs - 1))

    def leniency(self, values: Array) -> Array:
        """For each rating, its rater's effect, shrunk towards zero for raters with few ratings."""
        _, rater, residual = self.variances(values)
        if not rater > 0:
            return np.zeros(len(values))
        deviation = self._by_rater(self.within_pairs(values)[:, None], self.whole)[0]
        return self._solve(deviation, self.whole, shrinkage=residual / rater)[self.raters, 0]

    def within_pairs(self, values: Array) -> Array:
        """Each value minus the mean of its pair."""
        return values - (np.bincount(self.pairs, values) / self.sizes[:, 0])[self.pairs]

    def _by_rater(self, values: Array, weights: Array) -> Array:
        return np.stack(
            [sparse.csr_array((column, (self.raters, self.pairs))) @ weights for column in values.T]
        )

    def _products(self, values: Array, weights: Array) -> Array:
        return np.array([[np.bincount(self.pairs, a * b) @ weights for b in values.T] for a in values.T])

    def _rater_groups(self, weights: Array) -> Array:
        """The number of connected components among the raters. Each costs one degree of freedom."""
        count = self.incidence.shape[1]
        if count == 1:
            return np.ones(weights.shape[1])
        # Linking each rater of a pair to its first rater joins them all.
        hubs = self.raters[np.unique(self.pairs, return_index=True)[1]][self.pairs]
        # One graph holds every resample, each with its own copy of the raters.
        ratings, resamples = np.nonzero(weights[self.pairs] > 0)
        links = hubs[ratings] + count * resamples, self.raters[ratings] + count * resamples
        size = count * weights.shape[1]
        graph = sparse.csr_array((np.ones(len(ratings)), links), shape=(size, size))
        labels = connected_components(graph, directed=False)[1]
        groups = np.bincount(np.unique(labels, return_index=True)[1] // count)
        return groups - (self.incidence.T @ weights == 0).sum(axis=0)

    def _solve(self, deviation: Array, weights: Array, shrinkage: float = 0) -> Array:
        """Rater effects given the pairs, by conjugate gradients on every resample at once.

        A raters x raters matrix for each resample would not fit a crowd of thousands.
        """
        loads, shares = self.incidence.T @ weights + shrinkage, weights / self.sizes
        scaling = 1 / np.maximum(loads, 1)
        effects, remainder = np.zeros_like(deviation), deviation.copy()
        if len(deviation) == 1:
            return effects
        direction = scaling * remainder
        size = (remainder * direction).sum(axis=0)
        enough = 1e-16 * size + 1e-24
        for _ in range(10 * len(deviation)):
            unsolved = size > enough
            if not unsolved.any():
                break
            moved = loads * direction - self.incidence.T @ (shares * (self.incidence @ direction))
            step = np.divide(size, (direction * moved).sum(axis=0), out=np.zeros_like(size), where=unsolved)
            effects += step * direction
            remainder -= step * moved
            size, previous = (scaling * remainder**2).sum(axis=0), size
            carry = np.divide(size, previous, out=np.zeros_like(size), where=unsolved)
            direction = scaling * remainder + carry * direction
        return effects


def estimable_grid(rows: pd.DataFrame, values: Array) -> RatingGrid:
    """The two-way model where raters can be told from pairs; otherwise the one-way model."""
    grid = RatingGrid(rows["pair_id"], rows.get("annotator"))
    return RatingGrid(rows["pair_id"]) if np.isnan(grid.variances(values)[0]) else grid
