import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.stats import rankdata

from analysis import measure_homogeneity
from analysis.homogeneity.inputs.responses import load_responses
from analysis.homogeneity.measures.authors.identification import MOST_COMPARED, centred_ranks
from tests.support.corpora import (
    cell_means,
    jaccard_distance,
    pair_distances,
    planted,
    with_shuffled_models,
    without_authors,
)


def test_the_gap_equals_a_direct_calculation():
    corpus = planted(8, {"ash": 2, "birch": 4, "cedar": 3})
    cells = cell_means(pair_distances(corpus))
    same = cells["model_a"] == cells["model_b"]
    own, others = (
        part.groupby(["model_a", "prompt"])["distance"].mean() for part in (cells[same], cells[~same])
    )
    results = measure_homogeneity(corpus, "jaccard")
    expected = [*(others - own).unstack().to_numpy(), (others - own).groupby("prompt").mean()]
    found = pd.concat([results.model_fingerprints, results.fingerprints])
    for gaps, row in zip(expected, found.itertuples(), strict=True):
        interval = stats.ttest_1samp(gaps, 0).confidence_interval()
        assert [row.gap, row.ci_low, row.ci_high] == pytest.approx([gaps.mean(), *interval])
    assert set(found["verdict"]) == {"closer to itself"}


def test_identification_equals_a_direct_calculation():
    corpus = planted(6, {"ash": 3, "birch": 5, "cedar": 3, "single": 1}, habit=1)
    frame = load_responses([corpus], None, False, seed=0).frame.query("model != 'single'")
    credits = []
    for _, rows in frame.groupby("prompt_id"):
        samples = rows.groupby("model")["response"].agg(list)
        for author, own in samples.items():
            for place, held in enumerate(own):
                offered = samples.map(lambda texts, at=place % 3: texts[:at] + texts[at + 1 : 3])
                means = offered.map(
                    lambda texts, held=held: np.mean([jaccard_distance(held, t) for t in texts])
                )
                nearest = means.index[np.isclose(means, means.min())]
                credits.append((author, (author in nearest) / len(nearest)))
    expected = pd.DataFrame(credits, columns=["model", "credit"]).groupby("model")["credit"].mean()
    results = measure_homogeneity(corpus, "jaccard")
    each = results.model_identification.query("metric == 'jaccard'")
    assert list(each["accuracy"]) == pytest.approx(list(expected))
    assert list(results.identification.loc[0, ["accuracy", "chance"]]) == pytest.approx(
        [expected.mean(), 1 / 3]
    )


def test_shuffled_labels_leave_no_fingerprint_even_among_exact_duplicates():
    corpus = planted(30, {"ash": 2, "birch": 1, "cedar": 1})
    corpus = pd.concat([corpus] * 3, ignore_index=True)
    metrics = ["jaccard", "length", "list_use"]
    real, shuffled = (measure_homogeneity(rows, metrics) for rows in (corpus, with_shuffled_models(corpus)))
    assert real.identification["accuracy"][0] > 0.95
    assert real.identification["accuracy_unique"].isna().all()
    # No response has a list, so every guess by list_use is a three-way tie.
    assert real.identification["accuracy"][2] == pytest.approx(1 / 3)
    for table in (shuffled.fingerprints, shuffled.model_fingerprints, shuffled.identification):
        assert list(table["verdict"]) == [
            "untested" if m == "list_use" else "unclear" for m in table["metric"]
        ]
    assert list(shuffled.identification["accuracy"]) == pytest.approx([1 / 3] * 4, abs=0.06)


@pytest.mark.parametrize(
    ("prompts", "samples", "share"), [(30, [2, 3, 20], 0.02), (20, [2] * 8, 0.1), (1, [6, 6, 6], 0.4)]
)
def test_tests_hold_their_level_on_a_yes_or_no_feature(prompts, samples, share):
    """With eight models, the t test alone finds identification below chance in a sixth of the runs."""
    fingerprints, identification = without_authors(prompts, samples, share, np.random.default_rng(0))
    guesses = identification.tables()[0]
    for table in (*fingerprints.tables(), guesses):
        assert (table["p"] < 0.05).mean() <= 0.07
    assert guesses["accuracy"].mean() == pytest.approx(1 / len(samples), abs=0.03 / prompts**0.5)


def test_one_prompt_is_tested_by_permutation_and_the_claim_is_for_it_alone():
    corpus = planted(1, {"ash": 6, "birch": 6}, habit=1, seed=3)
    results = measure_homogeneity(corpus, ["jaccard", "list_use"])
    texts = corpus["response"]
    distances = np.array([[jaccard_distance(a, b) for b in texts] for a in texts])

    def gap(first, second):
        own = sum(distances[np.ix_(rows, rows)].sum() for rows in (first, second)) / 60
        return distances[np.ix_(first, second)].mean() - own

    exact = stats.permutation_test((np.arange(6), np.arange(6, 12)), gap, vectorized=False)
    assert results.fingerprints["gap"][0] == pytest.approx(exact.statistic)
    assert results.fingerprints["p"][0] == pytest.approx(exact.pvalue, abs=0.03)

    results = measure_homogeneity(planted(1, {"ash": 8, "birch": 8, "cedar": 8}), ["jaccard", "list_use"])
    assert list(results.fingerprints["verdict"]) == ["closer to itself", "untested"]
    assert list(results.identification["verdict"]) == ["above chance", "untested", "above chance"]
    assert "holds for that prompt only" in " ".join(results.findings)


@pytest.mark.parametrize("candidates", [2, 12, MOST_COMPARED, MOST_COMPARED + 1])
def test_centred_ranks_follow_scipy_with_ties_and_infinities(candidates):
    values = np.random.default_rng(0).choice([*range(20), np.inf], size=(3, candidates, 4))
    assert np.array_equal((centred_ranks(values, axis=1) + candidates + 1) / 2, rankdata(values, axis=1))
