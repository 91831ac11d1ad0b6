from itertools import combinations
from zlib import crc32

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.config.settings import DesignSettings
from analysis.design.pairs.candidates import draw_from_responses
from analysis.design.pairs.selection import FORM_FEATURES
from analysis.design.sampling import draw_sample
from analysis.design.seating import seat_pairs
from analysis.design.verify import verify
from analysis.errors import InputError
from analysis.tables.texts import Texts, read_texts

# Four for every three main pairs, and one for each halo pair.
SCREENED = 123


def trait(text, name):
    """A fixed number from 0 to 1, so that a test can work out any pair's scores again."""
    return crc32(str(crc32(f"{name}{text}".encode())).encode()) / 2**32


def score(pairs, names):
    def compare(a, b, name):
        if name in FORM_FEATURES:
            share = 0.01 if name == "header_use" else 0.2
            return float((trait(a, name) < share) == (trait(b, name) < share))
        return -abs(trait(a, name) - trait(b, name))

    sides = list(zip(pairs["response_a"], pairs["response_b"], strict=True))
    return pairs[["pair_id"]].assign(**{name: [compare(a, b, name) for a, b in sides] for name in names})


def never(pairs, names):
    raise AssertionError("nothing should be scored")


def responses(prompts, each):
    rows = [
        (
            f"q{prompt}",
            f"Question {prompt}",
            f"m{model}",
            f"Answer {prompt}.{model}" + " la" * ((7 * prompt + 13 * model) % 50),
        )
        for prompt in range(prompts)
        for model in range(each)
    ]
    return Texts("responses", pd.DataFrame(rows, columns=["prompt_id", "prompt", "model", "response"]))


def given_pairs(count, **columns):
    sides = {f"response_{side}": [f"{side} {row}" for row in range(count)] for side in "ab"}
    return read_texts([pd.DataFrame(sides | columns)])


def of_kind(sample, *kinds):
    return sample.pairs[sample.pairs["kind"].isin(kinds)]


@pytest.fixture(scope="module")
def default():
    return sample_and_scores(responses(100, 10), DesignSettings())


def sample_and_scores(texts, design, score=score):
    """The sample, and every score that was asked for, in the order in which the stratifier read the pairs."""
    answers = []
    sample = draw_sample(texts, design, lambda *asked: answers.append(score(*asked)) or answers[-1])
    stratifier = pd.concat(answer for answer in answers if design.stratify_by in answer)
    others = answers[0].drop(columns=stratifier.columns.drop("pair_id"), errors="ignore")
    return sample, stratifier.merge(others, how="left", on="pair_id")


def test_a_model_reads_a_third_of_the_pool_at_most_and_no_pair_twice(default):
    assert 120 < len(default[1]) <= 500 / 3 and default[1]["pair_id"].is_unique


def test_a_metric_without_a_model_reads_the_whole_pool():
    assert len(sample_and_scores(responses(100, 10), DesignSettings(stratify_by="rouge_l"))[1]) == 500


def test_the_whole_pool_is_read_when_many_candidates_have_no_score():
    def patchy(pairs, names):
        scores = score(pairs, names)
        if "embedding" in names:
            scores.loc[pairs["response_a"].map(lambda text: trait(text, "gap") < 0.5), "embedding"] = np.nan
        return scores

    sample, pool = sample_and_scores(responses(100, 10), DesignSettings(), patchy)
    assert len(pool) == 500 and pool["pair_id"].is_unique
    assert sorted(of_kind(sample, "main")["stratum"].value_counts()) == [22, 22, 23, 23]


@pytest.mark.parametrize(
    "design", [{"trim": 0.2}, {"halo_pairs": 12}, {"main_pairs": 300}, {"halo_pairs": 0}]
)
def test_a_screened_pool_meets_the_design(design):
    design = DesignSettings(**design)
    sample = draw_sample(responses(100, 10), design, score)
    main, halo = of_kind(sample, "main"), of_kind(sample, "halo")
    assert (len(main), len(halo), sample.notes) == (design.main_pairs, design.halo_pairs, [])
    second = score(main[main["stratum"] == 2], ["embedding"])["embedding"]
    assert (score(halo, ["embedding"])["embedding"] < second.min()).all()


def test_main_pairs_come_evenly_from_the_quartiles_of_the_scored_pairs(default):
    sample, pool = default[0], default[1].head(SCREENED)  # The others were read in the search for halo pairs.
    assert sample.notes == []
    counts = sample.pairs["kind"].value_counts().to_dict()
    assert counts == {"main": 90, "halo": 3, "catch": 2, "spare": 20, "spare_halo": 3}
    main = of_kind(sample, "main")
    starts = [part[0] for part in np.array_split(np.sort(pool["embedding"]), 4)]
    quartile = np.digitize(score(main, ["embedding"])["embedding"], starts)
    assert main["stratum"].tolist() == quartile.tolist()
    assert sorted(main["stratum"].value_counts()) == [22, 22, 23, 23]


def test_main_pairs_are_spread_and_every_form_feature_varies(default):
    main = of_kind(default[0], "main")
    assert main["prompt_id"].nunique() >= 85
    assert pd.concat([main["response_a"], main["response_b"]]).is_unique
    assert pd.concat([main["model_a"], main["model_b"]]).value_counts().between(14, 22).all()
    assert score(main, FORM_FEATURES)[FORM_FEATURES].sum().between(5, 85).all()


def test_halo_pairs_are_unlike_in_meaning_and_closest_in_form(default):
    sample, pool = default
    halo = score(of_kind(sample, "halo"), list(pool.columns[1:]))
    pool = pool.head(SCREENED)
    assert (halo["embedding"] <= pool["embedding"].quantile(0.25)).all()
    assert halo[FORM_FEATURES].eq(1).all(axis=None)
    measures = pool.columns[pool.columns.str.contains("length|density")]
    assert halo[measures].mean(axis=None) > pool[measures].mean(axis=None) * 0.7


def test_catch_pairs_are_ordinary_responses_seen_nowhere_else(default):
    catch, shown = of_kind(default[0], "catch"), of_kind(default[0], "main", "halo")
    seen = pd.concat([shown["response_a"], shown["response_b"]])
    assert catch["response_a"].equals(catch["response_b"])
    assert catch["prompt_id"].is_unique and not catch["response_a"].isin(seen).any()
    assert catch["response_a"].str.len().between(*seen.str.len().quantile([0.4, 0.6])).all()


def test_the_seed_decides():
    one, same, other = (
        draw_sample(responses(24, 5), DesignSettings(seed=seed), score).pairs for seed in (1, 1, 2)
    )
    assert one.equals(same) and not one.equals(other)


def test_trim_drops_both_ends():
    texts = given_pairs(200)
    low, high = score(texts.frame, ["embedding"])["embedding"].quantile([0.2, 0.8])
    main = of_kind(draw_sample(texts, DesignSettings(trim=0.2), score), "main")
    assert score(main, ["embedding"])["embedding"].between(low, high).all()


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from("xyz"), st.integers(0, 9), st.sampled_from(["", " "])),
        min_size=1,
        max_size=40,
    )
)
def test_a_large_enough_pool_holds_every_pair_of_different_texts_once(rows):
    frame = pd.DataFrame(
        {"prompt_id": prompt, "prompt": "", "model": "", "response": f"{text}{space}"}
        for prompt, text, space in rows
    )
    pool = draw_from_responses(frame, 500, np.random.default_rng(0))
    drawn = [
        (row.prompt_id, *sorted(map(int, (row.response_a, row.response_b)))) for row in pool.itertuples()
    ]
    distinct = sorted({row[:2] for row in rows})
    assert sorted(drawn) == [(p, a, b) for (p, a), (q, b) in combinations(distinct, 2) if p == q]


def test_a_billion_possible_pairs_give_a_pool_that_uses_no_response_twice():
    pool = draw_from_responses(responses(1, 50_000).frame, 500, np.random.default_rng(0))
    assert pd.concat([pool["response_a"], pool["response_b"]]).nunique() == 1000


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    st.integers(1, 20), st.integers(4, 7), st.integers(3, 12), st.sampled_from([0, 0.05]), st.integers(0, 999)
)
def test_defaults_fit_any_small_corpus(prompts, each, annotators, trim, seed):
    sample = draw_sample(
        responses(prompts, each), DesignSettings(annotators=annotators, trim=trim, seed=seed), score
    )
    assert sample.pairs["pair_id"].is_unique
    assert not sample.pairs.duplicated(["response_a", "response_b"]).any()
    for name, default in DesignSettings(annotators=annotators, trim=trim, seed=seed):
        assert (getattr(sample.settings, name) != default) == any(
            note.startswith(f"{name} is") for note in sample.notes
        )
    assert len(of_kind(sample, "main")) == sample.settings.main_pairs
    assert verify(sample.pairs, seat_pairs(sample.pairs, sample.settings).seats, sample.settings) == []


def test_sixty_given_pairs_make_a_study_of_sixty_under_their_own_ids():
    texts = given_pairs(61, response_b=[*(f"b {row}" for row in range(60)), "a 60"])
    sample = draw_sample(texts, DesignSettings(), score)
    assert sorted(of_kind(sample, "main")["pair_id"]) == sorted(texts.frame["pair_id"][:60])
    assert len(set(of_kind(sample, "catch")["pair_id"]) - set(texts.frame["pair_id"])) == 2
    assert (sample.settings.main_pairs, sample.settings.halo_pairs) == (60, 0)
    assert f"same text on both sides: {texts.frame['pair_id'][60]}" in sample.notes[0]


def test_halo_pairs_that_were_asked_for_come_before_default_main_pairs():
    sample = draw_sample(given_pairs(60), DesignSettings(halo_pairs=2), score)
    assert (sample.settings.main_pairs, sample.settings.halo_pairs) == (58, 2)


def test_default_main_pairs_grow_for_a_crowd():
    sample = draw_sample(responses(20, 8), DesignSettings(annotators=40), score)
    assert len(of_kind(sample, "main")) == 450
    assert "main_pairs is 450 rather than 90" in sample.notes[0]


def test_a_file_with_kind_is_used_as_given():
    texts = given_pairs(50, kind=["Main"] * 47 + ["", "halo", "halo"])
    sample = draw_sample(texts, DesignSettings(), never)
    assert sample.pairs["kind"].tolist() == ["main"] * 48 + ["halo"] * 2 + ["catch"] * 2
    assert sample.pairs["response_a"].tolist()[:50] == texts.frame["response_a"].tolist()
    assert (sample.settings.main_pairs, sample.settings.halo_pairs, len(sample.notes)) == (48, 2, 2)
    again = draw_sample(read_texts([sample.pairs]), DesignSettings(), never)
    assert again.pairs["pair_id"].equals(sample.pairs["pair_id"])


@pytest.mark.parametrize(
    ("texts", "design", "message"),
    [
        (responses(24, 5), {"raters_per_pair": 9}, "raters_per_pair is 9, more than design.annotators"),
        (responses(24, 5), {"main_pairs": 241}, "design.main_pairs is 241.*at most 240"),
        (responses(24, 5), {"annotators": 2000}, "raters_per_pair to at least 9"),
        (responses(24, 5), {"annotators": 10_000, "raters_per_pair": 9000}, "the limit is 500,000"),
        (responses(24, 5), {"repeats": 33}, "design.repeats is 33.*at most 32"),
        (responses(1, 3), {"halo_pairs": 3}, "design.halo_pairs is 3"),
        (responses(2, 2), {}, "Too few pairs"),
        (responses(24, 1), {}, "no prompt has two different responses"),
        (given_pairs(9, kind="main"), {"main_pairs": 8}, "design.main_pairs is 8.*marks 9"),
        (given_pairs(9, kind="halo"), {}, "marks 0 main pairs"),
        (
            given_pairs(2, kind=["main", "catch"], pair_id=["x", "y"]),
            {},
            "y: a catch pair needs the same text",
        ),
    ],
)
def test_an_impossible_design_is_refused_before_any_scoring(texts, design, message):
    with pytest.raises(InputError, match=message):
        draw_sample(texts, DesignSettings(**design), never)


def without(name):
    def partial(pairs, names):
        scores = score(pairs, names).assign(**{name: np.nan})
        scores.attrs["notes"] = {name: "The model is missing; download it."}
        return scores

    return partial


def test_an_unavailable_stratifier_is_refused_with_its_reason():
    with pytest.raises(InputError, match=r"stratify_by is 'embedding'.*download it"):
        draw_sample(responses(24, 5), DesignSettings(), without("embedding"))


def test_an_unavailable_form_feature_is_reported():
    sample = draw_sample(responses(24, 5), DesignSettings(), without("opening_template"))
    assert sample.settings.halo_pairs == 3
    assert "without opening_template" in sample.notes[0]


def test_too_few_halo_candidates_for_a_set_number_is_an_error():
    with pytest.raises(InputError, match=r"design.halo_pairs is 59.*lowest quartile"):
        draw_sample(responses(24, 5), DesignSettings(halo_pairs=59), score)
