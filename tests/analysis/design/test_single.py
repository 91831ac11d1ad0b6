import numpy as np
import pandas as pd
import pytest

from analysis.config.files import parse_config
from analysis.design.sampling import draw_sample
from analysis.design.seating import seat_pairs
from analysis.errors import InputError
from analysis.tables.texts import read_texts
from tests.support.responses import numbered_responses


def draw(table, **design):
    config = parse_config({"design": {"show": "single", **design}})
    sample = draw_sample(read_texts([table]), config.design, None, config.kind)
    return sample, sample.pairs.query("kind == 'main'")


@pytest.mark.parametrize(
    ("models", "design", "prompts"),
    [(1, {}, 90), (4, {}, 23), (12, {}, 8), (100, {"raters_per_pair": 1}, 2), (5, {"annotators": 7}, 18)],
)
def test_all_models_have_the_same_prompts_and_are_spread_over_the_seats(models, design, prompts):
    sample, mains = draw(numbered_responses(max(1, 120 // models) + 2, models, samples=2), **design)
    assert pd.crosstab(mains["prompt"], mains["model_a"]).to_numpy().tolist() == [[1] * models] * prompts
    assert (sample.pairs[["model_b", "response_b"]] == "").all(axis=None)

    seats = seat_pairs(sample.pairs, sample.settings, "single").seats
    items = pd.DataFrame([item._asdict() | {"seat": seat} for seat, own in enumerate(seats) for item in own])
    assert set(items["kind"]) == {"main", "repeat"} and not items["swapped"].any()
    rated = items.merge(mains, on=["pair_id", "kind"])
    assert np.ptp(pd.crosstab(rated["model_a"], rated["seat"]).to_numpy(), axis=1).max() <= 1


def test_prompts_that_a_model_lacks_are_used_only_to_meet_a_set_size():
    table = numbered_responses(30, 3).query("model != 'm2' or prompt.str.len() == 3")
    sample, mains = draw(table)
    assert mains["model_a"].value_counts().tolist() == [20] * 3
    assert "only 60 responses to prompts that every model answered" in sample.notes[0]
    assert "some have no response of m2" in draw(table, main_pairs=70)[0].notes[0]
    assert "a multiple of 3" in draw(table, main_pairs=50)[0].notes[0]


def test_one_response_for_each_prompt_is_enough():
    table = numbered_responses(200, 1).assign(model=["m0"] * 130 + ["m1"] * 35 + ["m2"] * 35)
    assert draw(table)[1]["model_a"].value_counts().tolist() == [30] * 3


def test_a_source_in_one_models_rows_is_shown_for_all():
    table = numbered_responses(45, 2).eval("prompt_id = prompt").assign(prompt="")
    _, mains = draw(
        table.assign(
            source=("A text, which is about " + table["prompt_id"]).where(table["model"] == "m0", "")
        )
    )
    assert (mains["source"] == "A text, which is about " + mains["prompt_id"]).all()


def test_a_pairs_file_is_refused():
    with pytest.raises(InputError, match=r"the file holds pairs. Give a file with one response in each row"):
        draw(pd.DataFrame({"response_a": ["One."], "response_b": ["Two."]}))
