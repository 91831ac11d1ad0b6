"""A ranking of models, and the range of ranks that each may truly have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path

from analysis.stats.ranking.estimates import Estimates
from analysis.stats.resampling import LEVEL, Array

COLUMNS = ["model", "n", "estimate", "ci_low", "ci_high", "win_rate", "rank_low", "rank_high", "rank", "note"]
NO_INTERVAL = "No interval: its ratings vary over too few prompts."


@dataclass(frozen=True)
class Ranking:
    """The arrays follow `models`, and the rows of `estimates.residuals` follow `clusters`."""

    models: pd.Index
    clusters: pd.Index
    estimates: Estimates
    n: Array  # the items that each model is in
    rank: Array
    p_ahead: Array  # one-sided p that the row's model is better than the column's; NaN if untested
    win_rate: Array
    notes: list[str]

    def table(self) -> pd.DataFrame:
        """One row per model, best first."""
        values, (low, high) = self.estimates.values, self.estimates.interval()
        notes = [
            f"{note} {NO_INTERVAL}".strip() if lacks_interval else note
            for note, lacks_interval in zip(self.notes, np.isnan(low) & ~np.isnan(values), strict=True)
        ]
        ranks = (*rank_ranges(self.p_ahead), self.rank)
        columns = (self.models, self.n, values, low, high, self.win_rate, *ranks, notes)
        table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
        return table.sort_values("rank", kind="stable", ignore_index=True)


def rank_ranges(p_ahead: Array) -> tuple[Array, Array]:
    """The best and worst rank of each model, which hold for all models together with 95% confidence.

    Holm's procedure over every ordered pair of models finds who is ahead of whom. A model ranks below
    all that are ahead of it, and above all that it is ahead of.
    """
    count = len(p_ahead)
    p = np.sort(np.nan_to_num(p_ahead[~np.eye(count, dtype=bool)], nan=1))
    rejected = np.logical_and.accumulate(p <= LEVEL / np.arange(len(p), 0, -1))
    ahead = reachable(p_ahead <= p[rejected].max(initial=-1))
    return 1 + ahead.sum(axis=0), count - ahead.sum(axis=1)


def reachable(links: Array) -> Array:
    """Whether a chain of links leads from the row to the column, for two different nodes."""
    steps = shortest_path(links, unweighted=True)
    return np.isfinite(steps) & (steps > 0)


def clean_sweep_p(clusters: Array) -> Array:
    """The one-sided sign test for a model that was ahead in every one of these clusters."""
    return 0.5**clusters
