"""Language detection, and the model-written cases that default settings must score right."""

from pathlib import Path

import pandas as pd
import pytest
from rouge_score.rouge_scorer import RougeScorer

from analysis import measure_homogeneity, score
from analysis.config.settings import MetricSettings
from analysis.metrics.corpus import settle_language
from analysis.metrics.text.views import read_views
from tests.support.metrics import scored

CASES = Path(__file__).with_name("cases")
ENGLISH_ONLY = ["concreteness", "readability", "opening_template", "function_word_density"]
ENGLISH = "The cat sleeps on the sofa while the pupils are making their dinner."
FRENCH = "Le chat dort sur le canapé pendant que les élèves préparent leur dîner."
CHOPIN = "The piece that you are thinking of was written by Frédéric Chopin in his last years."


def test_default_settings_score_the_cases():
    scores = score(CASES / "scores.jsonl", ["rouge_l", "emphasis_use", "list_use"]).set_index("pair_id")
    expected = {"think_differ": 0, "think_same": 1, "stars": 0.6, "number_same": 1, "number_differ": 0.8}
    expected |= {"nfd": 1, "br": 1, "spanish": 1 / 3}
    assert scores.loc[list(expected), "rouge_l"].to_dict() == pytest.approx(expected)
    assert scores.loc["stars", "emphasis_use"] == 1


def test_other_languages_keep_their_accents_and_get_no_english_metric():
    overlap = ["rouge_l", "jaccard", "word_cosine"]
    scores = score(CASES / "french.csv", overlap + ENGLISH_ONLY).set_index("pair_id")
    assert (scores.loc[["de", "es", "fr2", "vi"], overlap] == 0).all(axis=None)
    assert scores[ENGLISH_ONLY].isna().all(axis=None)
    assert "'fr'" in scores.attrs["notes"]["readability"]
    assert "language:auto,usually-fr,py3langid" in scores.attrs["signatures"]["rouge_l"]


@pytest.mark.parametrize("majority", [ENGLISH, FRENCH], ids=["English", "French"])
def test_a_mixed_file_is_read_response_by_response(majority):
    rows = [(ENGLISH, CHOPIN), (FRENCH, FRENCH), ("Paris", "Lyon")]
    rows += [(f"{number} {majority}",) * 2 for number in range(9)]
    scores = scored(rows, ["readability", "word_frequency"])
    assert scores["readability"][:3].notna().tolist() == [True, False, majority == ENGLISH]
    assert scores["word_frequency"].notna().all()
    assert scores.loc[0, "readability"] == scored(rows[:1], ["readability"], language="en").iloc[0, 1]


@pytest.mark.parametrize(("french", "usual"), [(10, "en"), (140, "en"), (160, "fr"), (290, "fr")])
def test_the_usual_language_is_the_majoritys_however_narrow(french, usual):
    texts = [f"{number} {FRENCH if number < french else ENGLISH}" for number in range(300)]
    assert settle_language(MetricSettings(), texts).usual_language == usual


def test_a_short_text_among_english_ones_is_not_cut_into_a_match():
    rows = [("Der Herr Müller", "Der Herr Möller"), ("Frédéric Chopin", CHOPIN), (ENGLISH, CHOPIN)]
    scores = scored(rows, ["rouge_l"])["rouge_l"]
    assert scores[:2].tolist() == pytest.approx([2 / 3, 2 * 2 / (2 + 16)])


def test_english_with_accents_equals_rouge_score():
    rows = [(CHOPIN, ENGLISH), (CHOPIN, "Chopin"), (CHOPIN, CHOPIN.replace("last", "early"))]
    expected = [RougeScorer(["rougeL"]).score(*row)["rougeL"].fmeasure for row in rows]
    assert scored(rows, ["rouge_l"])["rouge_l"].tolist() == pytest.approx(expected)


def test_the_cache_keeps_the_readings_of_a_text_apart():
    pytest.importorskip("en_core_web_sm")
    for language, has_value in [("auto", False), ("en", True), ("auto", False)]:
        scores = scored([(FRENCH, ENGLISH)], ["pos_profile"], language=language)
        assert scores["pos_profile"].notna().all() == has_value


def test_homogeneity_reads_short_answers_in_the_language_of_the_rest():
    rows = [(f"q{row // 2}", f"m{row % 2}", f"{row} {FRENCH}" if row > 1 else "Oui") for row in range(12)]
    results = measure_homogeneity(
        pd.DataFrame(rows, columns=["prompt", "model", "response"]), ["readability"]
    )
    assert results.distances["prompts"].tolist() == [0]


@pytest.mark.parametrize(
    ("text", "content", "emphases", "items"),
    [
        ("2*5=10 and 5*2=10", ["2*5=10 and 5*2=10"], 0, 0),
        ("x**2 + y**2 and (a+b)*c*(d)", ["x**2 + y**2 and (a+b)*c*(d)"], 0, 0),
        ("**So 2*3*4** is **A**ll", ["So 2*3*4 is All"], 2, 0),
        ("*Titanic*(1997)", ["Titanic(1997)"], 1, 0),
        ("1.", ["1."], 0, 0),
        ("42) is it", ["42) is it"], 0, 0),
        ("1969. Moon\n1989. Wall", ["1969. Moon", "1989. Wall"], 0, 2),
        ("1. One\n\nthen\n\n2. Two", ["One", "then", "Two"], 0, 2),
    ],
)
def test_arithmetic_and_years_are_content(text, content, emphases, items):
    views = read_views(text)
    assert (views.content, views.emphases, views.list_items) == (content, emphases, items)
