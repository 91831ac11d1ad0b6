import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from analysis.stats.ranking import bradley_terry
from analysis.stats.ranking.bradley_terry import head_to_head, rank_by_preferences
from tests.support.simulated_models import simulate_preferences

pytestmark = pytest.mark.filterwarnings("error")
ROWS = simulate_preferences(0, np.linspace(-1, 1, 5), prompts=200, per_prompt=3)


def games(**results):
    """`ab=[1, 0]`: a met b on two prompts, and won and tied."""
    rows = [(a, b, rating) for (a, b), ratings in results.items() for rating in ratings]
    table = pd.DataFrame(rows, columns=["model_a", "model_b", "rating"])
    return table.assign(pair_id=table.index, cluster=table.index)


def ranked(**results):
    return rank_by_preferences(games(**results)).table().set_index("model")


def test_strengths_and_clustered_errors_match_a_logistic_regression():
    design = pd.get_dummies(ROWS["model_a"], dtype=float) - pd.get_dummies(ROWS["model_b"], dtype=float)
    model = sm.GLM((ROWS["rating"] + 1) / 2, design.iloc[:, 1:], sm.families.Binomial())
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": ROWS["cluster"].astype(int)})
    centring = (np.eye(5) - 1 / 5)[:, 1:]

    found = rank_by_preferences(ROWS).estimates

    assert found.values == pytest.approx(centring @ fit.params, abs=1e-7)
    assert found.covariance == pytest.approx(centring @ fit.cov_params().to_numpy() @ centring.T, rel=0.02)


def test_which_response_is_called_a_changes_nothing():
    turned = ROWS.assign(model_a=ROWS["model_b"], model_b=ROWS["model_a"], rating=-ROWS["rating"])
    mixed = ROWS.mask(ROWS["pair_id"].str[-1] < "5", turned, axis=0)
    pd.testing.assert_frame_equal(rank_by_preferences(mixed).table(), rank_by_preferences(ROWS).table())


def test_a_tie_is_half_a_win():
    found = ranked(ab=[1, 1, 0, 0])
    assert found["win_rate"].tolist() == [0.75, 0.25]
    assert found["estimate"].tolist() == pytest.approx([np.log(3) / 2, -np.log(3) / 2])
    assert head_to_head(games(ab=[1, 1, 0], ba=[1])).to_numpy().tolist() == [
        ["a", "b", 4, 2, 1, 1, 0.625],
        ["b", "a", 4, 1, 1, 2, 0.375],
    ]


def test_an_unbeaten_model_has_a_reason_and_leaves_the_others_their_strengths():
    found = ranked(ab=[1] * 12, bc=[1, 1, -1] * 3, cd=[1, 1, -1] * 3)
    assert found.loc["a", ["win_rate", "rank", "note"]].tolist() == [1, 1, bradley_terry.UNBEATEN]
    assert found["estimate"].tolist() == pytest.approx([np.nan, np.log(2), 0, -np.log(2)], nan_ok=True)
    assert found.loc["b", "rank_low"] == 2


def test_a_perfect_order_is_ranked_whatever_the_win_rates():
    found = ranked(ab=[1] * 40, bc=[1] * 10, cd=[1] * 40)
    assert found.loc["b", "win_rate"] < found.loc["c", "win_rate"]
    assert found["estimate"].isna().all() and (found["note"] != "").all()
    for column in ("rank", "rank_low", "rank_high"):
        assert found[column].to_dict() == {"a": 1, "b": 2, "c": 3, "d": 4}


def test_a_few_wins_prove_no_rank():
    assert ranked(ab=[1] * 5)["rank_high"].tolist() == [2, 2]


def test_models_that_never_met_are_not_told_apart():
    found = ranked(ab=[1, 1, 1, -1] * 30, cd=[1, 1, -1] * 40)
    assert set(found["note"]) == {bradley_terry.DISCONNECTED} and found["estimate"].isna().all()
    assert found["rank"].to_dict() == {"a": 1, "c": 2, "d": 3, "b": 4}
    assert found[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 3], [1, 3], [2, 4], [2, 4]]


def test_lopsided_results_converge():
    found = ranked(**{a + b: [1] * 500 + [-1] for a, b in zip("abcde", "bcdef", strict=True)})
    assert -np.diff(found["estimate"]) == pytest.approx([np.log(500)] * 5)
