from collections import Counter
from itertools import combinations, pairwise

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.config.settings import DesignSettings
from analysis.design.items import PlannedItem
from analysis.design.seating import seat_pairs
from analysis.design.verify import verify
from analysis.errors import InputError


def table(main=90, halo=3, catch=2, prompts=24):
    kinds = ["main"] * main + ["halo"] * halo + ["catch"] * catch + ["spare", "spare_halo"]
    return pd.DataFrame(
        {"pair_id": f"p{row}", "kind": kind, "prompt_id": f"q{row % prompts}" if prompts else ""}
        for row, kind in enumerate(kinds)
    )


def gaps(items):
    ids = [item.pair_id for item in items]
    return [place - ids.index(item.pair_id) - 1 for place, item in enumerate(items) if item.kind == "repeat"]


@pytest.mark.parametrize("seed", range(25))
def test_the_default_design_is_the_papers(seed):
    pairs = table()
    seating = seat_pairs(pairs, DesignSettings(seed=seed))
    assert seating.notes == []
    assert Counter(map(len, seating.seats)) == {42: 6, 41: 2}
    kinds = Counter(item.kind for items in seating.seats for item in items)
    assert kinds == {"main": 270, "halo": 24, "repeat": 24, "catch": 16}
    own = [{item.pair_id for item in items if item.kind == "main"} for items in seating.seats]
    assert all(8 <= len(a & b) <= 12 for a, b in combinations(own, 2))
    prompt = dict(zip(pairs["pair_id"], pairs["prompt_id"], strict=True))
    for items in seating.seats:
        assert min(gaps(items)) >= 12
        assert all(prompt[a.pair_id] != prompt[b.pair_id] for a, b in pairwise(items))
        assert all("main" in (a.kind, b.kind) for a, b in pairwise(items))
        for third in (items[:14], items[14:28], items[28:]):
            assert any(item.kind != "main" for item in third)


@st.composite
def feasible_designs(draw):
    annotators = draw(st.integers(1, 14))
    raters = draw(st.integers(1, annotators))
    main = draw(st.integers(-(-annotators // raters), 70))
    halo, catch, load = draw(st.integers(0, 6)), draw(st.integers(0, 4)), main * raters // annotators
    repeats = draw(st.integers(0, min(load - 1, 12)))
    design = DesignSettings(
        annotators=annotators,
        raters_per_pair=raters,
        repeats=repeats,
        repeat_gap=draw(st.integers(0, max(load + halo + catch - 2, 0))),
        seed=draw(st.integers(0, 2**63 - 1)),
    )
    return table(main, halo, catch, prompts=draw(st.integers(0, 80))), design


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(feasible_designs())
def test_any_feasible_design_holds_the_invariants(design):
    pairs, design = design
    seats = seat_pairs(pairs, design).seats
    assert verify(pairs, seats, design) == []
    raters = Counter(item.pair_id for items in seats for item in set(items) if item.kind == "main")
    assert raters == dict.fromkeys(pairs.loc[pairs["kind"] == "main", "pair_id"], design.raters_per_pair)


def test_the_seed_decides():
    one, same, other = (seat_pairs(table(), DesignSettings(seed=seed)) for seed in (1, 1, 2))
    assert one == same != other


def test_a_short_seat_takes_the_widest_gap_and_says_so():
    seating = seat_pairs(table(main=16, prompts=0), DesignSettings())
    # Of 14 items, originals take places 1 to 3 and repeats 11 to 13.
    assert {gap for items in seating.seats for gap in gaps(items)} == {9}
    assert seating.notes == [
        "repeat_gap is 9 rather than 12: a seat of 14 items has no room for a wider gap."
    ]


def test_a_gap_that_the_researcher_set_is_never_narrowed():
    with pytest.raises(InputError, match=r"design.repeat_gap is 12.*at most 9"):
        seat_pairs(table(main=16), DesignSettings(repeat_gap=12))


def test_a_few_prompts_are_kept_apart_and_a_single_one_is_reported():
    assert seat_pairs(table(prompts=4), DesignSettings()).notes == []
    assert (
        "In 8 seats a prompt comes twice in a row" in seat_pairs(table(prompts=1), DesignSettings()).notes[0]
    )


def place_of(items, kind):
    return next(place for place, item in enumerate(items) if item.kind == kind)


def flip(items, kind):
    item = items[place := place_of(items, kind)]
    items[place] = item._replace(swapped=not item.swapped)


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda items: items.pop(), "has 2 raters, not 3"),
        (lambda items: items.extend(items[-1:] * 3), "differ in length"),
        (lambda items: items.append(items[0]), "holds a pair twice"),
        (lambda items: items.append(PlannedItem("p95", "main", False)), "not a pair of that kind"),
        (lambda items: items.pop(place_of(items, "catch")), "lacks a halo or catch pair"),
        (lambda items: items.pop(place_of(items, "repeat")), "does not repeat 3"),
        (lambda items: items.append(PlannedItem("p90", "repeat", False)), "not one of its main pairs"),
        (lambda items: items.insert(1, items.pop(place_of(items, "repeat"))), "fewer than 12 items"),
        (lambda items: items.append(items.pop(place_of(items, "halo"))), "end with a main pair"),
        (lambda items: flip(items, "repeat"), "without reversing"),
        (lambda items: flip(items, "halo"), "equally often each way round"),
        (lambda items: items.extend([items[0]] * 3), "half of its pairs swapped"),
    ],
)
def test_verify_finds_a_broken_rule(damage, fault):
    seats = seat_pairs(table(), DesignSettings()).seats
    damage(seats[0])
    assert fault in " ".join(verify(table(), seats, DesignSettings()))


def test_verify_finds_a_missing_seat_and_a_prompt_twice_in_a_row():
    pairs = table(prompts=0)
    seats = seat_pairs(pairs, DesignSettings()).seats
    assert "There are 7 seats for 8 annotators." in verify(pairs, seats[1:], DesignSettings())
    pairs.loc[pairs["pair_id"].isin([item.pair_id for item in seats[0][:2]]), "prompt_id"] = "q"
    assert "Seat 1 shows a prompt twice in a row." in verify(pairs, seats, DesignSettings())
