from dataclasses import replace
from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import InputError, analyze
from analysis.tables.bundle import write_bundle
from tests.support.simulated_ratings import SCALES, simulate, simulated_bundle

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:pingouin")
BUNDLE = simulated_bundle()
MAIN = BUNDLE.ratings.query("counted and kind == 'main'")


@pytest.fixture(scope="module")
def results():
    return analyze(BUNDLE)


def test_only_counted_first_showings_are_correlated(results):
    expected = stats.spearmanr(MAIN.groupby("pair_id")["meaning"].mean(), BUNDLE.scores["strong"])
    cell = results.ranked("meaning").loc["strong"]
    assert (cell["n"], cell["estimate"], cell["p_classic"]) == pytest.approx((60, *expected))
    pd.testing.assert_frame_equal(
        results.agreement, analyze(MAIN, scale_range=(1, 5)).agreement, check_exact=True
    )


def test_a_folder_and_any_order_of_rows_give_the_same_numbers(results, tmp_path):
    write_bundle(replace(BUNDLE, ratings=BUNDLE.ratings[::-1], scores=BUNDLE.scores[::-1]), tmp_path)
    for name, table in analyze(tmp_path).tables.items():
        pd.testing.assert_frame_equal(table, results.tables[name], check_exact=True)
    assert set(results.omitted) == {
        "contrasts",
        "corrected_correlations",
        "parts",
        "judge_tests",
        "kappas",
        "models",
        "head_to_head",
        "model_correlations",
        "traits",
        "reasons",
    }


def test_annotators_are_checked_whether_counted_or_not(results):
    people = results.annotator_checks.set_index("annotator")
    assert people["flags"][people["flags"] != ""].to_dict() == {
        "a0": "attention",
        "careless": "attention straight_line disagrees",
    }
    assert people["counted"].sum() == 6
    assert people["leniency"]["a0"] < 0 < people["leniency"]["a5"]


def test_someone_who_withdrew_is_counted_without_their_ratings(tmp_path):
    ratings, trials = (table[table["annotator"] != "careless"] for table in (BUNDLE.ratings, BUNDLE.trials))
    annotators = BUNDLE.annotators.copy()
    annotators.loc[6, ["state", "decision", "reason"]] = "withdrawn", "", ""
    bundle = replace(
        BUNDLE, ratings=ratings, trials=trials, annotators=annotators, decisions=BUNDLE.decisions[:0]
    )

    found = analyze(bundle, scales="form", out=tmp_path)

    assert "Of 6 counted annotators" in found.findings[-1]
    assert "The ratings of 1 other are not counted." in found.findings[-1]
    assert "- Not counted: 1\n  - careless: withdrew" in (tmp_path / "methods.md").read_text()


def test_a_ratings_file_with_kinds_gets_the_same_checks(results):
    assert analyze(BUNDLE.ratings).annotator_checks["flags"].equals(results.annotator_checks["flags"])


def test_sensitivity_leaves_out_flagged_raters(results):
    means = MAIN.query("annotator != 'a0'").groupby("pair_id")["form"].mean()
    cell = results.sensitivity.set_index(["variant", "scale", "metric"]).sort_index()
    expected = stats.spearmanr(means, BUNDLE.scores["layout"]).statistic
    assert cell["estimate"]["without flagged raters", "form", "layout"] == pytest.approx(expected)


def test_halo_pairs_are_compared_with_the_lowest_stratum(results):
    lowest = BUNDLE.scores.nsmallest(15, "strong")["pair_id"]
    baseline = MAIN[MAIN["pair_id"].isin(lowest)][SCALES].mean()
    assert results.halo["difference"].tolist() == pytest.approx([2, 2, 4] - baseline.to_numpy())


def test_disagreements_lead_with_the_widest_gap(results):
    gap = MAIN.groupby("pair_id")["form"].mean().rank() - BUNDLE.scores.set_index("pair_id")["layout"].rank()
    assert results.disagreements.query("scale == 'form'")["pair_id"].iloc[0] == gap.abs().idxmax()


def test_standardize_uses_each_raters_population_sd():
    z = MAIN.groupby("annotator")["form"].transform(stats.zscore).groupby(MAIN["pair_id"]).mean()
    found = analyze(MAIN, scales="form", standardize=True).pair_means
    assert found["mean"].tolist() == pytest.approx(z.tolist())


def test_own_scores_add_to_a_bundles_and_say_what_was_lost():
    own = pd.DataFrame({"pair_id": [*BUNDLE.scores["pair_id"][:50], "stray"], "mine": range(51)})
    found = analyze(BUNDLE, own, scales="form")
    assert found.ranked("form")["n"].to_dict() == {
        "strong": 60,
        "layout": 60,
        "noise0": 60,
        "weak": 60,
        "mine": 50,
    }
    account, stray = found.notes
    assert "mine: 50 scores added, 0 changed, 0 kept. No score for 10 main pairs" in account
    assert "ids that the study lacks: stray" in stray


def test_a_metric_that_could_not_run_keeps_its_reason():
    bundle = simulated_bundle(metrics={"weak": {"signature": "", "note": "Install the model."}})
    found = analyze(replace(bundle, scores=bundle.scores.assign(weak=np.nan)), scales="form").correlations
    assert set(found.query("metric == 'weak'")["note"]) == {"Install the model."}


def test_a_few_prompts_are_not_resampled():
    ratings, scores = simulate(per_prompt=45)
    found = analyze(ratings, scores, scales="form")
    assert "for these prompts only" in found.notes[0]
    assert found.correlations.equals(
        analyze(ratings.drop(columns="prompt_id"), scores, scales="form").correlations
    )


@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [
        (MAIN, {"metrics": pd.DataFrame({"pair_id": ["0"], "m": [1]})}, "row 1: no pair here matches"),
        (MAIN, {"scale_range": (1, 4)}, r"rows \d+.*overall is outside 1 to 4"),
        (MAIN, {"scale_range": (5, 1)}, "lowest point first"),
        (MAIN, {"bootstrap": 5}, "--bootstrap takes"),
        (MAIN, {"texts": BUNDLE.pairs.assign(pair_id="")}, "no row is a rated pair"),
        (MAIN.drop(columns="annotator"), {"standardize": True}, "--annotator"),
        (MAIN.assign(counted=False), {}, "no counted ratings"),
        (replace(BUNDLE, ratings=BUNDLE.ratings[:0]), {}, "Nobody has rated"),
    ],
)
def test_bad_input_writes_nothing(ratings, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        analyze(ratings, out=tmp_path / "report", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(10))
def test_every_empty_cell_of_a_thin_study_has_a_reason(seed):
    pick = Random(seed).choice
    pairs, kept, top, anonymous = pick([1, 2, 5, 14]), pick([0.3, 0.7, 1]), pick([1, 2, 5]), pick([0, 1])
    ratings, scores = simulate(seed, pairs=pairs, annotators=4 + seed % 20)
    blank = np.random.default_rng(seed).random((len(ratings), 3)) > kept
    blank[0, 0] = False
    ratings[SCALES] = ratings[SCALES].clip(upper=top).mask(blank)

    found = analyze(ratings.drop(columns=["annotator"] * anonymous), scores)

    for table in (found.agreement, found.correlations):
        assert (table["ci_low"].notna() | (table["note"] != "")).all()
        assert table["estimate"].dropna().between(-1e6, 1 + 1e-9).all()
    assert all(len(table) or name in found.omitted for name, table in found.tables.items())
    assert "–" not in " ".join(found.findings)
