"""The metrics against the paper's own values and the STS Benchmark."""

import pandas as pd
import pytest

from analysis import score
from analysis.metrics.catalog import METRICS
from analysis.metrics.scorer import Scorer

TEMPLATES = ["opening_template", "closing_template"]
NOT_EXACT = ["embedding", "infomatch", "concreteness", "readability", "emotion_profile", "emotion_intensity"]
EXACT = [name for name in METRICS if name not in [*NOT_EXACT, *TEMPLATES, "jaccard", "word_cosine"]]


@pytest.fixture(autouse=True)
def cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRJURY_CACHE", str(tmp_path))


def test_the_papers_values(reference_data):
    pytest.importorskip("en_core_web_sm")
    ours = score(reference_data / "paper/pairs.jsonl", [*EXACT, "readability"]).set_index("pair_id")
    theirs = pd.read_csv(reference_data / "paper/scores.csv", index_col="pair_id").loc[ours.index]
    assert ours[EXACT].shape == (63, 17)
    pd.testing.assert_frame_equal(ours[EXACT], theirs[EXACT].astype(float), rtol=0, atol=0.001)
    assert ours["readability"].corr(theirs["readability"], method="spearman") >= 0.99


@pytest.mark.parametrize("end", ["opening", "closing"])
def test_template_rules_agree_with_the_papers_llm(reference_data, end):
    pairs = pd.read_json(reference_data / "paper/pairs.jsonl", lines=True)
    features = Scorer(TEMPLATES).prepare([*pairs["response_a"], *pairs["response_b"]]).features
    assert (features[f"{end}_template"] == [*pairs[f"{end}_a"], *pairs[f"{end}_b"]]).mean() >= 0.92


def test_embedding_reaches_the_published_sts_result(reference_data):
    pairs = pd.read_csv(reference_data / "stsb/stsb-en-test.csv", names=["sentence1", "sentence2", "human"])
    spearman = score(pairs, ["embedding"])["embedding"].corr(pairs["human"], method="spearman")
    assert spearman == pytest.approx(0.82032, abs=0.0005)
