"""From the pairs of a study to an ordered list of items for each seat."""

from dataclasses import dataclass
from itertools import pairwise
from random import Random

import numpy as np
import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.allocation import allocate, counterbalance
from analysis.design.items import PlannedItem, prompt_numbers, rater_counts
from analysis.design.ordering import order_seat
from analysis.design.pairs.matchups import numbered_models
from analysis.design.sizes import seated_settings
from analysis.design.verify import verify
from analysis.errors import plural
from analysis.kinds import PAIRS_IN_USE, Kind, StudyKind


@dataclass(frozen=True)
class Seating:
    seats: list[list[PlannedItem]]
    notes: list[str]


def seat_pairs(
    pairs: pd.DataFrame, settings: DesignSettings, study_kind: StudyKind = StudyKind.SIMILARITY
) -> Seating:
    """Deal out, order and verify. `pairs` needs `pair_id`, `kind` and `prompt_id`; spares are ignored.

    Preference and single-response studies are also balanced by `model_a` and `model_b`. A column
    `raters` gives each main pair its own number of seats.
    """
    notes: list[str] = []
    settings = seated_settings(pairs, settings, notes)
    rng, shuffler = np.random.default_rng(settings.seed), Random(settings.seed)
    pairs = pairs[pairs["kind"].isin(PAIRS_IN_USE)]
    ids, kinds, prompts = pairs["pair_id"].tolist(), pairs["kind"].tolist(), prompt_numbers(pairs)
    mains, halos, catches = (np.flatnonzero(pairs["kind"] == kind).tolist() for kind in PAIRS_IN_USE)

    # Pairs dealt one after another go to different seats, so sorting spreads a prompt's pairs over seats.
    shuffler.shuffle(mains)
    mains.sort(key=prompts.__getitem__)
    models = [] if study_kind == StudyKind.SIMILARITY else numbered_models(pairs)[0].tolist()
    if single := study_kind == StudyKind.SINGLE:
        mains.sort(key=models.__getitem__)
    # Shared pairs are dealt first, so that every seat gets as many of them.
    raters = rater_counts(pairs, settings)
    mains.sort(key=lambda pair: -raters[pair])
    rated_models = [models[pair][0] for pair in mains] if single else []
    dealt = [
        [mains[number] for number in seat]
        for seat in allocate([raters[pair] for pair in mains], settings.annotators, rng, rated_models)
    ]
    swapped = counterbalance([own + halos for own in dealt], rng, models) if settings.swap_sides else {}

    seats, crowded = [], 0
    for seat, own in enumerate(dealt):
        order = order_seat(own, halos + catches, settings.repeats, settings.repeat_gap, prompts, shuffler)
        crowded += any(prompts[a] == prompts[b] for a, b in pairwise(order))
        items, seen = [], set()
        for pair in order:
            again, side = pair in seen, swapped.get((seat, pair), False)
            side ^= again and settings.swap_sides
            items.append(PlannedItem(ids[pair], Kind.REPEAT if again else kinds[pair], side))
            seen.add(pair)
        seats.append(items)
    if crowded:
        notes.append(
            f"In {plural(crowded, 'seat')} a prompt comes twice in a row: no order was found to avoid it."
        )
    if faults := verify(pairs, seats, settings):
        raise RuntimeError(f"The seating breaks its own rules, which is a bug in pairjury. {faults[0]}")
    return Seating(seats, notes)
