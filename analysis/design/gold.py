"""Putting the researcher's gold items among the pairs of each seat."""

from collections.abc import Sequence
from random import Random

from analysis.config.settings import DesignSettings
from analysis.design.items import PlannedItem
from analysis.kinds import Kind


def with_gold(
    seats: list[list[PlannedItem]], gold_ids: Sequence[str], settings: DesignSettings
) -> list[list[PlannedItem]]:
    """Everyone gets each item once, in a stretch of the list of its own. The sides alternate over seats."""
    rng, filled = Random(f"gold {settings.seed}"), []
    for seat, planned in enumerate(seats):
        items, gaps = list(planned), len(planned) - 1
        for stretch, number in enumerate(rng.sample(range(len(gold_ids)), len(gold_ids))):
            pairs_before = 1 + int(gaps * (stretch + rng.random()) / len(gold_ids))
            swapped = settings.swap_sides and (seat + number) % 2 == 1
            items.insert(pairs_before + stretch, PlannedItem(gold_ids[number], Kind.GOLD, swapped))
        filled.append(items)
    return filled
