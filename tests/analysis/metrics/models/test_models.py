"""The metrics that need a model, on real small ones."""

from itertools import product

import numpy as np
import pytest

from analysis.config.settings import MetricSettings
from analysis.metrics.cache import Cache
from analysis.metrics.definitions import semantic
from analysis.metrics.models import neural
from analysis.metrics.models.emotion import EmotionClassifier
from analysis.metrics.scorer import Scorer
from analysis.progress import silent
from tests.support.metrics import CLASSIFIER, ENCODER, scored

# What bfloat16, where the processor has it, can move a cosine by.
ROUNDING = 0.005
CATS = ["Cats sleep all day.", "They purr when content.", "Cats sleep all day."]
DOGS = ["Dogs nap for hours.", "The stock market fell."]
LONG = " ".join(f"On day {day} the gardener watered the roses." for day in range(70))
ODD = [
    "",
    " \n",
    "```\nx = 1\n```",
    "| a | b |\n|---|---|\n| c | d |",
    "🙂🎉",
    "Кошка спит.",
    "猫在睡觉。",
    "42",
]


@pytest.fixture(scope="module")
def encoder():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(ENCODER, device="cpu")


def test_embedding_and_infomatch_follow_their_definitions(encoder, monkeypatch):
    monkeypatch.setattr(semantic, "SENTENCES", 1)
    cats, dogs = " ".join(CATS), " ".join(DOGS)
    scores = scored([(cats, dogs)], ["embedding", "infomatch"])
    cosines = encoder.encode(CATS) @ encoder.encode(DOGS).T
    harmonic = 2 / (1 / cosines.max(axis=0).mean() + 1 / cosines.max(axis=1).mean())
    assert scores.loc[0, "infomatch"] == pytest.approx(harmonic, abs=ROUNDING)
    assert scores.loc[0, "embedding"] == pytest.approx(
        encoder.encode(cats) @ encoder.encode(dogs), abs=ROUNDING
    )


def test_the_end_of_a_long_response_counts():
    assert scored([(LONG, LONG + " Interest rates rose sharply." * 60)], ["embedding"]).iloc[0, 1] < 0.97


@pytest.mark.parametrize("text", [LONG, "antidisestablishmentarianism " * 90, "猫在" * 300], ids=range(3))
def test_windows_fit_and_cover_the_text(encoder, text):
    (windows,) = neural.split_to_fit(encoder.tokenizer, [text + " a"], 50)
    assert "".join(window.text for window in windows) == text + " a"
    assert max(len(encoder.tokenizer.tokenize(window.text)) for window in windows) <= 50


def test_a_score_does_not_depend_on_its_batch(tmp_path, monkeypatch):
    pair, only = (" ".join(CATS), " ".join(DOGS)), ["embedding", "infomatch"]
    alone = scored([pair], only).loc[0, only].tolist()
    monkeypatch.setenv("PAIRJURY_CACHE", str(tmp_path / "other"))
    assert scored([pair, (LONG, CATS[1])], only).loc[0, only].tolist() == pytest.approx(alone, abs=5e-4)


def test_every_metric_is_symmetric_and_explains_its_gaps():
    texts = [*ODD, " ".join(CATS), f"Sure! **Here:**\n\n- {LONG}"]
    rows = list(product(texts, repeat=2))
    scores = scored(rows, None, emotion_model=CLASSIFIER)
    for name in scores.columns[1:]:
        square = scores[name].to_numpy().reshape(len(texts), len(texts))
        np.testing.assert_array_equal(square, square.T, err_msg=name)
        assert not np.isinf(square).any()
        assert np.isnan(square).any() == (name in scores.attrs["notes"]), name
        if "_profile" in name or name.startswith("emotion"):
            assert np.isnan(square[:5]).all(), name
    assert set(scores.iloc[-1, 1:].dropna().astype(float).round(4)) == {0, 1}
    assert scores.loc[rows.index(("🙂🎉", "42")), ["embedding", "bleu", "rouge_l"]].isna().all()


def test_syntax_counts():
    pytest.importorskip("en_core_web_sm")
    prepared = Scorer(["function_word_density", "pos_profile"]).prepare(
        ["The cat sat on a mat.", "The dog slept in a box.", "Run quickly!"]
    )
    assert prepared.features["function_word_density"].tolist() == [50, 50, 0]
    assert prepared.compare([0], [1])["pos_profile"][0] == pytest.approx(0)
    assert prepared.compare([0], [2])["pos_profile"][0] < -0.3


def test_without_a_parser_rules_split_the_sentences():
    scores = scored(
        [("One cat. Two dogs.", "One cat.")],
        ["readability", "pos_profile"],
        parser="no/folder",
    )
    assert scores.loc[0, "readability"] == 0
    assert "parser:rules-en" in scores.attrs["signatures"]["readability"]
    assert "--parser" in scores.attrs["notes"]["pos_profile"]


def test_classifier_scores_are_weighted_over_chunks():
    from transformers import pipeline

    happy, sad = ["What a wonderful day."] * 102, ["It was dreadful and sad."] * 20
    short, long, empty = EmotionClassifier(CLASSIFIER, "cpu", Cache(silent)).classify(
        [sad[:1], happy + sad, []]
    )
    expected = {row["label"]: row["score"] for row in pipeline(model=CLASSIFIER, top_k=None)(sad[:1])[0]}
    assert short == pytest.approx(expected, abs=ROUNDING)
    # 510 happy tokens fill the first chunk; 120 sad ones make the second.
    assert long["POSITIVE"] == pytest.approx(510 / 630, abs=0.02)
    assert empty == {}


def test_multi_label_intensity_ignores_neutral(encoder, tmp_path):
    import torch
    from transformers import BertConfig, BertForSequenceClassification

    labels = dict(enumerate(["joy", "neutral", "fear"]))
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}
    config = BertConfig(id2label=labels, problem_type="multi_label_classification", **sizes)
    model = BertForSequenceClassification(config)
    model.classifier.weight.data.zero_()
    model.classifier.bias.data = torch.tensor([0.0, 3.0, -1.0])
    model.save_pretrained(tmp_path / "model")
    encoder.tokenizer.save_pretrained(tmp_path / "model")
    scorer = Scorer(["emotion_intensity"], MetricSettings(emotion_model=str(tmp_path / "model")))
    assert scorer.prepare([LONG]).features["emotion_intensity"][0] == pytest.approx(0.5)


def test_unusable_models_cost_only_their_own_columns(encoder, tmp_path):
    encoder.save(str(tmp_path / "copy"), create_model_card=False)
    (tmp_path / "empty").mkdir()
    encoders = [str(tmp_path / name) for name in ("copy", "empty", "absent")]
    scores = scored([CATS[:2]], ["embedding", "emotion_profile"], encoder=encoders, emotion_model=encoders[0])
    expected = encoder.encode(CATS[0]) @ encoder.encode(CATS[1])
    assert scores.loc[0, "embedding"] == pytest.approx(expected, abs=ROUNDING)
    assert scores.iloc[0, 2:].isna().all()
    notes = scores.attrs["notes"]
    assert "could not be loaded" in notes["embedding@empty"]
    assert "neither a folder" in notes["embedding@absent"]
    assert "not a trained text classifier" in notes["emotion_profile"]
    assert str(tmp_path) not in scores.attrs["signatures"]["embedding"]
