import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats.correlation import (
    METHODS,
    Verdict,
    attainable,
    compare_with_best,
    correlate,
    spearman_table,
)

pytestmark = pytest.mark.filterwarnings("error")
PROMPTS = np.arange(90) // 5
TRUTH, *NOISE = np.random.default_rng(0).normal(size=(5, 90))
MEANS = pd.DataFrame({"meaning": np.rint(3 * (TRUTH + 0.3 * NOISE[0])) / 3})
GOOD = TRUTH + 0.5 * NOISE[1]


def spearman(**scores):
    return correlate(pd.DataFrame(scores), MEANS, PROMPTS, ["spearman"]).set_index("metric")


def only(count, values):
    return np.where(np.arange(90) < count, values, np.nan)


@pytest.mark.parametrize("method", METHODS)
def test_interval_equals_a_jackknife_written_out(method):
    x, y, prompts, reference = GOOD[:62], MEANS["meaning"][:62], PROMPTS[:62], METHODS[method][1]
    whole = reference(x, y)
    z = np.arctanh([reference(x[prompts != left], y[prompts != left]).statistic for left in range(13)])
    error, centre = np.sqrt(12 / 13 * ((z - z.mean()) ** 2).sum()), np.arctanh(whole.statistic)

    cell = correlate(pd.DataFrame({"m": only(62, GOOD)}), MEANS, PROMPTS, [method]).iloc[0]

    assert (cell["n"], cell["estimate"], cell["p_classic"]) == pytest.approx((62, *whole))
    assert (cell["ci_low"], cell["ci_high"]) == pytest.approx(
        np.tanh(stats.t.interval(0.95, 12, centre, error))
    )
    assert cell["p"] == pytest.approx(2 * stats.t.sf(centre / error, 12))


def test_p_is_adjusted_within_each_method():
    table = correlate(pd.DataFrame({"a": GOOD, "b": NOISE[2], "c": 1.0}), MEANS, PROMPTS).dropna(subset="p")
    for _, cells in table.groupby("method"):
        assert cells["p_adjusted"].tolist() == pytest.approx(stats.false_discovery_control(cells["p"]))


def test_a_constant_metric_with_a_gap_is_undefined():
    cell = spearman(flat=only(89, 0.1)).loc["flat"]
    assert cell[["estimate", "p", "p_classic", "p_adjusted"]].isna().all()
    assert "the metric is the same" in cell["note"]


def test_a_metric_that_is_almost_all_missing_harms_no_other():
    table = spearman(good=GOOD, sparse=only(2, GOOD), empty=only(0, GOOD))
    assert table["n"].tolist() == [90, 2, 0]
    assert table["estimate"].isna().tolist() == [False, True, True]
    pd.testing.assert_series_equal(table.loc["good"], spearman(good=GOOD).loc["good"])


def test_a_near_constant_metric_gets_the_classic_p_and_no_interval():
    table = spearman(nine=np.arange(90) % 10 == 0, ten=np.arange(90) % 9 == 0)
    assert table["ci_low"].isna().tolist() == [True, False]
    assert table["p"]["nine"] == table["p_classic"]["nine"]


def test_a_perfect_correlation_has_no_interval():
    table = correlate(pd.DataFrame({"copy": MEANS["meaning"] * 0.1}), MEANS, PROMPTS)
    assert table["estimate"].tolist() == pytest.approx([1, 1, 1])
    assert table["ci_low"].isna().all()


def test_bootstrap_changes_the_interval_alone():
    scores = pd.DataFrame({"good": GOOD})
    usual, drawn = correlate(scores, MEANS, PROMPTS), correlate(scores, MEANS, PROMPTS, resamples=500)
    assert drawn["p"].equals(usual["p"])
    assert 0 < (drawn["ci_low"] - usual["ci_low"]).abs().max() < 0.05


def test_comparisons_are_paired_and_ignore_the_sign():
    rival = only(70, TRUTH + 0.6 * NOISE[2])
    scores = pd.DataFrame({"distance": -GOOD, "twin": GOOD, "rival": rival, "noise": NOISE[3]})

    table = compare_with_best(scores, MEANS, PROMPTS, correlate(scores, MEANS, PROMPTS)).set_index("metric")

    assert set(table["best"]) == {"distance"}
    assert table["verdict"].to_dict() == {
        "twin": Verdict.TIED,
        "rival": Verdict.TIED,
        "noise": Verdict.BEHIND,
    }
    best, other = (stats.spearmanr(x[:70], MEANS["meaning"][:70]).statistic for x in (GOOD, rival))
    assert (table["n"]["rival"], table["difference"]["rival"]) == pytest.approx((70, best - other))


@pytest.mark.parametrize("yeses", [45, 9])
def test_a_yes_no_metric_attains_what_a_perfect_split_gives(yeses):
    split = pd.Series(np.arange(90) >= 90 - yeses)
    assert attainable(split) == pytest.approx(stats.spearmanr(split, np.arange(90)).statistic)


def test_spearman_table_ranks_the_shared_pairs_alone():
    found = spearman_table(pd.DataFrame({"flat": 1.0, "meaning": only(50, GOOD)}), MEANS)
    expected = stats.spearmanr(GOOD[:50], MEANS["meaning"][:50]).statistic
    assert found["n"].tolist() == [90, 50]
    assert found["estimate"].tolist() == pytest.approx([np.nan, expected], nan_ok=True)
