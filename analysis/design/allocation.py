"""Who rates which pair, and which way round."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

Showing = tuple[int, int]  # A seat and a pair.


def allocate(
    raters: Sequence[int], seats: int, rng: np.random.Generator, models: Sequence[int] = ()
) -> list[list[int]]:
    """Each seat's pairs, given each pair's number of raters. A pair goes to the least-loaded seats, then
    to those with the least overlap.

    Given each pair's model, in sorted order, the seats with the least of that model come before overlap.
    """
    most = -(-sum(raters) // seats)
    overlap = np.zeros((seats, seats), dtype=np.min_scalar_type(most))
    # One pair more outweighs any overlap, which outweighs the random tie-break.
    weight = most * max(raters) + 1
    load, of_model = np.zeros(seats), np.zeros(seats)
    dealt: list[list[int]] = [[] for _ in range(seats)]
    for pair, wanted in enumerate(raters):
        cost = load + rng.random(seats)
        if models:
            if models[pair] != models[pair - 1]:
                of_model[:] = 0
            # Seats differ by two at most in one model's pairs, so the load still comes first.
            cost += 2 * load + of_model
        chosen = []
        for _ in range(wanted):
            chosen.append(seat := int(cost.argmin()))
            cost += overlap[seat]
            cost[seat] = np.inf
            load[seat] += weight
            of_model[seat] += weight
            dealt[seat].append(pair)
        overlap[np.ix_(chosen, chosen)] += 1
    return dealt


def counterbalance(
    seats: list[list[int]], rng: np.random.Generator, models: Sequence[Sequence[int]] = ()
) -> dict[Showing, bool]:
    """Whether each (seat, pair) is swapped: half of each seat's and each pair's showings, give or take one.

    Showings are matched two by two within each seat, and again within each pair. The union of two matchings
    is bipartite, so it can be 2-coloured with matched showings on opposite sides.

    Given each pair's models A and B, every model also comes first about as often as second.
    """
    showings = [(seat, pair) for seat, pairs in enumerate(seats) for pair in rng.permutation(pairs).tolist()]
    partners = defaultdict(list)
    for shared in (0, 1):
        single: dict[int, Showing] = {}
        for showing in showings:
            if other := single.pop(showing[shared], None):
                partners[showing].append(other)
                partners[other].append(showing)
            else:
                single[showing[shared]] = showing
    swapped: dict[Showing, bool] = {}
    chains: dict[Showing, list[Showing]] = defaultdict(list)
    for start, coin in zip(showings, (rng.random(len(showings)) < 0.5).tolist(), strict=True):
        todo = [(start, coin)]
        while todo:
            showing, side = todo.pop()
            if showing not in swapped:
                swapped[showing] = side
                chains[start].append(showing)
                todo += [(other, not side) for other in partners[showing]]
    if models:
        _balance_models(swapped, list(chains.values()), models)
    return swapped


def _balance_models(
    swapped: dict[Showing, bool], chains: list[list[Showing]], models: Sequence[Sequence[int]]
) -> None:
    """Reverse whole chains of matched showings, which keeps seats and pairs balanced, while that helps."""

    def leads(showings: list[Showing]) -> Counter[int]:
        """How much more often each model comes first than second."""
        lead: Counter[int] = Counter()
        for showing in showings:
            for model, sign in zip(models[showing[1]], (1, -1), strict=True):
                lead[model] += -sign if swapped[showing] else sign
        return lead

    total, improved = leads(list(swapped)), True
    while improved:
        improved = False
        for chain in chains:
            own = leads(chain)
            # The condition for the sum of squared leads to fall.
            if sum(lead * (total[model] - lead) for model, lead in own.items()) > 0:
                total.subtract({model: 2 * lead for model, lead in own.items()})
                swapped |= {showing: not swapped[showing] for showing in chain}
                improved = True
