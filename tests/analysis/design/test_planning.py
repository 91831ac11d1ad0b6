import numpy as np
import pytest
from scipy import stats

from analysis import InputError, plan
from analysis.config.settings import DesignSettings
from analysis.design.planning import Assumptions, forecast


def test_time_and_cost_of_the_default_design():
    found = forecast(DesignSettings(), Assumptions(seconds_per_pair=30, hourly_rate=20))
    assert (found.pairs_per_person, found.minutes) == (42, 3 + 21)
    assert found.cost == pytest.approx((8 * 3 + 334 / 2) / 60 * 20)


def test_width_and_power_agree_with_simulation():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 4000, 90))
    r = 2 * np.sin(np.pi * 0.3 / 6)  # gives a Spearman correlation of 0.3
    tests = stats.pearsonr(*stats.rankdata([x, r * x + np.sqrt(1 - r**2) * noise], axis=-1), axis=-1)

    found = forecast(DesignSettings())

    assert found.power == pytest.approx((tests.pvalue < 0.05).mean(), abs=0.03)
    assert found.interval_width == pytest.approx(
        np.ptp(np.quantile(tests.statistic, [0.025, 0.975])), abs=0.02
    )


def test_alternatives_spend_the_same_ratings():
    table = plan(DesignSettings(annotators=4, main_pairs=80), agreement=0.5).set_index("raters_per_pair")
    assert table["main_pairs"].to_dict() == {1: 240, 2: 120, 3: 80, 4: 60}
    assert table["chosen"].tolist() == [False, False, True, False]
    assert table["rho"][1] == pytest.approx(0.3 * np.sqrt(0.5 / 0.75))


@pytest.mark.parametrize(
    ("design", "assumed", "message"),
    [
        ({"annotators": 2}, {}, "Set raters_per_pair to at most"),
        ({}, {"agreement": 1.5}, "agreement: "),
        ({}, {"rho": 0.9}, "the ceiling is 0.82"),
        ({}, {"hourly": 9}, "hourly_rate"),
    ],
)
def test_impossible_plans_are_refused(design, assumed, message):
    with pytest.raises(InputError, match=message):
        plan(DesignSettings(**design), **assumed)
