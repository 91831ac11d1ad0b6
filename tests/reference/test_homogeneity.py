import json

import pandas as pd
import pytest

from analysis import measure_homogeneity
from tests.support.corpora import with_shuffled_models

METRICS = ["jaccard", "length", "list_use"]


def test_real_models_have_fingerprints_that_shuffling_removes(reference_data):
    files = sorted((reference_data / "noveltybench").glob("gemma-*.jsonl"))
    rows = pd.DataFrame(json.loads(line) for file in files for line in file.read_bytes().splitlines())
    rows = rows[rows["id"].isin(sorted(set(rows["id"]))[::4])].explode("generations", ignore_index=True)
    corpus = rows.rename(columns={"id": "prompt_id"})
    real, shuffled = (measure_homogeneity(each, METRICS) for each in (corpus, with_shuffled_models(corpus)))
    assert real.fingerprints["verdict"][0] == "closer to itself"
    assert real.distances["homogeneity_ci_high"][0] < 1
    assert set(shuffled.fingerprints["verdict"]) == set(shuffled.identification["verdict"]) == {"unclear"}
    assert list(shuffled.distances["homogeneity"]) == pytest.approx([1] * 3, abs=0.05)


def test_one_sample_per_model_gives_inter_and_random(reference_data):
    results = measure_homogeneity(sorted((reference_data / "alpaca_eval").glob("claude*.json")), "jaccard")
    row = results.distances.iloc[0]
    assert row["prompts"] == 250
    assert row["inter_ci_high"] < row["random_ci_low"]
    assert pd.isna(row["intra"]) and "two samples" in row["note"]
