import numpy as np
import pytest

from analysis.stats.regression import regress
from tests.support.simulated_ratings import SCALES, rows_of, simulate

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("dropped", [[], ["annotator"]])
def test_shared_rater_noise_is_not_credited_to_form(dropped):
    ratings = simulate(pairs=3000)[0]
    ratings[["overall", "form"]] += np.random.default_rng(1).normal(0, 0.7, size=(len(ratings), 1))
    means = ratings.groupby("pair_id")[SCALES].mean()
    least_squares = np.linalg.lstsq(means.assign(overall=1), means["overall"])[0][1:]

    table = regress(rows_of(ratings).drop(columns=dropped), ratings[SCALES]).set_index(["model", "predictor"])

    assert table["estimate"]["ols"].tolist() == pytest.approx(least_squares)
    assert table["estimate"]["ols", "form"] > 0.1
    assert table["estimate"]["corrected"].tolist() == pytest.approx([1, 0], abs=0.03)


@pytest.mark.parametrize("form", [lambda ratings: ratings["meaning"], 3.0])
def test_scales_that_cannot_be_told_apart_give_no_slopes(form):
    ratings = simulate()[0].assign(form=form)
    table = regress(rows_of(ratings), ratings[SCALES])
    assert table["estimate"].isna().all()
    assert table["note"].str.startswith("Undefined").all()
