"""The invariants of a seating, stated apart from the code that builds one."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.items import PlannedItem, prompt_numbers, rater_counts
from analysis.design.sizes import seated_settings
from analysis.kinds import PAIRS_IN_USE, Kind


def verify(pairs: pd.DataFrame, seats: list[list[PlannedItem]], settings: DesignSettings) -> list[str]:
    """A sentence for each broken rule; none when the seating is sound."""
    settings = seated_settings(pairs, settings, [])
    kinds = dict(zip(pairs["pair_id"], pairs["kind"], strict=True))
    prompts = dict(zip(pairs["pair_id"], prompt_numbers(pairs), strict=True))
    shared = {pair_id for pair_id, kind in kinds.items() if kind in (Kind.HALO, Kind.CATCH)}
    counts = zip(pairs["pair_id"], rater_counts(pairs, settings), strict=True)
    raters = {pair_id: count for pair_id, count in counts if kinds[pair_id] == Kind.MAIN}
    faults = [*_balance_faults(kinds, raters, seats, settings), *_sharing_faults(raters, seats)]
    if len(kinds) < len(pairs):
        faults.append("Two pairs have the same id.")
    for number, items in enumerate(seats, 1):
        found = [
            *_content_faults(items, kinds, shared),
            *_side_faults(items, settings),
            *_repeat_faults(items, settings),
            *_order_faults(items, prompts),
        ]
        faults += [f"Seat {number} {fault}." for fault in found]
    return faults


def _balance_faults(
    kinds: dict[str, str], raters: dict[str, int], seats: list[list[PlannedItem]], settings: DesignSettings
) -> Iterator[str]:
    if len(seats) != settings.annotators:
        yield f"There are {len(seats)} seats for {settings.annotators} annotators."
    if seats and max(map(len, seats)) - min(map(len, seats)) > 1:
        yield "Seats differ in length by more than one item."
    shown = Counter(
        (item.pair_id, item.swapped) for items in seats for item in items if item.kind != Kind.REPEAT
    )
    for pair_id, kind in kinds.items():
        straight, swapped = shown[pair_id, False], shown[pair_id, True]
        if kind == Kind.MAIN and straight + swapped != raters[pair_id]:
            yield f"Pair {pair_id} has {straight + swapped} raters, not {raters[pair_id]}."
        if settings.swap_sides and kind in (Kind.MAIN, Kind.HALO) and abs(straight - swapped) > 1:
            yield f"Pair {pair_id} is not shown equally often each way round."


def _sharing_faults(raters: dict[str, int], seats: list[list[PlannedItem]]) -> Iterator[str]:
    shared = [
        sum(item.kind == Kind.MAIN and raters.get(item.pair_id, 0) > 1 for item in items) for items in seats
    ]
    if shared and max(shared) - min(shared) > 1:
        yield "Seats differ by more than one in the main pairs that they share with others."


def _content_faults(items: list[PlannedItem], kinds: dict[str, str], shared: set[str]) -> Iterator[str]:
    firsts = [item for item in items if item.kind != Kind.REPEAT]
    ids = {item.pair_id for item in firsts}
    if any(item.kind not in PAIRS_IN_USE or kinds.get(item.pair_id) != item.kind for item in firsts):
        yield "holds an item that is not a pair of that kind"
    if len(ids) < len(firsts):
        yield "holds a pair twice"
    if not shared <= ids:
        yield "lacks a halo or catch pair"


def _side_faults(items: list[PlannedItem], settings: DesignSettings) -> Iterator[str]:
    if not settings.swap_sides:
        if any(item.swapped for item in items):
            yield "swaps a pair, although swap_sides is off"
    elif abs(sum(1 if item.swapped else -1 for item in items if item.kind in (Kind.MAIN, Kind.HALO))) > 1:
        yield "does not have half of its pairs swapped"


def _repeat_faults(items: list[PlannedItem], settings: DesignSettings) -> Iterator[str]:
    originals = {item.pair_id: place for place, item in enumerate(items) if item.kind == Kind.MAIN}
    repeats = [(place, item) for place, item in enumerate(items) if item.kind == Kind.REPEAT]
    if not len(repeats) == len({item.pair_id for _, item in repeats}) == settings.repeats:
        yield f"does not repeat {settings.repeats} different pairs"
    for place, item in repeats:
        if (original := originals.get(item.pair_id)) is None:
            yield f"repeats {item.pair_id}, which is not one of its main pairs"
        elif place - original - 1 < settings.repeat_gap:
            yield f"repeats {item.pair_id} with fewer than {settings.repeat_gap} items in between"
        elif settings.swap_sides and items[original].swapped == item.swapped:
            yield f"repeats {item.pair_id} without reversing its sides"


def _order_faults(items: list[PlannedItem], prompts: dict[str, int]) -> Iterator[str]:
    kinds = Counter(item.kind for item in items)
    if not items or items[0].kind != Kind.MAIN or (kinds[Kind.MAIN] > 1 and items[-1].kind != Kind.MAIN):
        yield "does not begin and end with a main pair"
    # Adjacent items of one prompt are a fault only where a swap could always separate them. Each item of a
    # prompt blocks at most six swaps: four through the neighbours of a pair and its repeat, two by its own.
    commonest = max(Counter(prompts.get(item.pair_id) for item in items).values(), default=0)
    if kinds[Kind.MAIN] - kinds[Kind.REPEAT] > 6 * commonest and any(
        Kind.MAIN in (a.kind, b.kind) and prompts.get(a.pair_id) == prompts.get(b.pair_id)
        for a, b in pairwise(items)
    ):
        yield "shows a prompt twice in a row"
