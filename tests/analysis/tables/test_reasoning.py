import pandas as pd
import pytest

from analysis import InputError, measure_homogeneity, score
from analysis.config.settings import MetricSettings
from analysis.tables.texts import read_texts


def table(*responses):
    rows = [(f"q{row // 2}", f"m{row % 2}", text) for row, text in enumerate(responses)]
    return pd.DataFrame(rows, columns=["prompt", "model", "response"])


@pytest.mark.parametrize(
    ("text", "response"),
    [
        ("<think>\nHmm.\n</think>\n\nParis", "Paris"),
        (" \n<Thinking>Hmm.</Thinking> Paris", "Paris"),
        ("[THINK]Hmm.[/THINK]Paris", "Paris"),
        ("<think></think>\n<think>Hmm.</think>\n\n    x = 1", "    x = 1"),
        ("Hmm, let me see\n</think>\n\nParis", "Paris"),
        ("Hmm.</think>Paris", "Paris"),
        ("<think>Hmm.</think>End it with </think>\n", "End it with </think>\n"),
        ("<think>Hmm, and then", ""),
    ],
)
def test_leading_reasoning_is_set_aside_and_counted(text, response):
    texts = read_texts([table(text, "Lyon")], keep_empty=True)
    assert texts.frame["response"].tolist() == [response, "Lyon"]
    assert "of 1 response." in texts.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "Use <think>\nand\n</think>\nfor it",
        "The </think> tag ends it",
        "So:\n```\n</think>\n```",
        " <b>x</b>",
    ],
)
def test_a_response_about_the_tags_stays_whole(text):
    texts = read_texts([table(text)])
    assert (texts.frame["response"].tolist(), texts.notes) == ([text], [])


def test_a_study_skips_reasoning_that_never_ends():
    texts = read_texts([table("<think>Hmm", "Lyon", "Nice")])
    assert texts.frame["response"].tolist() == ["Lyon", "Nice"]
    assert "never ends, in 1 response" in texts.notes[1]
    with pytest.raises(InputError, match=r"only reasoning.*keep_reasoning"):
        read_texts([table("<think>Hmm")])


@pytest.mark.parametrize(("keep", "similarity"), [(False, 1), (True, 0.4)])
def test_score_and_homogeneity_follow_the_setting(keep, similarity):
    responses = table(
        *(f"{start}{city}" for city in ("Paris", "Rome") for start in ("<think>Hm</think>", ""))
    )
    settings = MetricSettings(keep_reasoning=keep)
    scores = score(responses, ["rouge_l"], settings=settings)
    results = measure_homogeneity(responses, ["rouge_l"], settings=settings)
    assert scores["rouge_l"].tolist() == pytest.approx([similarity] * 2)
    assert results.distances["inter"].tolist() == pytest.approx([1 - similarity])
    for notes in (scores.attrs["notes"].values(), results.notes):
        assert any("of 2 responses" in note for note in notes) != keep
