"""Model judges in a report. The judges here are formulas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import InputError, analyze
from analysis.tables.bundle import read_bundle, write_bundle
from tests.support.printing import compile_tables
from tests.support.simulated_models import simulate_preferences
from tests.support.simulated_ratings import simulated_bundle

BUNDLE = simulated_bundle()
SCALES = ["overall", "meaning", "form"]
MAIN = BUNDLE.ratings.query("kind == 'main' and counted")


def judge(name, answers):
    """Both orders of each pair of `answers`."""
    rows = pd.concat(answers.assign(swapped=swapped) for swapped in (False, True)).reset_index()
    kinds = rows["pair_id"].map(BUNDLE.pairs.set_index("pair_id")["kind"])
    return rows.assign(annotator=name, prompt_id="", kind=kinds, model_made=True)


MEANS = BUNDLE.ratings.query("kind != 'repeat' and counted").groupby("pair_id")[SCALES].mean()
FAITHFUL = judge("faithful", MEANS.round())
FLAT = judge("flat <b> & $", MEANS * 0 + 1)
JUDGES = pd.concat([FAITHFUL, FLAT], ignore_index=True)


def test_a_judge_is_a_metric_of_each_scale_and_no_annotator(tmp_path):
    plain, results = analyze(BUNDLE), analyze(BUNDLE, judges=JUDGES, out=tmp_path)
    for table in ("agreement", "reliability", "annotator_checks", "pair_means", "metric_correlations"):
        pd.testing.assert_frame_equal(getattr(plain, table), getattr(results, table))
    means = MAIN.groupby("pair_id")[SCALES].mean().round(10)
    tests = results.judge_tests.set_index(["judge", "scale"])
    for scale in SCALES:
        answers, ranked = MEANS[scale].round()[means.index], results.ranked(scale)
        assert ranked.loc["judge@faithful", "estimate"] == pytest.approx(
            stats.spearmanr(answers, means[scale])[0]
        )
        assert ranked["estimate"].drop("judge@faithful").to_dict() == pytest.approx(
            plain.ranked(scale)["estimate"].to_dict()
        )
        assert tests.loc[("flat <b> & $", scale), "bias"] == pytest.approx(1 - means[scale].mean())
    assert tests.loc["faithful", "catch_passed"].tolist() == [1, 1, 1]
    assert tests.loc["flat <b> & $", "catch_passed"].tolist() == [0, 0, 0]
    assert set(tests.loc["flat <b> & $", "verdict"]) == {"worse"}
    assert "nearly always gave one answer" in " ".join(results.findings)
    page = (tmp_path / "report.html").read_text()
    assert "model-made" in page and "flat <b>" not in page
    assert "model-made" in (tmp_path / "methods.md").read_text()
    compile_tables([path.read_text() for path in tmp_path.glob("tables/judge_*.tex")], tmp_path)


def test_a_judge_that_copies_the_people_has_their_halo():
    results = analyze(BUNDLE, judges=judge("mean", MEANS))
    assert results.judge_tests["halo"].tolist() == pytest.approx(results.halo["difference"].tolist())


def test_a_bundle_keeps_its_judges_and_a_later_export_drops_them(tmp_path):
    write_bundle(replace(BUNDLE, judges=JUDGES), tmp_path)
    pd.testing.assert_frame_equal(analyze(tmp_path).judge_tests, analyze(BUNDLE, judges=JUDGES).judge_tests)
    again = analyze(tmp_path, judges=FLAT.assign(annotator="faithful")).judge_tests
    assert again["modal_share"].tolist() == [1] * 6
    write_bundle(BUNDLE, tmp_path)
    assert read_bundle(tmp_path).judges.empty


def test_a_judge_that_always_picks_the_left_side_is_shown_up():
    rows = simulate_preferences(0, np.array([-1.5, 0, 1.5]), prompts=30, per_prompt=2)
    people = rows.assign(better=rows["rating"].map({1: "a", 0: "tie", -1: "b"}))
    people = people[["annotator", "pair_id", "prompt_id", "model_a", "model_b", "better"]]
    pairs = people[["pair_id"]].drop_duplicates()
    left = pd.concat([pairs.assign(swapped=False, better="a"), pairs.assign(swapped=True, better="b")])
    results = analyze(people, judges=left.assign(annotator="left"))
    assert results.judge_tests[["bias", "order_consistency"]].to_numpy().tolist() == [[1, 0]]
    assert "Swapping the sides changed most" in " ".join(results.findings)


@pytest.mark.parametrize(
    ("judges", "options", "message"),
    [
        (FAITHFUL.assign(pair_id="x" + FAITHFUL["pair_id"]), {}, "no pair here matches"),
        (FAITHFUL.assign(form=80), {}, "outside 1 to"),
        (FAITHFUL.assign(annotator=MAIN["annotator"].iloc[0]), {}, "both a judge and an annotator"),
        (FAITHFUL.assign(annotator=FAITHFUL["swapped"].map({False: "gpt", True: "GPT"})), {}, "one spelling"),
        (FAITHFUL, {"epsilon": 10}, "epsilon must be"),
    ],
)
def test_bad_judges_are_refused(judges, options, message):
    with pytest.raises(InputError, match=message):
        analyze(BUNDLE, judges=judges, **options)
