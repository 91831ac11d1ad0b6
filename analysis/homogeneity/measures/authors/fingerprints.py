"""Are a model's repeated answers closer to each other than to other models' answers?"""

import numpy as np
import pandas as pd

from analysis.homogeneity.measures.authors.shuffles import ShuffleTest
from analysis.homogeneity.measures.averages import PromptMean, known_mean
from analysis.homogeneity.measures.tidy import Outcome, long_table, with_verdicts
from analysis.stats.resampling import Array


class Fingerprints:
    """The gap between the two distances, for each model and, in a last row, for all of them."""

    def __init__(
        self, models: list[str], metrics: list[str], generator: np.random.Generator, one_prompt: bool = False
    ) -> None:
        self._models, self._metrics = models, metrics
        shape = (len(models) + 1, len(metrics))
        self._own, self._gap = PromptMean(*shape), PromptMean(*shape)
        self._test = ShuffleTest(*shape, generator, one_prompt)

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
        self._test.add(gap, rows)

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For all models together, and for each. Each table is one family of tests."""
        found, own = self._gap.summary(), self._own.estimate
        found |= self._test.result(found)
        gap = found.pop("estimate")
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
