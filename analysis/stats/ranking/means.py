"""Models' mean ratings on points or a slider.

`rows` has one row per rating of a single response, with `pair_id`, `cluster`, `model` and `rating`.
"""

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

from analysis.stats.ranking.estimates import cluster_means
from analysis.stats.ranking.ranks import Ranking, clean_sweep_p
from analysis.stats.resampling import ROUNDING, Array, pair_weights

# Two models with fewer clusters in common are compared by their own means.
MIN_SHARED = 5


def rank_by_means(rows: pd.DataFrame) -> Ranking:
    """A model's estimate is the mean of its items' means. Two models are compared within clusters."""
    items = rows.groupby("pair_id").agg({"rating": "mean", "model": "first", "cluster": "first"})
    model, models = pd.factorize(items["model"], sort=True)
    cluster, clusters = pd.factorize(items["cluster"])
    weights = pair_weights(rows.sort_values("pair_id"))
    found = cluster_means(
        model, cluster, items["rating"].to_numpy(float), (len(clusters), len(models)), weights
    )

    gaps = found.values[:, None] - found.values
    freedom = np.minimum.outer(found.freedom, found.freedom)
    unpaired = special.stdtr(freedom, -gaps / found.difference_errors())
    shared, paired = _paired_tests(items["rating"].groupby([cluster, model]).mean())
    # The paired test knows no weights.
    within = (shared >= MIN_SHARED) & (weights is None)
    return Ranking(
        models,
        clusters,
        found,
        n=np.bincount(model),
        rank=stats.rankdata(-found.values, "min").astype(int),
        # A lead on the shared clusters counts only in the direction of the estimates.
        p_ahead=np.where(gaps > 0, np.where(within, paired, unpaired), np.nan),
        win_rate=np.full(len(models), np.nan),
        notes=[""] * len(models),
    )


def _paired_tests(cells: pd.Series) -> tuple[Array, Array]:
    """For every two models, their shared clusters and the one-sided p of a paired t test on them.

    `cells` holds a mean for each cluster and model. The sums come from three sparse products.
    """
    places = tuple(cells.index.get_level_values(level) for level in (0, 1))
    centred = (cells - cells.groupby(level=0).transform("mean")).to_numpy()
    present, values = (sparse.csr_array((data, places)) for data in (np.ones(len(cells)), centred))
    shared, sums, squares = ((part.T @ present).toarray() for part in (present, values, values.power(2)))
    with np.errstate(all="ignore"):
        lead = (sums - sums.T) / shared
        mean_square = (squares + squares.T - 2 * (values.T @ values).toarray()) / shared
        variance = mean_square - lead**2
        p = special.stdtr(shared - 1, -lead / np.sqrt(variance / (shared - 1)))
    # The same lead in every cluster leaves no variance for a t test.
    constant = np.where(lead > ROUNDING, clean_sweep_p(shared), np.nan)
    return shared, np.where(variance > ROUNDING * np.abs(mean_square) + ROUNDING**2, p, constant)
