"""Categories, the course over releases, separation, and stripping stock phrases."""

import numpy as np
import pandas as pd
import pytest

from analysis import measure_homogeneity
from analysis.metrics.definitions.stock_phrases import without_stock_phrases
from tests.support.corpora import cell_means, length_distance, pair_distances, planted

FIGURES = ["intra", "inter", "random", "homogeneity", "homogeneity_ci_low", "prompts"]


def test_a_category_is_measured_as_a_corpus_of_its_own():
    corpus = planted(11)
    corpus["category"] = pd.cut(corpus.index // 9, [-1, 4, 9, 10], labels=["facts", "stories", ""]).astype(
        str
    )
    results = measure_homogeneity(corpus, "jaccard")
    assert list(results.categories["category"]) == ["facts", "stories"]
    for _, row in results.categories.iterrows():
        alone = measure_homogeneity(corpus[corpus["category"] == row["category"]], "jaccard")
        assert list(row[FIGURES]) == pytest.approx(list(alone.distances.loc[0, FIGURES]))
        assert alone.categories.empty
    assert "By category: By jaccard, the homogeneity runs from" in " ".join(results.findings)


def test_a_category_that_is_not_the_prompts_is_not_used():
    results = measure_homogeneity(planted(3).assign(category=lambda rows: rows["model"]), "jaccard")
    assert results.categories.empty and "has several categories" in results.notes[0]


def test_the_course_has_every_step_in_order():
    corpus = planted(4, dict.fromkeys(["ash", "birch", "cedar", "other"], 2))
    models = pd.DataFrame({"model": ["ash", "birch", "cedar"], "series": "Trees", "release": [10, 2, 9]})
    course = measure_homogeneity(corpus, "jaccard", models=models).course
    means = cell_means(pair_distances(corpus)).groupby(["model_a", "model_b"])["distance"].mean()
    assert list(course["step"]) == ["2", "2", "9", "9", "10", "10"]
    expected = [means[model, other] for model in ("birch", "cedar", "ash") for other in (model, "other")]
    assert list(course["distance"]) == pytest.approx(expected)


def test_separation_is_cohens_d():
    corpus = planted(6)
    table = measure_homogeneity(corpus, ["jaccard", "length", "list_use"]).distances
    pairs = pair_distances(corpus, length_distance)
    within, across = (pairs[(pairs["prompt_id_a"] == pairs["prompt_id_b"]) == same] for same in (True, False))
    gap = across["distance"].mean() - within.query("model_a != model_b")["distance"].mean()
    d = gap / np.sqrt((within["distance"].var(ddof=0) + across["distance"].var(ddof=0)) / 2)
    assert table["separation"][1] == pytest.approx(d) and d < 0.5
    assert list(table["separation_class"]) == ["strong", "weak", ""]


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Sure! Here is a summary:\n\nRates rose.\n\nI hope this helps! Let me know.", "Rates rose."),
        ("Sure, it is Paris.", "it is Paris."),
        ("Here's a joke: Why not? Because.", "Why not? Because."),
        ("Rates rose. Would you like more?", "Rates rose."),
        ("Here is the code:\n```\nprint('let me know')\n```", "```\nprint('let me know')\n```"),
        ("Certainly!", None),
        ("Let me know if you need more.", None),
        ("1. Here is one.\n2. Good luck!", None),
        ("Great Britain is an island.\n", None),
    ],
)
def test_stock_phrases_go_and_content_stays(text, rest):
    assert without_stock_phrases(text) == (rest or text)


def test_stripping_gives_the_results_of_the_bare_responses():
    bare = planted(4)
    padded = bare.assign(response="Certainly! " + bare["response"] + "\n\nI hope this helps.")
    results = measure_homogeneity(padded, "jaccard", strip_stock_phrases=True)
    pd.testing.assert_frame_equal(results.distances, measure_homogeneity(bare, "jaccard").distances)
    assert "removed from 36 of 36 responses" in results.notes[0]
