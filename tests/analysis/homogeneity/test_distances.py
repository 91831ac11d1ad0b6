import tracemalloc
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import InputError, measure_homogeneity
from analysis.homogeneity.measures import sweep
from tests.support.corpora import (
    cell_means,
    jaccard_distance,
    length_distance,
    pair_distances,
    planted,
    with_shuffled_models,
)

UNEQUAL = {"ash": 2, "birch": 5, "cedar": 3}


def row_of(corpus, metric="jaccard", **options):
    return measure_homogeneity(corpus, metric, **options).distances.iloc[0]


def direct(pairs):
    cells = cell_means(pairs)
    same = cells["model_a"] == cells["model_b"]
    intra, inter = (part.groupby("prompt")["distance"].mean().mean() for part in (cells[same], cells[~same]))
    across, prompts = pairs[pairs["prompt_id_a"] != pairs["prompt_id_b"]], ["prompt_id_a", "prompt_id_b"]
    random = (
        across.groupby([*prompts, "model_a", "model_b"])["distance"].mean().groupby(prompts).mean().mean()
    )
    return pd.Series(
        {"intra": intra, "inter": inter, "random": random, "homogeneity": (random - inter) / (random - intra)}
    )


@pytest.mark.parametrize(("metric", "distance"), [("jaccard", jaccard_distance), ("length", length_distance)])
def test_figures_and_intervals_equal_a_direct_calculation(metric, distance):
    corpus = planted(8, UNEQUAL).query("not (model == 'cedar' and prompt_id < 'q02')")
    corpus["response"] = [("all " * 9 * int(row.prompt_id[1:])) + row.response for row in corpus.itertuples()]
    pairs, found = pair_distances(corpus, distance), row_of(corpus, metric)
    left_out = pd.DataFrame(
        direct(pairs[(pairs["prompt_id_a"] != prompt) & (pairs["prompt_id_b"] != prompt)])
        for prompt in corpus["prompt_id"].unique()
    )
    for name, expected in direct(pairs).items():
        reach = stats.t.ppf(0.975, 7) * np.sqrt(7 * left_out[name].var(ddof=0))
        interval = [found[f"{name}_ci_low"], found[name], found[f"{name}_ci_high"]]
        assert interval == pytest.approx([expected - reach, expected, expected + reach]), name


def test_small_blocks_turns_and_a_sample_of_random_pairs_agree_with_the_whole(monkeypatch):
    corpus = planted(12, {"ash": 1, "birch": 9})
    corpus.loc[corpus["model"] == "ash", "response"] += " all" * 20
    whole = row_of(corpus, "length")
    monkeypatch.setattr("analysis.metrics.pairs.BLOCK_PAIRS", 20)
    monkeypatch.setattr(sweep, "RANDOM_PAIRS", 5000)
    sampled = row_of(corpus, "length")
    monkeypatch.setattr(sweep, "PREPARED_CHARACTERS", 8000)
    for found in (sampled, row_of(corpus, "length")):
        assert list(found[["intra", "inter"]]) == pytest.approx(list(whole[["intra", "inter"]]))
        assert found["random"] == pytest.approx(whole["random"], rel=0.05)
    assert sampled["random"] != whole["random"]


def test_the_order_of_the_rows_changes_nothing():
    corpus = planted()
    first, second = (measure_homogeneity(rows, "jaccard") for rows in (corpus, corpus[::-1]))
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], obj=name)


def test_shuffled_labels_give_homogeneity_near_one():
    corpus = planted(40, {"ash": 4, "birch": 6, "cedar": 8})
    assert row_of(corpus)["homogeneity_ci_high"] < 0.7
    assert row_of(with_shuffled_models(corpus))["homogeneity"] == pytest.approx(1, abs=0.1)


def test_all_shuffles_together_give_exactly_one():
    corpus = planted(3, {"ash": 2, "birch": 3})
    shuffles = enumerate(sorted(set(permutations(corpus["model"][:5]))))
    copies = [
        corpus.assign(model=labels * 3, prompt_id=corpus["prompt_id"] + f"-{n}") for n, labels in shuffles
    ]
    assert row_of(pd.concat(copies))["homogeneity"] == pytest.approx(1)


def test_homogeneity_is_undefined_where_the_prompt_makes_no_difference():
    corpus = planted(20)
    corpus["response"] = corpus["response"].sample(frac=1, random_state=0).to_numpy()
    table = measure_homogeneity(corpus, ["jaccard", "header_use", "mtld"]).distances.set_index("metric")
    assert table["homogeneity"].isna().all()
    assert "not clearly further apart" in table["note"]["jaccard"]
    assert table["random"]["header_use"] == 0
    assert "under 50 words" in table["note"]["mtld"]


def test_identical_answers_on_every_prompt_give_exactly_one():
    corpus = planted().assign(response=lambda rows: rows["prompt_id"])
    assert list(row_of(corpus)[["intra", "inter", "random", "homogeneity"]]) == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("corpus", "missing", "reason"),
    [
        (planted(samples={"ash": 1, "birch": 1}), "intra", "two samples"),
        (planted(samples={"ash": 3}), "inter", "two models"),
        (planted(prompts=1), "random", "two prompts"),
    ],
)
def test_what_cannot_be_had_is_explained(corpus, missing, reason):
    found = row_of(corpus)
    figures = found[["intra", "inter", "random", "homogeneity"]]
    assert list(figures.index[figures.isna()]) == [missing, "homogeneity"]
    assert reason in found["note"]


def test_one_stray_repeat_does_not_shrink_the_analysis_to_its_prompt():
    corpus = planted(samples={"ash": 1, "birch": 1})
    found = row_of(pd.concat([corpus, corpus[:1]]))
    assert (found["prompts"], found["intra"]) == (12, 0)
    assert found["inter"] == pytest.approx(row_of(corpus)["inter"])
    assert "1 prompt with both" in found["note"]


def test_models_are_compared_on_the_prompts_they_share():
    corpus = planted().query("not (model == 'cedar' and prompt_id < 'q04')")
    results, cells = measure_homogeneity(corpus, ["jaccard", "length"]), cell_means(pair_distances(corpus))
    expected = cells.query("model_a <= model_b").groupby(["model_a", "model_b"])["distance"]
    found = results.model_pairs.query("metric == 'jaccard'")
    assert list(found["prompts"]) == list(expected.size()) == [12, 12, 8, 12, 8, 8]
    assert list(found["distance"]) == pytest.approx(list(expected.mean()))
    semantic = results.maps.query("dimension == 'semantic'")["relative"]
    assert list(semantic) == pytest.approx(list(expected.mean() / results.distances["random"][0]))
    assert "cedar has 8" in results.notes[0]
    shared = corpus.query("prompt_id >= 'q04'")
    lengths = shared["response"].str.len().groupby(shared["model"]).mean()
    assert list(results.conventions.query("metric == 'length'")["mean"]) == pytest.approx(list(lengths))


def test_conventions_are_rates_per_model():
    texts = {"lister": ["Sure! Here it is:\n\n- a\n- b", "# Title\n\n- **a**"], "plain": ["Yes.", "No."]}
    corpus = pd.DataFrame(
        {"prompt": prompt, "model": model, "response": own[prompt]}
        for model, own in texts.items()
        for prompt in (0, 1)
    )
    rates = measure_homogeneity(corpus, "jaccard").conventions.set_index(["model", "metric"])["mean"]
    names = ["list_use", "header_use", "emphasis_use", "opening_template", "closing_template"]
    assert list(rates["lister"][names]) == [1, 0.5, 0.5, 0.5, 0]
    assert list(rates["plain"][names]) == [0] * 5


def test_memory_does_not_grow_with_the_pairs():
    def peak(samples):
        corpus = planted(2, {"ash": samples, "birch": samples})
        tracemalloc.start()
        try:
            measure_homogeneity(corpus, "length")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(500) < 1.5 * peak(150)  # Eleven times the pairs.


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (planted(samples={"ash": 1}), "No prompt has two responses"),
        (pd.DataFrame({"response_a": ["a"], "response_b": ["b"]}), "These are pairs"),
        (planted(1, {f"m{number}": 1 for number in range(301)}), "301 models; the limit is 300"),
        (pd.DataFrame({"prompt": "p", "response": ["a"] * 7000}), "24,496,500 pairs; the limit"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(corpus, message, tmp_path):
    with pytest.raises(InputError, match=message):
        measure_homogeneity(corpus, "length", out=tmp_path / "report")
    assert not (tmp_path / "report").exists()
