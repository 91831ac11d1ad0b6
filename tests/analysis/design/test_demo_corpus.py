from pathlib import Path

import analysis
from analysis.config.settings import DesignSettings
from analysis.design.sampling import draw_sample
from analysis.design.seating import seat_pairs
from analysis.tables.texts import read_texts

CORPUS = Path(__file__).parents[3] / "fixtures" / "demo" / "responses.jsonl"


def test_the_demo_corpus_fills_the_default_design(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRJURY_CACHE", str(tmp_path))
    texts = read_texts([CORPUS])
    assert texts.frame.groupby("prompt_id")["response"].nunique().tolist() == [5] * 24
    # Stratified by a metric that needs no model, to keep this quick.
    sample = draw_sample(texts, DesignSettings(stratify_by="rouge_l"), analysis.score)
    seating = seat_pairs(sample.pairs, sample.settings)
    assert sample.notes == seating.notes == []
    assert sum(map(len, seating.seats)) == 334
