"""Who rates which pair, and which way round."""

from collections import defaultdict

import numpy as np


def allocate(pairs: int, seats: int, raters: int, rng: np.random.Generator) -> list[list[int]]:
    """Each seat's pairs. A pair goes to the least-loaded seats, then to those with the least overlap."""
    most = -(-pairs * raters // seats)
    overlap = np.zeros((seats, seats), dtype=np.min_scalar_type(most))
    # One pair more outweighs any overlap, which outweighs the random tie-break.
    weight = most * raters + 1
    load = np.zeros(seats)
    dealt: list[list[int]] = [[] for _ in range(seats)]
    for pair in range(pairs):
        cost = load + rng.random(seats)
        chosen = []
        for _ in range(raters):
            chosen.append(seat := int(cost.argmin()))
            cost += overlap[seat]
            cost[seat] = np.inf
            load[seat] += weight
            dealt[seat].append(pair)
        overlap[np.ix_(chosen, chosen)] += 1
    return dealt


def counterbalance(seats: list[list[int]], rng: np.random.Generator) -> dict[tuple[int, int], bool]:
    """Whether each (seat, pair) is swapped: half of each seat's and each pair's showings, give or take one.

    Showings are matched two by two within each seat, and again within each pair. The union of two matchings
    is bipartite, so it can be 2-coloured with matched showings on opposite sides.
    """
    showings = [(seat, pair) for seat, pairs in enumerate(seats) for pair in rng.permutation(pairs).tolist()]
    partners = defaultdict(list)
    for shared in (0, 1):
        single: dict[int, tuple[int, int]] = {}
        for showing in showings:
            if other := single.pop(showing[shared], None):
                partners[showing].append(other)
                partners[other].append(showing)
            else:
                single[showing[shared]] = showing
    swapped: dict[tuple[int, int], bool] = {}
    for start, coin in zip(showings, (rng.random(len(showings)) < 0.5).tolist(), strict=True):
        todo = [(start, coin)]
        while todo:
            showing, side = todo.pop()
            if showing not in swapped:
                swapped[showing] = side
                todo += [(other, not side) for other in partners[showing]]
    return swapped
