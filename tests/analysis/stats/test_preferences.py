import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from analysis.kinds import Level
from analysis.stats.agreement import agreement, cohens_kappas
from analysis.stats.alpha import weighted_alpha
from analysis.stats.correlation import correlate
from analysis.stats.preferences import left_pull, trait_win_rate
from tests.support.simulated_models import simulate_preferences

pytestmark = pytest.mark.filterwarnings("error")
ROWS = simulate_preferences(0, np.linspace(-1, 1, 4), prompts=40, per_prompt=3)
GRID = ROWS.pivot(index="annotator", columns="pair_id", values="rating")
PAIRS = ROWS.groupby("pair_id").first()


def test_nominal_alpha_matches_the_library_whole_and_resampled():
    found = agreement(ROWS, level=Level.NOMINAL).set_index("statistic")["estimate"]
    assert list(found.index) == ["alpha_nominal", "exact"]
    assert found["alpha_nominal"] == pytest.approx(krippendorff.alpha(GRID, level_of_measurement="nominal"))

    weights = np.arange(GRID.shape[1]) % 3
    statistic = weighted_alpha(
        GRID.columns.get_indexer(ROWS["pair_id"]), ROWS["rating"].values, Level.NOMINAL
    )
    expected = krippendorff.alpha(np.repeat(GRID.values, weights, axis=1), level_of_measurement="nominal")
    assert statistic(weights[:, None])[0] == pytest.approx(expected)


def test_kappas_match_scikit_learn():
    found = cohens_kappas(ROWS)
    assert len(found) == 16  # Each of the 8 raters shares pairs with 4 others.
    for row in found.itertuples():
        both = GRID.loc[[row.annotator, row.other]].dropna(axis=1).to_numpy()
        assert (row.n, row.kappa) == pytest.approx((both.shape[1], cohen_kappa_score(*both)))


def test_mirrored_correlations_count_both_orientations():
    lead, means = PAIRS["score_a"] - PAIRS["score_b"], GRID.mean()
    turned = np.where(np.arange(len(lead)) % 3, 1, -1)
    found, other = (
        correlate(
            (lead * sign).to_frame("m"), (means * sign).to_frame("s"), PAIRS["cluster"].values, mirrored=True
        )
        for sign in (1, turned)
    )
    both = np.r_[lead, -lead], np.r_[means, -means]
    expected = [test(*both).statistic for test in (stats.spearmanr, stats.kendalltau, stats.pearsonr)]
    assert found["estimate"].tolist() == pytest.approx(expected)
    assert set(found["n"]) == {len(lead)}
    pd.testing.assert_frame_equal(found, other)


def test_the_pull_of_the_left_is_not_a_stronger_a():
    rarely_swapped = ROWS.assign(swapped=ROWS.index % 10 == 0)
    assert left_pull(rarely_swapped.assign(rating=1))["estimate"] == 0
    always_left = rarely_swapped.assign(rating=np.where(rarely_swapped["swapped"], -1, 1))
    assert left_pull(always_left)["estimate"] == 1
    assert left_pull(simulate_preferences(0, np.zeros(4), prompts=300, pull=0.7))["ci_low"] > 0


def test_a_trait_that_always_wins_gets_the_exact_binomial_interval():
    lead = (PAIRS["length_a"] - PAIRS["length_b"]).mask(PAIRS["cluster"] == "0", 0)
    found = trait_win_rate(ROWS.assign(rating=np.sign(ROWS["pair_id"].map(lead))), lead)
    exact = stats.binomtest(39, 39)
    assert list(found.values()) == pytest.approx([117, 1, *exact.proportion_ci(), exact.pvalue])
