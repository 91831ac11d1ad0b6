from collections import Counter
from itertools import combinations
from random import Random

import numpy as np
import pytest

from analysis.metrics.arrays import Sequences, occurrences, row_products

RANDOM = Random(0)
LISTS = [RANDOM.choices("abcdef", k=RANDOM.randint(0, 12)) for _ in range(40)]


@pytest.mark.parametrize(
    "pairs", [list(combinations(range(40), 2)), [(n, 39 - n) for n in range(40)]], ids=["all", "few"]
)
def test_products_of_occurrences_count_the_shared_items(pairs):
    rows = occurrences(Sequences(LISTS).counts())

    shared = [(Counter(LISTS[a]) & Counter(LISTS[b])).total() for a, b in pairs]
    assert row_products(rows, *np.array(pairs).T).tolist() == shared
