import numpy as np
import pytest
from scipy import stats

from analysis import measure_homogeneity
from tests.support.corpora import jaccard_distance, planted


def test_every_table_equals_a_direct_calculation():
    corpus = planted(9, {"ash": 2, "birch": 4}, source=True)
    results = measure_homogeneity(corpus, "length")
    assert list(results.source_scores)[3:] == ["jaccard", "word_cosine", "length"]
    assert list(results.distances["metric"]) == ["length"]

    corpus["score"] = 1 - np.array(list(map(jaccard_distance, corpus["response"], corpus["source"])))
    assert list(results.source_scores["jaccard"]) == pytest.approx(list(corpus["score"]))
    cells = corpus.groupby(["prompt_id", "model"])["score"]
    curves, means, agreement = (
        table.query("metric == 'jaccard'")
        for table in (results.source_curves, results.source_means, results.source_agreement)
    )
    assert list(curves["mean"]) == pytest.approx(list(cells.mean()))
    wide = cells.mean().unstack()
    assert list(means["mean"]) == pytest.approx(list(wide.mean()))
    assert list(means["sd_articles"]) == pytest.approx(list(wide.std()))
    assert list(means["sd_repeats"]) == pytest.approx(list(cells.var().unstack().mean() ** 0.5))
    r = stats.pearsonr(wide["ash"], wide["birch"])
    expected = [9, r.statistic, *r.confidence_interval()]
    assert list(agreement.iloc[0][["prompts", "pearson", "ci_low", "ci_high"]]) == pytest.approx(expected)


def test_responses_without_a_source_are_left_out_of_these_tables_alone():
    corpus = planted(6, source=True)
    corpus.loc[corpus["prompt_id"] == "q00", "source"] = ""
    results = measure_homogeneity(corpus, "length")
    assert set(results.source_means["prompts"]) == {5}
    assert results.distances["prompts"][0] == 6


def test_a_column_of_dataset_names_is_not_taken_for_articles():
    results = measure_homogeneity(planted(4).assign(source="forum_posts"), "length")
    assert results.source_means.empty
    assert "holds labels" in results.notes[0]
