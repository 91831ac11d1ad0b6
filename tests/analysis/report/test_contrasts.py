from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis.config.settings import DesignSettings
from analysis.errors import InputError
from tests.support.simulated_ratings import rate_sample, simulate, simulate_pool, simulated_bundle

NAMES = ("mine", "theirs")
AIMED = DesignSettings(main_pairs=210, shared_pairs=30, compare=NAMES)


@pytest.fixture(scope="module")
def weighted():
    """With whole-number weights, so that repeating the rows gives the right answers."""
    pool = simulate_pool(errors=(0.4, 1.6))
    ratings = rate_sample(analysis.sample_pairs(pool, AIMED), pool, np.random.default_rng(0))
    ratings = ratings.assign(
        sampling_weight=ratings["sampling_weight"].round(), model=ratings["prompt_id"] % 2
    )
    return ratings, pool[["pair_id", *NAMES]]


def repeated(ratings, scores):
    pairs = (
        ratings.groupby("pair_id", as_index=False)[["meaning", "sampling_weight", "model"]]
        .mean()
        .merge(scores)
    )
    return pairs.loc[pairs.index.repeat(pairs["sampling_weight"])].round(10)


def test_a_contrast_is_the_difference_in_strength_and_leads_the_findings():
    ratings, scores = simulate(pairs=200)
    scores["strong"] *= -1
    results = analysis.analyze(
        ratings, scores, compare=[("strong", "weak"), "noise0,strong"], scales="meaning"
    )

    ranks = scores.assign(mean=ratings.groupby("pair_id")["meaning"].mean().round(9).to_numpy()).rank()
    rho = ranks[["strong", "weak", "noise0"]].corrwith(ranks["mean"]).abs()
    table = results.contrasts
    assert list(table)[:7] == ["scale", "metric", "baseline", "estimate", "ci_low", "ci_high", "p"]
    assert table["estimate"].tolist() == pytest.approx(
        [rho["strong"] - rho["weak"], rho["noise0"] - rho["strong"]]
    )
    residuals = [
        ranks[c] - np.polyval(np.polyfit(ranks["weak"], ranks[c], 1), ranks["weak"])
        for c in ("strong", "mean")
    ]
    assert table["partial"][0] == pytest.approx(-stats.pearsonr(*residuals).statistic)
    assert results.findings[0].startswith(
        "strong against weak: On meaning, strong follows the ratings better"
    )
    assert "Once weak is known, strong still says something" in results.findings[0]
    assert "less well" in results.findings[1] and "not shown to add" in results.findings[1]


def test_weights_make_correlations_and_means_those_of_the_repeated_rows(weighted, tmp_path):
    ratings, scores = weighted
    results = analysis.analyze(
        ratings, scores[scores["pair_id"].isin(ratings["pair_id"])], compare=NAMES, out=tmp_path
    )

    rows, cells = repeated(ratings, scores), results.correlations.set_index(["method", "metric"])["estimate"]
    for method in ("spearman", "kendall", "pearson"):
        assert cells[method, "mine"] == pytest.approx(rows["mine"].corr(rows["meaning"], method))
    gap = cells["spearman", "mine"] - cells["spearman", "theirs"]
    assert (results.contrasts["estimate"][0], results.comparisons["difference"][0]) == pytest.approx(
        (gap, gap)
    )
    assert results.sensitivity["estimate"][1] == pytest.approx(cells["spearman", "mine"])
    assert sorted(results.models["estimate"]) == pytest.approx(
        sorted(rows.groupby("model")["meaning"].mean())
    )
    table = ratings.pivot(index="annotator", columns="pair_id", values="meaning")
    assert results.agreement["estimate"][0] == pytest.approx(
        krippendorff.alpha(table, level_of_measurement="ordinal")
    )
    assert set(results.agreement["n"]) == {30}
    corrected = results.corrected_correlations.iloc[0]
    assert corrected["estimate"] == pytest.approx(
        min(cells["spearman", "mine"] / results.reliability["ceiling"][0], 1)
    )
    # By construction, mine has a correlation of 0.8 with the true quality.
    assert (
        cells["spearman", "mine"] < corrected["estimate"] and corrected["ci_low"] < 0.8 < corrected["ci_high"]
    )
    assert "whole pool would make this interval narrower" in (tmp_path / "report.html").read_text()
    marked = {file.stem for file in tmp_path.rglob("*.svg") if "unweighted sample" in file.read_text()}
    assert marked == {"scatter", "distributions"}


def test_the_pools_scores_give_the_regression_estimate(weighted):
    ratings, scores = weighted
    results = analysis.analyze(ratings, scores, compare=NAMES)

    pool = scores.assign(**{name: stats.zscore(scores[name].rank()) for name in NAMES})
    rows = repeated(ratings, pool)
    x, y = np.column_stack([np.ones(len(rows)), rows[list(NAMES)]]), rows["meaning"].rank()
    slopes, squares, *_ = np.linalg.lstsq(x, y)
    fitted = pool[list(NAMES)] @ slopes[1:]
    rho = pool[list(NAMES)].mul(fitted, axis=0).mean() / np.sqrt(fitted.var(ddof=0) + squares[0] / len(y))
    assert results.contrasts["estimate"].item() == pytest.approx(rho["mine"] - rho["theirs"])
    assert results.contrasts["ci_low"].item() > 0 and not results.notes


def test_each_look_before_an_extension_widens_the_interval(tmp_path):
    def after(*looks, **options):
        first = {"number": 1, "seats": 6, "added_pairs": 60, "added_raters": 0, "looked": False}
        waves = [first, *(first | {"number": n, "looked": looked} for n, looked in enumerate(looks, 2))]
        bundle = replace(base, manifest=base.manifest | {"waves": waves})
        results = analysis.analyze(bundle, compare=("strong", "weak"), scales="meaning", **options)
        return results.contrasts.iloc[0]

    base = simulated_bundle()
    plain, twice, thrice = after(False), after(True, True, out=tmp_path), after(True, True, True)
    for cell, level in ((twice, 0.005), (thrice, 0.0025)):
        widening = (cell["ci_high"] - cell["estimate"]) / (plain["ci_high"] - plain["estimate"])
        assert widening == pytest.approx(stats.t.isf(level / 2, 19) / stats.t.isf(0.025, 19))
        assert cell["p"] == pytest.approx(min(plain["p"] * 0.05 / level, 1))
    methods = (tmp_path / "methods.md").read_text()
    assert "Wave 3: 6 seats, for 60 further pairs, added after answers" in methods and "99.5%" in methods


@pytest.mark.parametrize(
    ("change", "compare", "message"),
    [
        ({}, ("mine", "thiers"), "no metric 'thiers'.*theirs"),
        ({}, ("mine", "mine"), "two different metrics"),
        ({}, "mine", "two different metrics"),
        ({"sampling_weight": lambda rows: rows["sampling_weight"].mask(rows.index == 5)}, NAMES, "above 0"),
        ({"sampling_weight": lambda rows: 1.0 + rows.index}, NAMES, "two values of sampling_weight"),
    ],
)
def test_a_wrong_name_or_weight_is_refused(weighted, change, compare, message):
    ratings, scores = weighted
    with pytest.raises(InputError, match=message):
        analysis.analyze(ratings.assign(**change), scores, compare=compare)


def test_metrics_that_cannot_be_compared_get_a_reason():
    ratings, scores = simulate(pairs=40)
    scores = scores.assign(twin=-np.exp(scores["strong"]), flat=1.0)
    table = analysis.analyze(
        ratings, scores, compare=["strong,twin", "strong,flat"], scales="meaning"
    ).contrasts
    assert table["note"].tolist() == [
        "No interval: the two metrics give the same order.",
        "Undefined: flat is the same throughout.",
    ]
    pd.testing.assert_series_equal(table["estimate"], pd.Series([0, np.nan], name="estimate"))


def test_weighted_preferences_count_as_repeated_ones_and_have_no_favoured_side():
    rng, pool = np.random.default_rng(0), simulate_pool(pairs=600)
    ratings = rate_sample(analysis.sample_pairs(pool, AIMED), pool, rng).assign(
        sampling_weight=lambda rows: rows["sampling_weight"].round(),
        better=lambda rows: np.sign(rows.pop("meaning") - 3).map({1: "a", 0: "tie", -1: "b"}),
        model_a=lambda rows: "m" + (rows["prompt_id"] % 2).astype(str),
        model_b="other",
    )
    scores = pool[["pair_id", *NAMES]]
    results = analysis.analyze(ratings, scores, compare=NAMES)

    copies = ratings.loc[ratings.index.repeat(ratings["sampling_weight"])].drop(columns="sampling_weight")
    copies["pair_id"] += "-" + copies.groupby(level=0).cumcount().astype(str)
    expected = analysis.analyze(copies).models
    assert results.models["estimate"].tolist() == pytest.approx(expected["estimate"].tolist())

    turned = ratings["pair_id"].str[-1] < "4"
    ratings["better"] = ratings["better"].mask(turned, ratings["better"].replace({"a": "b", "b": "a"}))
    scores.loc[scores["pair_id"].str[-1] < "4", list(NAMES)] *= -1
    pd.testing.assert_frame_equal(
        analysis.analyze(ratings, scores, compare=NAMES).contrasts, results.contrasts
    )
    assert results.contrasts["note"].item() == ""
