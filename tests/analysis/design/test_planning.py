import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from analysis import InputError, plan, plan_comparison, sample_pairs
from analysis.config.settings import DesignSettings
from analysis.design.planning import Assumptions, forecast
from analysis.design.sampling import draw_sample
from analysis.tables.texts import read_texts
from tests.support.responses import numbered_responses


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


def test_the_power_for_a_difference_and_its_price_agree_with_simulation():
    assumed = {"agreement": 0.4, "rho": 0.5, "difference": 0.12, "metric_correlation": 0.7}
    table = plan_comparison(**assumed).set_index("design")
    assert table[["main_pairs", "shared_pairs"]].to_numpy().tolist() == [[90, 90], [210, 30], [210, 30]]
    assert table["cost"].nunique() == 1 and table["chosen"].tolist() == [True, False, False]

    rng, studies = np.random.default_rng(0), 1500
    true = np.array([0.5, 0.38]) / np.sqrt(2 / 3)  # The mean of three has a reliability of 2/3.
    joint = 2 * np.sin(np.pi / 6 * np.array([[1, 0.7, true[0]], [0.7, 1, true[1]], [*true, 1]]))
    for name, row in table.iterrows():
        pool = pd.DataFrame(rng.multivariate_normal(np.zeros(3), joint, 50_000), columns=["a", "b", "truth"])
        # One large sample, cut into studies of the design's size.
        large = DesignSettings(
            main_pairs=40 * row.main_pairs,
            shared_pairs=40 * row.shared_pairs,
            compare=["a", "b"] if name == "aimed" else None,
        )
        drawn = sample_pairs(pool.reset_index(names="pair_id"), large)
        picks = rng.integers(len(drawn), size=(studies, row.main_pairs))
        a, b, truth = stats.zscore(pool.rank().to_numpy())[drawn["pair_id"].to_numpy()[picks]].transpose(
            2, 0, 1
        )
        raters, weights = (drawn[column].to_numpy()[picks] for column in ("raters", "sampling_weight"))
        mean = truth + rng.normal(size=truth.shape) * np.sqrt(1.5 / raters)
        if name == "aimed":
            x = np.stack([np.ones_like(a), a, b], axis=-1)
            weighted = (x * weights[..., None]).transpose(0, 2, 1)
            slopes = np.linalg.solve(weighted @ x, weighted @ mean[..., None])[..., 0]
            gaps = slopes[:, 1] - slopes[:, 2]
        else:
            gaps = stats.pearsonr(a, mean, axis=1).statistic - stats.pearsonr(b, mean, axis=1).statistic
        assert row.difference_power == pytest.approx((gaps > 1.96 * gaps.std()).mean(), abs=0.07)

        answers = latent_answers(rng, studies, row.shared_pairs, 3, 0.4)
        alphas = 1 - answers.var(axis=2, ddof=1).mean(axis=1) / answers.var(axis=(1, 2), ddof=1)
        assert row.agreement_width == pytest.approx(np.ptp(np.quantile(alphas, [0.025, 0.975])), rel=0.1)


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


def latent_answers(rng, studies, pairs, raters, agreement):
    """Standard normal, and correlated by `agreement` within a pair."""
    shared, own = rng.normal(size=(studies, pairs, 1)), rng.normal(size=(studies, pairs, raters))
    return np.sqrt(agreement) * shared + np.sqrt(1 - agreement) * own


@pytest.mark.parametrize(("models", "pairs"), [(2, 60), (12, 150)])
def test_the_precision_of_a_strength_agrees_with_simulation(models, pairs):
    design, rng = DesignSettings(main_pairs=pairs, halo_pairs=0), np.random.default_rng(0)
    drawn = draw_sample(read_texts([numbered_responses(60, models)]), design, None, "preference")
    mains = drawn.pairs.query("kind == 'main'")
    sides = (pd.get_dummies(mains["model_a"], dtype=float) - pd.get_dummies(mains["model_b"])).to_numpy()
    # The signs of normal values that correlate by sin(pi r / 2) correlate by r.
    wins = (latent_answers(rng, 2000, pairs, 3, np.sin(np.pi * 0.4 / 2)) > 0).mean(axis=2)
    strengths = np.zeros((2000, models))
    for _ in range(30):  # Bradley-Terry, by Newton's method with the Hessian at zero.
        strengths += 4 * (wins - special.expit(strengths @ sides.T)) @ np.linalg.pinv(sides).T

    found = plan(design, "preference", models=models).query("chosen").iloc[0]

    assert found.interval_width == pytest.approx(np.ptp(np.quantile(strengths, [0.025, 0.975])), rel=0.08)
    gaps = strengths[:, 0] - strengths[:, 1]
    power = (gaps + special.logit(found.detectable) > 1.96 * gaps.std()).mean()
    assert power == pytest.approx(0.8, abs=0.06)


def test_the_precision_of_a_mean_agrees_with_simulation():
    found = plan(kind="single", models=12).query("chosen").iloc[0]
    assert (found.main_pairs, found.pairs_per_model, found.pairs_per_person) == (96, 8, 36 + 3)

    one, other = np.split(latent_answers(np.random.default_rng(0), 8000, 8, 3, 0.4).mean(axis=2), 2)
    low, high = stats.ttest_1samp(one, 0, axis=1).confidence_interval()
    assert found.interval_width == pytest.approx((high - low).mean(), rel=0.05)
    tests = stats.ttest_rel(one + found.detectable, other, axis=1)
    assert (tests.pvalue < 0.05).mean() == pytest.approx(0.8, abs=0.03)
