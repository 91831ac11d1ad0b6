import numpy as np
import pytest
from scipy import stats

from analysis.stats.resampling import GROUPS, benjamini_hochberg, bootstrap, jackknife


def mean_of(values):
    return lambda weights: values @ weights / weights.sum(axis=0)


def test_jackknife_of_a_mean_is_the_t_test_on_cluster_means():
    values = np.random.default_rng(0).normal(0.3, size=60)
    expected = stats.ttest_1samp(values.reshape(20, 3).mean(axis=1), 0)

    found = jackknife(mean_of(values), np.arange(60) // 3).interval()

    assert found == pytest.approx((values.mean(), *expected.confidence_interval(), expected.pvalue))


def test_thousands_of_clusters_are_grouped():
    values = np.random.default_rng(0).normal(size=5000)
    resampled = jackknife(mean_of(values), np.arange(5000))
    _, low, high, _ = resampled.interval()
    assert len(resampled.left_out) == GROUPS
    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(5000), rel=0.15)


@pytest.mark.parametrize(("values", "clusters"), [([2, 2, 2], [1, 2, 3]), ([1, 2, 3], [1, 1, 1])])
def test_no_interval_without_variation_between_clusters(values, clusters):
    assert np.isnan(jackknife(mean_of(np.array(values)), clusters).interval()[1:]).all()


def test_bootstrap_draws_whole_clusters_and_repeats_itself():
    values = np.random.default_rng(0).normal(size=40)
    statistic, clusters = mean_of(np.repeat(values, 5)), np.arange(200) // 5
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=1).confidence_interval

    found = bootstrap(statistic, clusters, 5000)

    assert found == pytest.approx(expected, abs=0.015)
    assert found == bootstrap(statistic, clusters, 5000)


def test_benjamini_hochberg_does_not_count_missing_tests():
    found = benjamini_hochberg([0.01, np.nan, 0.04, 0.03])
    assert found == pytest.approx([0.03, np.nan, 0.04, 0.04], nan_ok=True)
    assert np.isnan(benjamini_hochberg([np.nan])).all()
