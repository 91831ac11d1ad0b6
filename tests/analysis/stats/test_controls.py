import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats.controls import halo_difference, presentation_effect, retest
from tests.support.simulated_ratings import rows_of, simulate


def table(**pairs):
    rows = [(pair, who, value) for pair, values in pairs.items() for who, value in enumerate(values)]
    return pd.DataFrame(rows, columns=["pair_id", "annotator", "rating"])


def test_halo_error_counts_pairs_and_not_ratings():
    # By hand: the residual mean square is 2/3 and that of the pairs 20/6, so the pair variance is 4/3.
    main = table(a=[1, 2], b=[3, 2], c=[3, 4], d=[5, 4])
    halo = table(h=[3] * 8, i=[4] * 8)
    error = np.sqrt((4 / 3 + 2 / 3 / 8) / 2 + (4 / 3 + 2 / 3 / 2) / 2)

    found = halo_difference(halo, main[main["pair_id"] < "c"], main)

    assert found["difference"] == 1.5
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(stats.t.interval(0.95, 3, 1.5, error))


def test_repeats_are_matched_with_the_same_persons_first_answer():
    found = retest(table(a=[1, 5], b=[2, 2]), table(a=[1, 4], b=[5], unseen=[1]))
    expected = {"n": 3, "exact": 1 / 3, "within_one": 2 / 3, "mean_absolute_difference": 4 / 3}
    assert found == pytest.approx(expected | {"mean_change": 2 / 3})


def test_a_planted_side_effect_is_recovered():
    rows = rows_of(simulate(pairs=900)[0])
    rows["side"] = np.random.default_rng(0).random(len(rows)) < 0.5
    rows["rating"] += 0.4 * rows["side"]
    found = presentation_effect(rows, "side")
    assert 0.25 < found["ci_low"] < 0.4 < found["ci_high"] < 0.55
