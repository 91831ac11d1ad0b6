"""The distances within one prompt, as running sums. No pair is kept."""

import numpy as np
from scipy.sparse import csc_array

from analysis.metrics.arrays import ratio, runs
from analysis.stats.resampling import Array

SHUFFLES = 19
# A test over many prompts combines their shuffles. One prompt alone needs many of its own.
ONE_PROMPT_SHUFFLES = 999
# Large prompts get fewer shuffles, to keep within these many sums. The tests stay exact.
PROMPT_CELLS = 4_000_000
CORPUS_HELD_OUT_CELLS = 20_000_000


class PromptSums:
    """`models` holds the codes of the models that answered, and `authors` each response's index in it.

    Responses come sorted by model, and in random order within one.
    """

    def __init__(self, codes: Array, metrics: int, generator: np.random.Generator, prompts: int) -> None:
        self.models, firsts, self.authors, self.samples = np.unique(
            codes, return_index=True, return_inverse=True, return_counts=True
        )
        count, repeats = len(self.models), self.samples[self.samples > 1]
        self.can_fingerprint = count > 1 and len(repeats) > 0
        self.can_identify = len(repeats) > 1
        shuffles = SHUFFLES
        if prompts == 1:
            shuffles = np.clip(PROMPT_CELLS // (count**2 * metrics), SHUFFLES, ONE_PROMPT_SHUFFLES)
        shuffled = [generator.permutation(len(codes)) for _ in range(shuffles * self.can_fingerprint)]
        # For each response and labelling, the row whose author and position it takes. The first is its own.
        self._rows = np.column_stack([np.arange(len(codes)), *shuffled])
        self._cells = np.zeros((self._rows.shape[1], count, count, 2 * metrics))
        # A mean of fewer distances is noisier and so more often the smallest: use as many for each model.
        # These are its first `_folds` samples, minus the one at the held-out response's position.
        self._positions = np.arange(len(codes)) - firsts[self.authors]
        self._folds = repeats.min(initial=len(codes))
        cells = min(PROMPT_CELLS, CORPUS_HELD_OUT_CELLS // prompts)
        labellings = np.clip(cells // (len(codes) * count * metrics), 2, self._rows.shape[1])
        self._held_out = np.zeros((labellings * self.can_identify, len(codes), count, 2 * metrics))

    def add(self, left: Array, right: Array, distances: Array) -> None:
        """`distances` has a row for each pair and a column for each metric."""
        terms = np.hstack([np.nan_to_num(distances), ~np.isnan(distances)])
        for part in runs(np.full(len(left), len(self._cells)), PROMPT_CELLS // 4):
            self._add(self._rows[left[part]], self._rows[right[part]], terms[part])

    def _add(self, left: Array, right: Array, terms: Array) -> None:
        """`left` and `right` have a column for each labelling."""
        labellings, count = self._cells.shape[:2]
        cells = (np.arange(labellings) * count + self.authors[left]) * count + self.authors[right]
        _add_rows(self._cells, cells, terms)
        if labellings := len(self._held_out):
            left, right = left[:, :labellings], right[:, :labellings]
            held, other = np.hstack([left, right]), np.hstack([right, left])
            places = self._positions[other]
            offered = (places < self._folds) & (places != self._positions[held] % self._folds)
            rows = np.tile(np.arange(labellings), 2) * len(self.authors) + held
            _add_rows(self._held_out, rows * count + self.authors[other], terms, offered)

    def model_distances(self) -> Array:
        """Mean distances by labelling, model, model and metric. The first labelling is the true one."""
        return ratio(*np.split(self._cells + self._cells.swapaxes(1, 2), 2, axis=-1))

    def held_out_distances(self) -> Array:
        """Mean distances by labelling, held-out response, model and metric."""
        return ratio(*np.split(self._held_out, 2, axis=-1))


def _add_rows(totals: Array, places: Array, terms: Array, wanted: Array | bool = True) -> None:
    """Add each row of `terms` to `totals` at every flat position in its row of `places`."""
    flat = totals.reshape(-1, terms.shape[1])
    weights = np.broadcast_to(wanted, places.shape).astype(float).ravel()
    starts = np.arange(0, places.size + 1, places.shape[1])
    flat += csc_array((weights, places.ravel(), starts), shape=(len(flat), len(terms))) @ terms
