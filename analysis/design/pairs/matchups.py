"""The pairs of a preference study. A matchup is two models, and all matchups get about as many pairs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count, islice
from math import lcm
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.design.pairs.candidates import draw_from_pairs, side_by_side
from analysis.errors import listing, plural

Matchup = tuple[int, int]
T = TypeVar("T")

FEWEST_SPARES = 20
# Prompts compared for each pick.
SHORTLIST = 256


def schedule(
    possible: np.ndarray, rng: np.random.Generator, meet: Callable[[int, int], bool] = lambda a, b: True
) -> Iterator[Matchup]:
    """Round after round of the `possible` matchups, until `meet(a, b)` has no pair left for any.

    It can be cut off anywhere: the first matchups connect the models, and the least-used model goes next.
    """
    possible, size = possible.copy(), len(possible)
    uses, component, connecting = np.zeros(size), np.arange(size), True
    while possible.any():
        due = possible.copy()
        waiting = due.sum(axis=1) > 0
        while waiting.any():
            options, ready = due, waiting
            if connecting:
                bridges = due & (component[:, None] != component)
                if connecting := bridges.any():
                    options, ready = bridges, bridges.any(axis=1)
            cost = uses + rng.random(size)
            a = int(np.where(ready, cost, np.inf).argmin())
            b = int(np.where(options[a], cost, np.inf).argmin())
            due[a, b] = due[b, a] = False
            waiting[a], waiting[b] = due[a].any(), due[b].any()
            if meet(low := min(a, b), high := max(a, b)):
                uses[[a, b]] += 1
                component[component == component[b]] = component[a]
                yield low, high
            else:
                possible[a, b] = possible[b, a] = False


def pair_models(
    responses: pd.DataFrame, wanted: int, rng: np.random.Generator, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Up to `wanted` main pairs of two models' responses to one prompt, and their spares."""
    responses = responses.iloc[rng.permutation(len(responses))]
    pairer = _Pairer(responses, rng)
    mains, spares = _draw(pairer.possible, pairer.pairs, wanted, rng)
    if pairer.identical:
        notes.append(
            f"Passed over {plural(pairer.identical, 'pair')} in which both models gave the same text, "
            "so the results are about prompts on which they differ."
        )
    flips = _balanced_sides([matchup for matchup, _ in mains])

    def table(drawn: list[tuple[Matchup, tuple[int, int]]], flipped: list[bool]) -> pd.DataFrame:
        rows = [pair[::-1] if flip else pair for (_, pair), flip in zip(drawn, flipped, strict=True)]
        sides = np.array(rows, dtype=int).reshape(-1, 2).T
        return side_by_side(*(responses.iloc[side].reset_index(drop=True) for side in sides))

    # A matchup's spares take the sides of its main pairs, in turn.
    sides_of = defaultdict(list)
    for (matchup, _), flip in zip(mains[::-1], flips[::-1], strict=True):
        sides_of[matchup].append(flip)
    return table(mains, flips), table(spares, [sides_of[matchup].pop() for matchup, _ in spares])


def choose_given(
    pairs: pd.DataFrame, wanted: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Up to `wanted` of the given pairs, which keep their sides, and their spares."""
    pairs = draw_from_pairs(pairs, len(pairs), rng)
    models, names = numbered_models(pairs)
    rows = defaultdict(list)
    possible = np.zeros((len(names), len(names)), dtype=bool)
    for row, (a, b) in enumerate(np.sort(models).tolist()):
        rows[a, b].append(row)
        possible[a, b] = possible[b, a] = True
    mains, spares = _draw(possible, lambda a, b: iter(rows[a, b]), wanted, rng)
    return pairs.iloc[[row for _, row in mains]], pairs.iloc[[row for _, row in spares]]


def numbered_models(pairs: pd.DataFrame) -> tuple[np.ndarray, pd.Index]:
    """A row for each pair with the numbers of its models A and B, and the models' names."""
    codes, names = pd.factorize(pd.concat([pairs["model_a"], pairs["model_b"]]))
    return codes.reshape(2, -1).T, names


def matchup_notes(mains: pd.DataFrame, models: set[str]) -> list[str]:
    """What keeps these pairs from ranking all the models."""
    if len(models - {""}) < 2:
        return ["The texts name fewer than two models, so the report will rank none."]
    numbers, names = numbered_models(mains)
    met = sparse.coo_array((np.ones(len(numbers)), tuple(numbers.T)), shape=(len(names), len(names)))
    groups, _ = sparse.csgraph.connected_components(met, directed=False)
    notes = []
    if absent := sorted(models - {"", *names}):
        notes.append(f"No main pair has a response of {listing(absent)}. Give them prompts that others have.")
    if groups > 1:
        notes.append(
            f"The models fall into {groups} groups that never meet, and can be ranked only within a group. "
            "Add responses or pairs that link the groups."
        )
    return notes


class _Pairer:
    """Finds two models' pairs without listing them, on the prompts that have been used least."""

    def __init__(self, responses: pd.DataFrame, rng: np.random.Generator) -> None:
        self.rng, self.texts, self.identical = rng, responses["response"].tolist(), 0
        models, prompts = (pd.factorize(responses[name])[0] for name in ("model", "prompt_id"))
        self.rows = responses.groupby([models, prompts]).indices
        self.samples = sparse.csr_array((np.ones(len(models), dtype=int), (models, prompts)))
        self.possible = (self.samples @ self.samples.T).toarray() > 0
        np.fill_diagonal(self.possible, False)
        self.uses = np.zeros(self.samples.shape[1], dtype=int)

    def pairs(self, a: int, b: int) -> Iterator[tuple[int, int]]:
        """Each pair of rows once. A prompt's other samples come only after every prompt has had a turn."""
        seen = set()
        for turn in count():
            prompt = None
            for prompt in self._shared_prompts(a, b, turn):
                ours, theirs = self.rows[a, prompt], self.rows[b, prompt]
                shift = turn // lcm(len(ours), len(theirs))
                rows = ours[(turn + b) % len(ours)], theirs[(turn + shift + a) % len(theirs)]
                texts = tuple(self.texts[row].strip() for row in rows)
                if texts[0] == texts[1]:
                    self.identical += 1
                elif (prompt, texts) not in seen:
                    seen.add((prompt, texts))
                    self.uses[prompt] += 1
                    yield rows
            if prompt is None:
                return

    def _shared_prompts(self, a: int, b: int, turn: int) -> Iterator[int]:
        """Those with more than `turn` pairs of samples. Only a shortlist is held, as matchups are many."""
        start = int(self.rng.integers(len(self.uses)))
        for done in count(0, SHORTLIST):
            shortlist = np.roll(self._with_more_pairs(a, b, turn), start)[done : done + SHORTLIST].copy()
            if not len(shortlist):
                return
            while len(shortlist):
                place = self.uses[shortlist].argmin()
                yield int(shortlist[place])
                shortlist = np.delete(shortlist, place)

    def _with_more_pairs(self, a: int, b: int, least: int) -> np.ndarray:
        pairs = self.samples[a : a + 1] * self.samples[b : b + 1]
        return pairs.indices[pairs.data > least]


def _draw(
    possible: np.ndarray, supply: Callable[[int, int], Iterator[T]], wanted: int, rng: np.random.Generator
) -> tuple[list[tuple[Matchup, T]], list[tuple[Matchup, T]]]:
    """The main pairs, and a spare for each matchup among them: more where the matchups are few."""
    left = cache(supply)

    def take(into: list[tuple[Matchup, T]], matchup: Matchup) -> bool:
        if (pair := next(left(*matchup), None)) is not None:
            into.append((matchup, pair))
        return pair is not None

    mains: list[tuple[Matchup, T]] = []
    spares: list[tuple[Matchup, T]] = []
    matchups = list(islice(schedule(possible, rng, lambda a, b: take(mains, (a, b))), wanted))
    # The first round has every matchup once.
    for matchup in matchups[: max(FEWEST_SPARES, len(set(matchups)))]:
        take(spares, matchup)
    return mains, spares


def _balanced_sides(matchups: list[Matchup]) -> list[bool]:
    """Which pairs to turn round so that each model, in all and in each matchup, is A as often as B.

    A matchup's pairs alternate. The odd ones out form a graph, which is walked along in trails: a model
    is left as often as it is reached, except at the one trail that may start or end there.
    """
    odd = defaultdict(list)
    for (a, b), times in Counter(matchups).items():
        if times % 2:
            odd[a].append(b)
            odd[b].append(a)
    flip: dict[Matchup, bool] = defaultdict(bool)
    for uneven_only in (True, False):
        for model in list(odd):
            if uneven_only and len(odd[model]) % 2 == 0:
                continue
            while odd[model]:
                other = odd[model].pop()
                odd[other].remove(model)
                flip[min(model, other), max(model, other)] = model > other
                model = other
    flips = []
    for matchup in matchups:
        flips.append(flip[matchup])
        flip[matchup] = not flip[matchup]
    return flips
