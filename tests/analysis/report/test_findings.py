from dataclasses import replace

import pandas as pd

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
    scores = SCORES.assign(copy=RATINGS.groupby("pair_id")["form"].mean().to_numpy())
    assert "ρ = 1.00 for copy, has no interval" in findings(RATINGS, scores, scales="form")


def test_alpha_of_zero_is_shown_with_the_share_of_matches():
    ratings = pd.DataFrame({"pair_id": list(range(10)) * 2, "form": [5] * 19 + [4]})
    assert "barely vary, and 90% match exactly" in findings(ratings)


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
