"""How often the model nearest to a held-out response is the one that wrote it."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from analysis.homogeneity.measures.authors.shuffles import ShuffleTest
from analysis.homogeneity.measures.averages import PromptMean
from analysis.homogeneity.measures.prompt import PromptSums
from analysis.homogeneity.measures.tidy import Outcome, long_table, with_verdicts
from analysis.metrics.arrays import ratio
from analysis.stats.resampling import Array

COMBINED = "combined"
# Distances that agree to this many decimals are tied.
DECIMALS = 9
# Up to this many candidates, comparing every two is faster than sorting them.
MOST_COMPARED = 60


class Identification:
    """Candidates are the models with repeated samples for the prompt. Those that tie share the credit.

    `COMBINED` picks by mean rank over the metrics, so the headline needs no choice of the best one.
    """

    def __init__(
        self, models: list[str], metrics: list[str], generator: np.random.Generator, one_prompt: bool = False
    ) -> None:
        self._models, self._metrics = models, [*metrics, COMBINED]
        self._each = PromptMean(len(models), len(self._metrics))
        self._accuracy, self._lead, self._unique = (PromptMean(len(self._metrics)) for _ in range(3))
        self._test = ShuffleTest(1, len(self._metrics), generator, one_prompt)

    def add(self, sums: PromptSums, unique: Array) -> None:
        """`unique` marks the responses that have no exact copy under this prompt."""
        candidates = np.flatnonzero(sums.samples > 1)
        held = np.isin(sums.authors, candidates)
        wrote = sums.authors[held, None] == candidates
        distances = sums.held_out_distances()[:, held][:, :, candidates]
        credits = _credit(distances)[:, wrote]
        # Weights ignore missing values: renormalising over defined responses would favour the true author.
        shares = wrote.T / sums.samples[candidates, None]
        weights = shares.mean(axis=0)
        each, weight = _weighted(shares, credits[0])
        self._each.add(each, sums.models[candidates], weight)
        accuracy, weight = _weighted(weights, credits)
        lead = accuracy - 1 / len(candidates)
        self._accuracy.add(accuracy[0], weights=weight[0])
        self._lead.add(lead[0], weights=weight[0])
        self._test.add((lead * weight)[:, None])
        accuracy, weight = _weighted(weights * unique[held], credits[0])
        self._unique.add(accuracy, weights=weight)

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For all models together, tested against chance, and for each."""
        found, lead = self._accuracy.summary(0, 1), self._lead.summary()
        found |= {"chance": found["estimate"] - lead["estimate"], "accuracy_unique": self._unique.estimate}
        test = {name: row[0] for name, row in self._test.result(lead).items()}
        pooled = long_table(found | test, metric=self._metrics)
        each = long_table(self._each.summary(0, 1), model=self._models, metric=self._metrics).drop(
            columns="p"
        )
        pooled, each = (
            table[table["prompts"] > 0].rename(columns={"estimate": "accuracy"}) for table in (pooled, each)
        )
        effect = pooled["accuracy"] - pooled["chance"]
        return with_verdicts(
            pooled, effect, Outcome.BELOW_CHANCE, Outcome.ABOVE_CHANCE, pooled.pop("testable")
        ), each


def _credit(distances: Array) -> Array:
    """Each candidate's share of the guess, by labelling, response, candidate and metric.

    NaN where all the distances are.
    """
    blind: Array = np.all(np.isnan(distances), axis=2, keepdims=True)
    ranks = centred_ranks(np.nan_to_num(distances.round(DECIMALS), nan=np.inf), axis=2)
    ranks = np.concatenate([ranks, ranks.sum(axis=3, keepdims=True)], axis=3)
    blind = np.concatenate([blind, blind.all(axis=3, keepdims=True)], axis=3)
    nearest = ranks == ranks.min(axis=2, keepdims=True)
    return np.where(blind, np.nan, nearest / nearest.sum(axis=2, keepdims=True))


def centred_ranks(values: Array, axis: int) -> Array:
    """For each value, how many along `axis` are smaller, less how many are larger."""
    if values.shape[axis] > MOST_COMPARED:
        return np.asarray(2 * rankdata(values, axis=axis) - values.shape[axis] - 1)
    values = np.ascontiguousarray(np.moveaxis(values, axis, 0))
    ranks = np.zeros(values.shape, np.int8)
    for at in range(1, len(values)):
        signs = (values[at] > values[:at]).view(np.int8) - (values[at] < values[:at]).view(np.int8)
        ranks[at] += signs.sum(axis=0, dtype=np.int8)
        ranks[:at] -= signs
    return np.moveaxis(ranks, 0, axis)


def _weighted(weights: Array, credit: Array) -> tuple[Array, Array]:
    """The weighted mean of the defined credits, and the weight that they hold."""
    weight = weights @ ~np.isnan(credit)
    return ratio(weights @ np.nan_to_num(credit), weight), weight
