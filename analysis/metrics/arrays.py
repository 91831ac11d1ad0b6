"""Array helpers that the comparisons share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, pairwise

import numpy as np
from scipy.sparse import csr_array

# Takes the positions of the left and right texts of some pairs, and gives their similarities.
Compare = Callable[[np.ndarray, np.ndarray], np.ndarray]
# A bound on what one step of a comparison holds in memory.
CELLS = 1_000_000
# Multiplying all left rows by all right rows is quicker, unless far more products come out than are wanted.
CELLS_PER_PAIR = 10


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


def row_products(rows: csr_array, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each pair, the dot product of its two rows."""
    (lefts, at_left), (rights, at_right) = (np.unique(side, return_inverse=True) for side in (left, right))
    if len(lefts) * len(rights) <= CELLS_PER_PAIR * len(left):
        return (rows[lefts] @ rows[rights].T).toarray()[at_left, at_right].astype(float)
    sizes = np.diff(rows.indptr)
    parts = runs(sizes[left] + sizes[right], CELLS)
    return np.concatenate([(rows[left[part]] * rows[right[part]]).sum(axis=1) for part in parts], dtype=float)


def occurrences(counts: csr_array) -> csr_array:
    """Ones in a column for each first, second and further occurrence of an item.

    The product of two such rows is the sum of their smaller counts.
    """
    repeats, widths = counts.data.astype(np.int32), np.zeros(counts.shape[1], np.int32)
    np.maximum.at(widths, counts.indices, repeats)
    starts = np.concatenate([[0], np.cumsum(repeats)]).astype(np.int32)
    first_columns = (np.cumsum(widths, dtype=np.int32) - widths)[counts.indices]
    columns = np.repeat(first_columns - starts[:-1], repeats) + np.arange(starts[-1], dtype=np.int32)
    cells = np.ones(len(columns), np.float32), columns, starts[counts.indptr]
    return csr_array(cells, shape=(counts.shape[0], widths.sum() + 1))


class Sequences:
    """Lists of strings, such as the tokens of each text, held as one array of ids."""

    def __init__(self, lists: Iterable[list[str]]) -> None:
        known: dict[str, int] = defaultdict(count().__next__)
        rows = [np.fromiter(map(known.__getitem__, row), np.int32, len(row)) for row in lists]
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
