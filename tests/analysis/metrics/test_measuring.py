import pandas as pd
import pytest

from analysis import score
from analysis.metrics import measuring
from analysis.metrics.definitions import lexical
from analysis.metrics.models.hub import Unavailable

PAIRS = pd.DataFrame(
    {
        "response_a": [
            "The old dog sleeps in the garden, and the children play outside.",
            "Der alte Hund schläft im Garten, und die Kinder spielen draußen.",
        ],
        "response_b": "- A short list of things that we should buy today!",
    }
)
METRICS = ["concreteness", "list_use", "punctuation_profile", "word_frequency"]


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRJURY_CACHE", str(tmp_path))


def test_a_second_run_measures_nothing_and_gives_the_same_values_and_notes(monkeypatch):
    first = score(PAIRS, METRICS)
    monkeypatch.setattr(measuring, "measure", None)

    second = score(PAIRS, METRICS)

    pd.testing.assert_frame_equal(first, second, check_exact=True)
    assert first.attrs == second.attrs
    assert "found: 'de'" in second.attrs["notes"]["concreteness"]


@pytest.mark.parametrize("lacking", ["en", "de"])
def test_a_word_list_that_was_missing_is_used_once_it_is_there(monkeypatch, lacking):
    def zipf(word, language, real=lexical._zipf):
        if language == lacking:
            raise Unavailable("Not installed.")
        return real(word, language)

    with monkeypatch.context() as patch:
        patch.setattr(lexical, "_zipf", zipf)
        assert score(PAIRS, METRICS)["word_frequency"].isna().tolist() == [lacking == "en", True]
    assert score(PAIRS, METRICS)["word_frequency"].notna().all()
