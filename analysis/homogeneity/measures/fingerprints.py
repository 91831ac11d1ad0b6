"""Are a model's repeated answers closer to each other than to other models' answers?"""

import numpy as np
import pandas as pd

from analysis.homogeneity.measures.averages import PromptMean, known_mean
from analysis.homogeneity.measures.tidy import Outcome, long_table, with_verdicts
from analysis.stats.resampling import LEVEL, ROUNDING, Array

PERMUTATIONS = 4999


class Fingerprints:
    """The gap between the two distances, for each model and, in a last row, for all of them.

    It must pass two tests, and `p` is the larger of theirs. The t test generalises to other
    prompts, but ties bias it: a model that never shows a rare feature gains a little on every prompt.
    The permutation test is exact whatever the ties. Each of its draws takes one labelling of every prompt,
    from the true one and a few shuffles, which are exchangeable if authorship does not matter.
    """

    def __init__(self, models: list[str], metrics: list[str], generator: np.random.Generator) -> None:
        self._models, self._metrics, self._generator = models, metrics, generator
        shape = (len(models) + 1, len(metrics))
        self._own, self._gap = PromptMean(*shape), PromptMean(*shape)
        self._excess = np.zeros((shape[0], PERMUTATIONS, shape[1]))  # each draw's total gap less the true one

    def add(self, models: Array, labellings: Array) -> None:
        """One prompt's distances, by labelling, model, model and metric."""
        same = np.eye(len(models), dtype=bool)
        own = labellings[:, same]
        gap = known_mean(np.where(same[:, :, None], np.nan, labellings), 2) - own
        own = np.where(np.isnan(gap), np.nan, own)
        own, gap = (np.hstack([each, known_mean(each, 1)[:, None]]) for each in (own, gap))
        rows = np.append(models, len(self._models))
        self._own.add(own[0], rows)
        self._gap.add(gap[0], rows)
        excess = np.nan_to_num(gap) - np.nan_to_num(gap[0])
        drawn = self._generator.integers(len(labellings), size=PERMUTATIONS)
        for place, row in enumerate(rows):
            self._excess[row] += excess[drawn, place]

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For all models together, and for each. Each table is one family of tests."""
        found, own = self._gap.summary(), self._own.estimate
        gap = found.pop("estimate")
        as_large, as_small = (self._excess >= -ROUNDING).sum(axis=1), (self._excess <= ROUNDING).sum(axis=1)
        shuffled_p = 2 * (np.where(gap > 0, as_large, as_small) + 1) / (PERMUTATIONS + 1)
        found["p"] = np.maximum(found["p"], np.minimum(1, shuffled_p))
        # In a tiny corpus even the most extreme permutation is not significant, so the test has no power.
        widest = (self._excess >= self._excess.max(axis=1, keepdims=True) - ROUNDING).sum(axis=1)
        found["testable"] = ~np.isnan(found["ci_low"]) & (2 * widest / PERMUTATIONS < LEVEL)
        found = {"prompts": found["prompts"], "own": own, "others": own + gap, "gap": gap} | found
        pooled, each = (
            _judged(table[table["prompts"] > 0])
            for table in (
                long_table({name: cells[-1] for name, cells in found.items()}, metric=self._metrics),
                long_table(
                    {name: cells[:-1] for name, cells in found.items()},
                    model=self._models,
                    metric=self._metrics,
                ),
            )
        )
        return pooled, each


def _judged(table: pd.DataFrame) -> pd.DataFrame:
    return with_verdicts(
        table.drop(columns="testable"), table["gap"], Outcome.FURTHER, Outcome.CLOSER, table["testable"]
    )
