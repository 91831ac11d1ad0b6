"""Small cases, worked out from the definitions in docs/metrics.md."""

import pytest
from wordfreq import zipf_frequency

from analysis.errors import InputError
from analysis.metrics.catalog import METRICS, metric_for, score_columns
from analysis.metrics.definitions import stylistic
from analysis.metrics.scorer import Scorer
from analysis.metrics.text.response import Response
from analysis.metrics.text.views import read_views


def response(text):
    return Response(text, read_views(text))


def test_features_of_one_response():
    expected = {
        "length": 37,
        "header_use": 1,
        "list_use": 1,
        "emphasis_use": 1,
        "paragraph_density": 200 / 6,
        "list_density": 200 / 6,
        "emphasis_density": 100 / 6,
        "punctuation_density": 200 / 6,
        "word_frequency": sum(zipf_frequency(w, "en") for w in ["cats", "the", "cat", "sat", "it", "ran"])
        / 6,
        "readability": 0.39 * 6 / 3 + 11.8 * 1 - 15.59,
    }
    features = Scorer(expected).prepare(["# Cats\n\n- The **cat** sat.\n- It ran.\n"]).features
    assert {name: values[0] for name, values in features.items()} == pytest.approx(expected)


def test_concreteness_is_the_mean_over_rated_words():
    # Brysbaert, Warriner and Kuperman (2014) rate "apple" 5, the top of their scale.
    values = Scorer(["concreteness"]).prepare(["Apple qwxz apple", "belief"]).features["concreteness"]
    assert values[0] == 5
    assert values[1] < 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("At 3:30, 1,000 of 2.5 met: fine.", {"comma": 1, "colon": 1, "period": 1}),
        ("Well... no… see a.b", {"ellipsis": 2}),
        ("a—b – c -- d - e, 1–2 and 1-2 well-known", {"dash": 4, "comma": 1, "hyphen": 1}),
        ("Why (not); go? Go!", {"parenthesis": 2, "semicolon": 1, "question": 1, "exclamation": 1}),
        ("\"It's 'the dog's' and the cats' “bowl”", {"quote": 5}),
    ],
)
def test_punctuation_classes(text, expected):
    assert {name: n for name, n in stylistic.punctuation_profile(response(text)).items() if n} == expected


@pytest.mark.parametrize(
    ("text", "opens", "closes"),
    [
        ("Sure! Paris.", True, False),
        ("**Great question!** Paris.\n\nI hope this helps! 🙂", True, True),
        ("Here’s a poem:\n\n```\ncode\n```\n\nWould you like another?", True, True),
        ("Paris is the capital. Let me know if you need more.", False, True),
        ("Sure-footed goats climb. They enjoy heights.", False, False),
        ("Great Britain is an island.", False, False),
        ("Dear Sam,\n\nLet me know if you can come.\n\nBest regards,\n[Your Name]", False, False),
        ("Dear Sam,\n\nCome.\n\nBest,\nAl\n\nFeel free to adjust the tone.", False, True),
        ("```\nSure! Let me know.\n```", False, False),
    ],
)
def test_templates(text, opens, closes):
    assert stylistic.opening_template(response(text)) is opens
    assert stylistic.closing_template(response(text)) is closes


def test_further_encoders_get_their_own_columns():
    assert score_columns(["embedding", "bleu"], ["a/one", "b/two", "c/two/", "d/three", "a/one"]) == {
        "embedding": "a/one",
        "embedding@two-2": "b/two",
        "embedding@two-3": "c/two/",
        "embedding@three": "d/three",
        "bleu": None,
    }
    assert score_columns(["infomatch@two"], ["a/one", "b/two"]) == {"infomatch@two": "b/two"}


def test_columns_lead_back_to_their_entries():
    assert len(METRICS) == 27
    assert metric_for("embedding@two") is metric_for("embedding") is METRICS["embedding"]
    assert metric_for("bleu@two") is metric_for("bertscore") is None


def test_unknown_metric_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'rouge_l'"):
        score_columns(["rougeL"], ["a/one"])
