import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats.confidence_set import exclusion_p
from analysis.stats.resampling import Jackknife, jackknife
from tests.support.simulated_ratings import called_weaker, simulate

pytestmark = pytest.mark.filterwarnings("error")


def test_two_estimates_get_the_paired_t_test():
    samples = np.random.default_rng(1).normal([[0.5], [0]], size=(2, 12))
    means = jackknife(lambda weights: samples @ weights / weights.sum(axis=0), np.arange(12))
    expected = [1, stats.ttest_rel(*samples).pvalue]
    assert exclusion_p(means, np.full(2, 11)) == pytest.approx(expected, abs=0.015)


def test_independent_estimates_get_tukeys_range_test():
    # Orthogonal rows give each estimate a standard error of 1, and no covariance.
    left_out = np.kron(np.eye(4), [1, -1]) / np.sqrt(2 * 7 / 8)
    found = exclusion_p(Jackknife(np.array([0, 3.5, 3.4, 3.3]), left_out), np.full(4, 10**6))
    assert found[0] == pytest.approx(stats.studentized_range.sf(3.5, 4, np.inf), abs=0.01)


def test_noise_metrics_do_not_make_equal_ones_look_weaker():
    studies = (simulate(seed, unrelated=20, equals=5) for seed in range(50))
    weaker = pd.DataFrame(
        called_weaker(ratings, scores.filter(regex="pair_id|equal|noise")) for ratings, scores in studies
    )
    # At a true 5%, more than 5 of 50 has a chance of 4%. `benchmarks/calibration.py` runs 2,000.
    assert weaker.filter(like="equal").any(axis=1).sum() <= 5
    assert weaker.filter(like="noise").mean(axis=None) >= 0.7


def test_the_order_of_the_estimates_changes_nothing():
    random = np.random.default_rng(0)
    found, freedom = Jackknife(random.normal(size=8), random.normal(size=(8, 30)) / 10), np.full(8, 29)
    assert exclusion_p(found[::-1], freedom)[::-1] == pytest.approx(exclusion_p(found, freedom))
