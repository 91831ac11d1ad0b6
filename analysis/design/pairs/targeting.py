"""Main pairs drawn where two metrics disagree, and the weights with which they stand for their pool.

Only a pair that the two metrics rank differently can tell them apart. `scores` has their two columns,
without gaps, and a row for each pair of the pool, indexed by `pair_id`.
"""

from collections.abc import Iterable
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.kinds import WEIGHT

# The share of the chance that is spread evenly. It keeps the weights of the other pairs within bounds.
EVEN_SHARE = 0.2


class Draw(NamedTuple):
    """How many pairs one wave took from the pool."""

    shared: int  # Uniformly, so that agreement needs no weights.
    targeted: int

    @classmethod
    def of(cls, settings: DesignSettings, pairs: int | None = None) -> "Draw":
        """The first wave's, or that of a later one with so many `pairs` and the same share of shared ones."""
        pairs = settings.main_pairs if pairs is None else pairs
        shared = (
            0 if settings.shared_pairs is None else ceil(pairs * settings.shared_count / settings.main_pairs)
        )
        return cls(shared, pairs - shared)


def target(scores: pd.DataFrame, draw: Draw, seed: int, without: Iterable[str] = ()) -> pd.Index:
    """The ids of the shared pairs and then of the targeted ones. The order of the rows changes nothing."""
    rng = np.random.default_rng(seed)
    appeal = (
        _appeal(scores).drop(list(without), errors="ignore").sort_index().sample(frac=1, random_state=rng)
    )
    shared, rest = appeal.iloc[: draw.shared], appeal.iloc[draw.shared :]
    # Systematic sampling: evenly spaced points fall on the chances, laid end to end.
    ends = np.cumsum(_chances(rest.to_numpy(), np.ones(len(rest)), draw.targeted))
    hit = np.searchsorted(ends, rng.uniform(1e-6, 1 - 1e-6) + np.arange(min(draw.targeted, len(rest))))
    return shared.index.append(rest.index[hit])


def with_weights(scores: pd.DataFrame, draws: Iterable[Draw]) -> pd.DataFrame:
    """The pool with each pair's weight: one over its chance of being taken by any of these draws."""
    appeal = _appeal(scores).to_numpy()
    left = np.ones(len(scores))  # Each pair's chance of not having been taken so far.
    for draw in draws:
        if draw.shared:
            left *= max(1 - draw.shared / left.sum(), 0)
        left *= 1 - _chances(appeal, left, draw.targeted)
    return scores.assign(**{WEIGHT: np.round(1 / (1 - left), 6)})


def rank_distances(scores: pd.DataFrame) -> pd.Series:
    """How far apart the metrics rank each pair, in standard deviations, with the two turned the same way."""
    ranks = scores.rank()
    first, second = ((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0).to_numpy().T
    return pd.Series(np.abs(first - second if first @ second >= 0 else first + second), scores.index).round(9)


def _appeal(scores: pd.DataFrame) -> pd.Series:
    """What a pair's chance is in proportion to."""
    distances = rank_distances(scores)
    return EVEN_SHARE + (1 - EVEN_SHARE) * distances / (distances.mean() or 1)


def _chances(appeal: np.ndarray, left: np.ndarray, count: int) -> np.ndarray:
    """In proportion to `appeal` but at most 1, such that `count` of the pairs that are `left` are taken."""
    certain = np.zeros(len(appeal), dtype=bool)
    while (open_to_chance := (left * appeal)[~certain].sum()) > 0:
        chances = np.where(certain, 1, appeal * (count - left[certain].sum()) / open_to_chance)
        if chances.max() <= 1:
            return chances
        certain |= chances > 1
    return np.ones(len(appeal))
