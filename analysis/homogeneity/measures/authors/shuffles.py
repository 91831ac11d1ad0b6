"""The test that fingerprints and identification share: shuffle the model labels within each prompt."""

from types import EllipsisType

import numpy as np

from analysis.stats.resampling import LEVEL, ROUNDING, Array

PERMUTATIONS = 4999


class ShuffleTest:
    """An effect must pass two tests, and `p` is the larger of theirs.

    The t test generalises to other prompts, but ties and skew fool it: a model that never shows a rare
    feature gains a little on every prompt. The permutation test is exact whatever the ties. Each of its draws
    takes one labelling of every prompt, from the true one and some shuffles, which are exchangeable if
    authorship does not matter. With `one_prompt` it stands alone, and speaks of that prompt only.
    """

    def __init__(self, rows: int, metrics: int, generator: np.random.Generator, one_prompt: bool) -> None:
        self._generator, self._one_prompt = generator, one_prompt
        self._excess = np.zeros((rows, PERMUTATIONS, metrics))  # each draw's total effect less the true one

    def add(self, effects: Array, rows: Array | EllipsisType = ...) -> None:
        """One prompt's effects, by labelling, row and metric. The first labelling is the true one."""
        excess = np.nan_to_num(effects) - np.nan_to_num(effects[0])
        drawn = self._generator.integers(len(effects), size=PERMUTATIONS)
        for place, row in enumerate(np.arange(len(self._excess))[rows]):
            self._excess[row] += excess[drawn, place]

    def result(self, effect: dict[str, Array]) -> dict[str, Array]:
        """`p` and `testable` by row and metric, given the effect's `PromptMean.summary`."""
        excess = self._excess
        as_large, as_small = (excess >= -ROUNDING).sum(axis=1), (excess <= ROUNDING).sum(axis=1)
        as_extreme = np.where(effect["estimate"] > 0, as_large, as_small)
        p = np.minimum(1, 2 * (as_extreme + 1) / (PERMUTATIONS + 1))
        # In a tiny corpus even the most extreme permutation is not significant, so the test has no power.
        widest = (excess >= excess.max(axis=1, keepdims=True) - ROUNDING).sum(axis=1)
        testable = 2 * widest / PERMUTATIONS < LEVEL
        if self._one_prompt:
            return {"p": np.where(widest < PERMUTATIONS, p, np.nan), "testable": testable}
        return {"p": np.maximum(effect["p"], p), "testable": testable & ~np.isnan(effect["ci_low"])}
