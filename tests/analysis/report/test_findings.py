from dataclasses import replace

import pandas as pd
import pytest

from analysis import analyze
from tests.support.simulated_ratings import simulate, simulated_bundle

RATINGS, SCORES = simulate(unrelated=6)


def findings(*inputs, **options):
    return "\n".join(analyze(*inputs, **options).findings)


def test_the_best_metric_is_named_with_those_it_cannot_be_told_from():
    scores = SCORES.assign(rival=SCORES["strong"] + 0.2 * SCORES["noise0"]).drop(columns="weak")
    text = findings(RATINGS, scores)
    assert "cannot tell it apart from rival." in text or "cannot tell it apart from strong." in text
    assert "Metrics for form: 1 of 9 metrics shows a clear link. The strongest here is layout" in text
    assert "Whether form adds anything is open" in text


def test_noise_is_not_a_finding():
    text = findings(RATINGS, SCORES.filter(regex="pair_id|noise"), scales="meaning")
    assert "None of the 6 metrics shows a clear link" in text


def test_a_distance_is_said_to_run_the_other_way():
    scores = SCORES[["pair_id"]].assign(distance=-SCORES["strong"])
    assert "distance runs against these ratings (ρ = −" in findings(RATINGS, scores, scales="meaning")


def test_a_larger_correlation_without_an_interval_is_not_hidden():
    means = RATINGS.groupby("pair_id")["form"].mean().to_numpy()
    text = findings(RATINGS, SCORES.assign(copy=pd.Series(means[:8])), scales="form")
    assert "The strongest with an interval is layout" in text
    assert "ρ = 1.00 for copy, has no interval" in text


def test_a_perfect_correlation_is_the_best_and_no_null_result():
    scores = SCORES.assign(copy=RATINGS.groupby("pair_id")["form"].mean().to_numpy())
    alone = findings(RATINGS, scores[["pair_id", "copy"]], scales="form")
    assert "copy tracks these ratings (ρ = 1.00," in alone
    among_others = findings(RATINGS, scores, scales="form")
    assert "The strongest here is copy (ρ = 1.00, too strong for an interval), ahead of every" in among_others


def test_krippendorffs_own_example_is_above_chance():
    raters = [
        "1 2 3 3 2 1 4 1 2 . . .",
        "1 2 3 3 2 2 4 1 2 5 . 3",
        ". 3 3 3 2 3 4 2 2 5 1 .",
        "1 2 3 3 2 4 4 1 2 5 1 .",
    ]
    ratings = pd.DataFrame({f"rater_{i}": row.split() for i, row in enumerate(raters)}).assign(
        pair_id=range(12)
    )
    text = findings(ratings)
    assert "alpha of 0.82" in text
    assert "that is above chance" in text


@pytest.mark.parametrize(
    ("first", "second", "wording"),
    [
        # Of the three ways to pair up four ratings, one agrees perfectly, so no result could be rare.
        ([1, 2], [1, 2], "too few ratings vary to test that against chance"),
        ([1, 2, 3] * 6, [1] * 6 + [2] * 6 + [3] * 6, "that cannot be told from chance"),
        ([1, 2, 4, 5] * 5, [5, 4, 1, 2] * 5, "that is below chance"),
    ],
)
def test_untestable_agreement_is_told_from_agreement_at_chance(first, second, wording):
    assert wording in findings(
        pd.DataFrame({"pair_id": range(len(first)), "rater_1": first, "rater_2": second})
    )


def test_what_could_not_be_tested_is_not_a_null_result():
    ratings, scores = simulate(pairs=6)
    few = analyze(ratings, scores.assign(flat=1.0), scales="form")
    text = " ".join(few.findings)
    assert "Too few pairs vary to test any metric" in text
    assert "For 1 other metric, no correlation could be computed." in text
    assert "rated too few pairs for any quality check" in text
    assert few.omitted["disagreements"] == "No metric with more than two values could be tested."
    assert "no metric was tested" in findings(ratings, scores[["pair_id"]].assign(flat=1.0), scales="form")


def test_a_metric_that_shares_no_pairs_with_the_best_is_not_tied_with_it():
    scores = SCORES[["pair_id"]].assign(first=SCORES["strong"][:45], second=SCORES["noise0"][45:])
    found = analyze(RATINGS, scores, scales="meaning")
    assert found.comparisons["verdict"].tolist() == ["could not be compared with the best"]
    assert "second" not in " ".join(found.findings)


def test_alpha_of_zero_is_shown_with_the_share_of_matches():
    ratings = pd.DataFrame({"pair_id": list(range(10)) * 2, "form": [5] * 19 + [4]})
    assert "barely vary, and 90% match exactly" in findings(ratings)


def test_an_undefined_alpha_is_not_blamed_on_ratings_that_vary():
    text = findings(pd.DataFrame({"pair_id": [1, 1, 2, 3, 4], "form": [3, 3, 1, 5, 2]}))
    assert "alpha is undefined: every rating is the same, among pairs rated more than once." in text
    assert "barely vary" not in text


def test_simulated_and_unfinished_studies_say_so_first():
    first, second, *rest = analyze(simulated_bundle(finished=False, seats=8, seats_counted=6)).findings
    assert first.startswith("Simulated ratings.")
    assert second.startswith("Unfinished study. The ratings of only 6 of 8 seats")
    assert "neither shows nor rules out that matching form raises" in "".join(rest)


def test_a_drift_over_the_sitting_is_a_finding():
    bundle = simulated_bundle(simulated=False)
    keys = ["annotator", "pair_id", "kind"]
    late = bundle.ratings.merge(bundle.trials, on=keys)["position"] > 18
    ratings = bundle.ratings.assign(form=bundle.ratings["form"].clip(2, 4) + 2 * late - 1)
    text = findings(replace(bundle, ratings=ratings), scales="form")
    assert "Ratings of form moved by +" in text
    assert "from the first item to the last" in text
    assert "Simulated" not in text
