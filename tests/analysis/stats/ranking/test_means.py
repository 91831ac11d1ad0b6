import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from analysis.stats.ranking.by_model import correlate_models
from analysis.stats.ranking.means import rank_by_means
from analysis.stats.ranking.ranks import rank_ranges
from tests.support.simulated_models import simulate_points

pytestmark = pytest.mark.filterwarnings("error")
ROWS = simulate_points(0, np.linspace(-0.6, 0.6, 6)).sample(frac=0.95, random_state=0)
GRID = ROWS.pivot_table("rating", "cluster", "model")


def test_an_estimate_is_the_mean_of_item_means_with_students_interval():
    found = rank_by_means(ROWS).table().set_index("model").sort_index()
    low, high = stats.ttest_1samp(GRID, 0).confidence_interval()
    assert (
        pytest.approx(np.array([GRID.mean(), low, high]))
        == found[["estimate", "ci_low", "ci_high"]].to_numpy().T
    )


def test_models_are_compared_within_prompts():
    expected = stats.ttest_rel(GRID["m004"], GRID["m001"], alternative="greater").pvalue
    assert rank_by_means(ROWS).p_ahead[4, 1] == pytest.approx(expected)


def test_easy_prompts_do_not_prove_a_model_better():
    shared = ROWS[ROWS["model"] == "m000"]
    easy = shared.assign(pair_id=shared["pair_id"] + "e", cluster=shared["cluster"] + "e", rating=5)
    twin = shared.assign(pair_id=shared["pair_id"] + "t", model="twin")
    assert rank_by_means(pd.concat([shared, easy, twin])).table()["rank_low"].tolist() == [1, 1]


def test_a_model_that_always_gets_the_top_rating_is_still_ranked():
    rows = ROWS[ROWS["model"] < "m002"].assign(rating=lambda rows: 3 + 2 * (rows["model"] == "m001"))
    found = rank_by_means(rows).table()
    assert found[["model", "rank_low", "rank_high"]].to_numpy().tolist() == [["m001", 1, 1], ["m000", 2, 2]]
    assert found["note"].str.startswith("No interval").all()


def test_rank_ranges_follow_holms_procedure():
    p = np.array([[1, 0.009, 0.001], [1, 1, 0.02], [1, 1, 1]])
    assert multipletests(p[~np.eye(3, dtype=bool)], method="holm")[0].tolist() == [1, 1, 0, 0, 0, 0]
    assert np.array(rank_ranges(p)).tolist() == [[1, 2, 2], [1, 3, 3]]


def test_metrics_by_model_match_scipy_with_ties_and_gaps():
    items = ROWS.drop_duplicates("pair_id")
    tied = items["model"].map({"m000": 1, "m001": 1, "m002": 3, "m003": 2, "m004": 4}).astype(float)
    scores = pd.DataFrame({"score": items["score"], "tied": tied, "flat": 1.0})

    found = correlate_models(rank_by_means(ROWS), items, scores).set_index(["metric", "method"])

    for metric in ("score", "tied"):
        x = scores[metric].groupby(items["model"]).mean().dropna()
        y = GRID.mean()[x.index]
        same = np.sign(np.subtract.outer(*[x.values] * 2)) == np.sign(np.subtract.outer(*[y.values] * 2))
        expected = [test(x, y).statistic for test in (stats.spearmanr, stats.kendalltau, stats.pearsonr)]
        expected.append(same[np.triu_indices(len(x), 1)].mean())
        assert found.loc[metric, "estimate"].tolist() == pytest.approx(expected)
        assert found.loc[metric, "note"].str.contains(f"Only {len(x)} models").all()
    assert found.loc["flat", "note"].str.startswith("Undefined").all()
