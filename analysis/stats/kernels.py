"""Correlations under weights, equal to scipy's on the rows repeated as often as their weights say.

Each function takes complete columns `x` (pairs, metrics) and `y` (pairs, scales), sorts them once,
and returns a `Statistic` whose values have the shape (metrics, scales, resamples).
"""

from collections.abc import Iterator

import numpy as np

from analysis.stats.resampling import Array, Statistic, midranks, tally


class _Ties:
    """The distinct values of one column, in ascending order."""

    def __init__(self, column: Array) -> None:
        self.codes = np.unique(column, return_inverse=True)[1]
        self.members = tally(self.codes, np.arange(len(column)))

    def ranks(self, weights: Array) -> tuple[Array, Array]:
        """Each row's centred rank, and the weighted sum of their squares."""
        tied = self.members @ weights
        ranks = midranks(tied)
        return ranks[self.codes], np.einsum("vr,vr,vr->r", tied, ranks, ranks)

    def couples(self, weights: Array) -> Array:
        """The total weight of tied (row, row) combinations, in both orders and including self-matches."""
        tied = self.members @ weights
        return np.einsum("vr,vr->r", tied, tied)


def weighted_ranks(column: Array) -> Statistic:
    """Each row's centred rank, in every resample."""
    ties = _Ties(column)
    return lambda weights: ties.ranks(weights)[0]


def spearman(x: Array, y: Array) -> Statistic:
    metrics, scales = [_Ties(column) for column in x.T], [_Ties(column) for column in y.T]

    def statistic(weights: Array) -> Array:
        scale_ranks, scale_squares = map(
            np.stack, zip(*(ties.ranks(weights) for ties in scales), strict=True)
        )
        scale_ranks *= weights
        ranked = (ties.ranks(weights) for ties in metrics)
        return np.stack(
            [
                np.einsum("nr,snr->sr", ranks, scale_ranks) / np.sqrt(squares * scale_squares)
                for ranks, squares in ranked
            ]
        )

    return statistic


def pearson(x: Array, y: Array) -> Statistic:
    x, y = _unit_range(x), _unit_range(y)

    def statistic(weights: Array) -> Array:
        shares = weights / weights.sum(axis=0)
        (x_mean, x_spread), (y_mean, y_spread) = _moments(x, shares), _moments(y, shares)
        products = np.stack([x.T @ (shares * column[:, None]) for column in y.T], axis=1)
        return (products - x_mean[:, None] * y_mean) / (x_spread[:, None] * y_spread)

    return statistic


def kendall(x: Array, y: Array) -> Statistic:
    """Tau-b, in time that grows with n log n."""
    metrics, scales = [_Ties(column) for column in x.T], [_Ties(column) for column in y.T]
    cells = [[_tau(metric, scale) for scale in scales] for metric in metrics]
    return lambda weights: np.array([[cell(weights) for cell in row] for row in cells])


def _tau(first: _Ties, second: _Ties) -> Statistic:
    fine, coarse = sorted([first, second], key=lambda ties: -ties.codes.max())
    both = _Ties(fine.codes * len(fine.codes) + coarse.codes)
    splits = list(_splits(np.argsort(both.codes), coarse.codes))

    def statistic(weights: Array) -> Array:
        discordant = np.zeros(weights.shape[1])
        for high, low, start, stop in splits:
            through = np.zeros((len(high) + 1, weights.shape[1]))
            np.cumsum(weights[high], axis=0, out=through[1:])
            discordant += np.einsum("nr,nr->r", weights[low], through[stop] - through[start])
        couples = weights.sum(axis=0) ** 2
        untied_fine, untied_coarse = couples - fine.couples(weights), couples - coarse.couples(weights)
        untied = untied_fine + untied_coarse - (couples - both.couples(weights))
        return (untied - 4 * discordant) / np.sqrt(untied_fine * untied_coarse)

    return statistic


def _splits(order: Array, codes: Array) -> Iterator[tuple[Array, ...]]:
    """Find the inversions of `codes[order]` one bit at a time, as a merge sort would.

    Two codes are told apart by their highest differing bit. For each bit this yields the rows that
    have it, the rows that lack it, and for each of the latter the run of the former that comes
    earlier and agrees on all higher bits.
    """
    for bit in range(int(codes.max()).bit_length()):
        rows = order[np.argsort(codes[order] >> (bit + 1), kind="stable")]
        prefix, is_high = codes[rows] >> (bit + 1), (codes[rows] >> bit) % 2 == 1
        start, stop = np.searchsorted(prefix[is_high], prefix[~is_high]), np.cumsum(is_high)[~is_high]
        yield tuple(part.astype(np.int32) for part in (rows[is_high], rows[~is_high], start, stop))


def _unit_range(columns: Array) -> Array:
    """Centred and scaled, so that sums of squares lose no precision whatever the metric's unit."""
    centred = columns - np.median(columns, axis=0)
    reach = np.abs(centred).max(axis=0)
    return centred / np.where(reach > 0, reach, 1)


def _moments(columns: Array, shares: Array) -> tuple[Array, Array]:
    mean, square = columns.T @ shares, (columns**2).T @ shares
    variance = square - mean**2
    return mean, np.sqrt(np.where(variance > 1e-12 * square, variance, np.nan))
