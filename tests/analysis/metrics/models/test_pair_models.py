"""BERTScore and cross-encoders, on small real models."""

import numpy as np
import pytest

from analysis import InputError
from tests.support.metrics import ENCODER, scored

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# Model-written. The last is longer than the model reads.
PAIRS = [
    ("The cat sat on the mat.", "A cat was sitting on the rug."),
    (
        "Rates rose by **2%** in May.\n\n- Banks followed.",
        "Prices fell sharply last winter, economists said.",
    ),
    ("Yes.", "  Yes, I think so! "),
    ("Café au lait, s'il vous plaît.", "word " * 600),
]
# F1 from `bert_score.score(a, b, model_type=ENCODER, num_layers=4)`: bert-score 0.3.13, transformers 5.27.1.
BERT_SCORE = [0.819085, 0.423351, 0.733625, 0.152726]


def test_bertscore_equals_its_reference_package():
    scores = scored([*PAIRS, ("", "Yes.")], ["bertscore"], bertscore_model=ENCODER, bertscore_layer=4)
    assert list(scores["bertscore"]) == pytest.approx([*BERT_SCORE, np.nan], abs=1e-5, nan_ok=True)
    assert "is empty" in scores.attrs["notes"]["bertscore"]


def test_a_cross_encoder_reads_the_pair_in_its_order():
    from sentence_transformers import CrossEncoder

    pairs = [*PAIRS[:2], PAIRS[0][::-1]]
    scores = scored(pairs, ["cross_encoder"], cross_encoder=CROSS_ENCODER)["cross_encoder"]
    assert list(scores) == pytest.approx(CrossEncoder(CROSS_ENCODER).predict(pairs), abs=1e-4)
    assert scores[0] != pytest.approx(scores[2], abs=0.01)


@pytest.mark.parametrize(
    ("metric", "settings", "message"),
    [
        ("cross_encoder", {"cross_encoder": ENCODER}, "not a cross-encoder"),
        ("bertscore", {"bertscore_model": ENCODER, "bertscore_layer": 7}, "has 6 layers"),
    ],
)
def test_a_model_of_the_wrong_kind_is_refused(metric, settings, message):
    with pytest.raises(InputError, match=message):
        scored(PAIRS[:1], [metric], **settings)


def test_a_model_that_does_not_load_leaves_only_its_own_column_empty(tmp_path):
    scores = scored(PAIRS[:1], ["cross_encoder", "length"], cross_encoder=str(tmp_path))
    assert scores["cross_encoder"].isna().all() and scores["length"][0] == -6
    assert "--cross-encoder" in scores.attrs["notes"]["cross_encoder"]
