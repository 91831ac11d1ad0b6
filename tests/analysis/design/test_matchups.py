from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from analysis.config.settings import DesignSettings
from analysis.design.pairs.selection import replacements
from analysis.design.sampling import draw_sample
from analysis.design.seating import seat_pairs
from analysis.errors import InputError
from analysis.kinds import StudyKind
from analysis.tables.texts import read_texts
from tests.support.responses import numbered_responses


def draw(table, **design):
    settings = DesignSettings(halo_pairs=0, **design)
    sample = draw_sample(read_texts([table]), settings, None, StudyKind.PREFERENCE)
    return sample, sample.pairs.query("kind == 'main'")


def meetings(mains):
    return Counter(map(frozenset, zip(mains["model_a"], mains["model_b"], strict=True)))


def reachable(mains):
    found = {mains["model_a"].iloc[0]}
    while more := {model for both in meetings(mains) if both & found for model in both} - found:
        found |= more
    return found


def given_pairs(prompts=12, models=4):
    rows = [
        (f"p{prompt}-{a}{b}", f"Q{prompt}", f"m{a}", f"m{b}", f"text {prompt} {a}", f"text {prompt} {b}")
        for prompt in range(prompts)
        for a, b in combinations(range(models), 2)
    ]
    return pd.DataFrame(rows, columns=["pair_id", "prompt", "model_a", "model_b", "response_a", "response_b"])


@pytest.mark.parametrize(("models", "pairs"), [(2, 25), (3, 40), (5, 90), (12, 90), (40, 39), (40, 130)])
def test_models_meet_evenly_and_are_connected_and_their_sides_are_balanced(models, pairs):
    sample, mains = draw(numbered_responses(30, models), main_pairs=pairs)
    met = meetings(mains)
    assert np.ptp([met[frozenset((f"m{a}", f"m{b}"))] for a, b in combinations(range(models), 2)]) <= 1
    assert len(reachable(mains)) == models
    as_a, as_b = (mains[side].value_counts() for side in ("model_a", "model_b"))
    assert np.ptp(as_a.add(as_b, fill_value=0)) <= 2 and as_a.sub(as_b, fill_value=0).abs().max() <= 1
    assert np.ptp(mains["prompt_id"].value_counts()) <= 2
    for side in "ab":
        assert (mains[f"response_{side}"] == mains["prompt"] + " by " + mains[f"model_{side}"] + ", 0").all()

    sides, lead = mains.set_index("pair_id")[["model_a", "model_b"]], Counter()
    for items in seat_pairs(sample.pairs, sample.settings, StudyKind.PREFERENCE).seats:
        for item in (item for item in items if item.kind == "main"):
            left, right = sides.loc[item.pair_id][:: -1 if item.swapped else 1]
            lead.update({left: 1, right: -1})
    assert max(map(abs, lead.values())) <= 4


def test_the_default_size_grows_to_connect_many_models_and_a_set_one_is_refused():
    table = numbered_responses(3, 100)
    sample, mains = draw(table)
    assert len(mains) == sample.settings.main_pairs == 200 and len(reachable(mains)) == 100
    with pytest.raises(InputError, match=r"too few to compare 100 models. Set it to at least 99"):
        draw(table, main_pairs=90)


def test_models_that_lack_prompts_meet_where_they_can():
    table = numbered_responses(40, 5)
    early = table["prompt"].str[1:].astype(int) < 20
    table = table[table["model"].map({"m0": "early", "m1": "late"}) != np.where(early, "late", "early")]
    table.loc[table["model"] == "m4", "prompt"] += " alone"
    sample, mains = draw(table, main_pairs=50)
    assert meetings(mains) == {frozenset((f"m{a}", f"m{b}")): 10 for a, b in ("02", "03", "12", "13", "23")}
    assert "No main pair has a response of m4" in sample.notes[0]


def test_groups_that_never_meet_are_noted():
    table = numbered_responses(30, 4)
    table.loc[table["model"] > "m1", "prompt"] += " again"
    assert "2 groups that never meet" in draw(table, main_pairs=40)[0].notes[0]


def test_every_pair_of_samples_is_used_once_and_identical_texts_never():
    table = numbered_responses(5, 2, samples=4).query("model == 'm0' or response.str.get(-1) < '2'")
    table.loc[table["prompt"] == "Q0", "response"] = "The same."
    sample, mains = draw(table)
    assert len({frozenset(both) for both in mains[["response_a", "response_b"]].to_numpy()}) == 4 * 4 * 2
    assert len(mains) == 32 and "Passed over 8 pairs" in sample.notes[0]


@pytest.mark.parametrize(
    "table", [numbered_responses(40, 1, samples=3), given_pairs(20).drop(columns=["model_a", "model_b"])]
)
def test_without_two_models_there_are_pairs_but_no_ranking(table):
    sample, mains = draw(table)
    assert len(mains) == 90 and sample.notes[-1:] == [
        "The texts name fewer than two models, so the report will rank none."
    ]


def test_given_pairs_are_drawn_evenly_and_keep_their_ids_and_sides():
    table = given_pairs(30).query("model_b == 'm3' or prompt.str.len() == 2")
    _, mains = draw(table, main_pairs=36)
    assert set(meetings(mains).values()) == {6}
    assert len(mains.merge(table)) == 36


def test_a_file_with_kinds_is_used_as_it_stands_but_has_no_halo_pairs():
    table = given_pairs().assign(kind="main")
    assert draw(table)[1]["pair_id"].tolist() == table["pair_id"].tolist()
    table.loc[0, "kind"] = "halo"
    with pytest.raises(InputError, match="p0-01: only a similarity study has halo pairs"):
        draw(table)


def test_every_main_pair_has_a_spare_of_the_same_models():
    sample, mains = draw(numbered_responses(30, 12), main_pairs=50)
    pairs = sample.pairs.set_index("pair_id")[["model_a", "model_b"]]
    for name in mains["pair_id"]:
        spare = replacements(sample.pairs, name, StudyKind.PREFERENCE)[name]
        assert spare != name and pairs.loc[spare].tolist() == pairs.loc[name].tolist()


def test_without_swap_sides_nothing_is_swapped_not_even_a_repeat():
    sample, _ = draw(numbered_responses(30, 4), swap_sides=False)
    items = [item for seat in seat_pairs(sample.pairs, sample.settings).seats for item in seat]
    assert sum(item.kind == "repeat" for item in items) == 24 and not any(item.swapped for item in items)
