"""Whether a metric puts the models in the order that people do."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from analysis.errors import plural
from analysis.kinds import WEIGHT
from analysis.stats.ranking.estimates import Estimates, cluster_means
from analysis.stats.ranking.ranks import Ranking
from analysis.stats.resampling import LEVEL, MAX_CLUSTERS, ROUNDING, Array, tally

METHODS = ("spearman", "kendall", "pearson", "pairwise_accuracy")
COLUMNS = ["metric", "method", "n", "estimate", "ci_low", "ci_high", "note"]
MIN_MODELS = 3
# With fewer models, even a correlation of 0.6 is often chance.
FEW_MODELS = 10
DRAWS = 1000


def correlate_models(ranking: Ranking, responses: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """One row per metric and method, for the models' mean scores against their estimates.

    `responses` has the `model` and `cluster` of each row of `scores`. The intervals are for these same
    models on other clusters, from a wild bootstrap that moves estimates and scores together.
    """
    model = ranking.models.get_indexer(responses["model"])
    cluster = ranking.clusters.get_indexer(responses["cluster"])
    ranked, shape = (model >= 0) & (cluster >= 0), ranking.estimates.residuals.shape
    people, records = _draws(ranking.estimates), []
    weights = responses[WEIGHT].to_numpy(float)[ranked] if WEIGHT in responses else None
    for metric, column in scores.items():
        means = cluster_means(model[ranked], cluster[ranked], column.to_numpy(float)[ranked], shape, weights)
        records += [{"metric": metric, **cell} for cell in _cells(_draws(means), people)]
    return pd.DataFrame(records, columns=COLUMNS)


def _draws(found: Estimates) -> Array:
    """The values in the first row, and in each other a draw of them. Every call draws the same weights."""
    clusters = np.arange(found.residuals.shape[0])
    shares = (tally(clusters % MAX_CLUSTERS, clusters) @ found.residuals) @ found.bread
    weights = np.random.default_rng(0).normal(size=(DRAWS, len(shares)))
    return np.vstack([found.values, found.values + weights @ shares])


def _cells(metric: Array, people: Array) -> Iterator[dict]:
    both = ~np.isnan(metric[0] + people[0])
    metric, people, n = metric[:, both], people[:, both], int(both.sum())
    reason = ""
    if n < MIN_MODELS:
        reason = f"Undefined: only {plural(n, 'model')} with both a score and an estimate."
    elif not (np.ptp(metric[0]) and np.ptp(people[0]) > ROUNDING):
        reason = "Undefined: the scores or the estimates are the same for every model."
    if reason:
        yield from ({"method": method, "n": n, "note": reason} for method in METHODS)
        return
    few = f"Only {n} models: too few for this to say much about the metric." if n < FEW_MODELS else ""
    for method, values in zip(METHODS, _agreements(metric, people), strict=True):
        estimate, lowest = values[0], 0 if method == "pairwise_accuracy" else -1
        # Noise biases the estimate as it does the draws, so percentiles would count the bias twice.
        errors = values[1:] - estimate
        reach = np.quantile(np.abs(errors), 1 - LEVEL, method="higher")
        bias = abs(errors.mean())
        cell = {"method": method, "n": n, "estimate": estimate}
        if reach > ROUNDING:
            yield cell | {
                "ci_low": max(estimate - reach - bias, lowest),
                "ci_high": min(estimate + reach + bias, 1),
                "note": few,
            }
        else:
            yield cell | {"note": f"No interval: resampling seldom changes the order. {few}".strip()}


def _agreements(x: Array, y: Array) -> list[Array]:
    """Each of `METHODS` for each row. scipy's Kendall would take the rows one by one."""
    same, concordance, untied_x, untied_y = np.zeros((4, len(x)))
    for model in range(1, x.shape[1]):
        by_x, by_y = (np.sign(values[:, :model] - values[:, [model]]) for values in (x, y))
        same += (by_x == by_y).sum(axis=1)
        concordance += (by_x * by_y).sum(axis=1)
        untied_x += np.count_nonzero(by_x, axis=1)
        untied_y += np.count_nonzero(by_y, axis=1)
    return [
        stats.pearsonr(stats.rankdata(x, axis=1), stats.rankdata(y, axis=1), axis=1).statistic,
        concordance / np.sqrt(untied_x * untied_y),
        stats.pearsonr(x, y, axis=1).statistic,
        same / (x.shape[1] * (x.shape[1] - 1) / 2),
    ]
