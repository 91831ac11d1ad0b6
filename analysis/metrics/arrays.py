"""Array helpers that the comparisons share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

# Takes the positions of the left and right texts of some pairs, and gives their similarities.
Compare = Callable[[np.ndarray, np.ndarray], np.ndarray]


def runs(sizes: Sequence[int] | np.ndarray, budget: int) -> Iterator[slice]:
    """Consecutive slices whose sizes add up to at most `budget`; a larger item gets a slice of its own."""
    totals = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
    start = 0
    while start < len(sizes):
        end = max(start + 1, int(np.searchsorted(totals, totals[start] + budget, side="right")) - 1)
        yield slice(start, end)
        start = end


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """The quotient, missing where `bottom` is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


class Sequences:
    """Lists of strings, such as the tokens of each text, held as one array of ids."""

    def __init__(self, lists: Iterable[list[str]]) -> None:
        known: dict[str, int] = {}
        rows = [np.array([known.setdefault(item, len(known)) for item in row], np.int32) for row in lists]
        self.vocabulary = list(known)
        self.lengths = np.array([len(row) for row in rows], np.int64)
        self.ids = np.concatenate([np.zeros(0, np.int32), *rows])
        self.owners = np.repeat(np.arange(len(rows), dtype=np.int32), self.lengths)

    def rows(self) -> Iterator[np.ndarray]:
        return (self.ids[start:end] for start, end in pairwise([0, *np.cumsum(self.lengths)]))

    def ngram_counts(self, longest: int) -> Iterator[csr_array]:
        """For n from 1 to `longest`, how often each list (a row) holds each n-gram (a column)."""
        starts, grams = np.arange(len(self.ids)), self.ids.astype(np.int64)
        for offset in range(longest):
            if offset:
                inside = np.append(self.owners, -1)[starts + offset] == self.owners[starts]
                starts = starts[inside]
                longer = grams[inside] * len(self.vocabulary) + self.ids[starts + offset]
                grams = np.unique(longer, return_inverse=True)[1]
            cells = (self.owners[starts], grams.astype(np.int32))
            shape = (len(self.lengths), grams.max(initial=0) + 1)
            yield csr_array((np.ones(len(starts), np.float32), cells), shape=shape)

    def counts(self) -> csr_array:
        return next(self.ngram_counts(1))
