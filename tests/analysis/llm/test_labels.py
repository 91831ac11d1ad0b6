"""A model's labels of stock phrases, and its screening."""

import numpy as np
import pandas as pd
import pytest

from analysis import InputError, Labeller, measure_homogeneity, score
from analysis.llm.labels import CHECK_QUESTIONS, TEMPLATE_QUESTIONS, Check
from tests.support.chat_server import completion, error
from tests.support.corpora import planted
from tests.support.metrics import pair_table


def says_yes_to(markers):
    """A model that answers yes where a question meets its marker."""

    def respond(request):
        asked = request["messages"][0]["content"]
        return str(int(any(question in asked and marker in asked for question, marker in markers.items())))

    return respond


def test_a_model_takes_the_place_of_the_rules_and_is_asked_once(serve):
    server = serve(says_yes_to({TEMPLATE_QUESTIONS["opening_template"]: "Bien sûr"}))
    pairs = pair_table(("Bien sûr ! Oui.", "Sure! Yes."), ("Sure! Yes.", ""))
    for _ in range(2):
        scores = score(pairs, [], plugins=Labeller("m", base_url=server.url).metrics, per_response=True)
    np.testing.assert_array_equal(scores[["opening_template_a", "opening_template_b"]], [[1, 0], [0, np.nan]])
    assert list(scores.loc[0, ["opening_template", "closing_template"]]) == [0, 1]
    assert "model-labelled:m" in scores.attrs["signatures"]["opening_template"]
    assert [request["temperature"] for request in server.requests] == [0] * 4


@pytest.mark.parametrize(
    ("replies", "label", "calls"),
    [
        (["Maybe 1", "**1**."], 1, 6),
        (["10", "Yes or no"], np.nan, 6),
        ([completion("1", "length")], np.nan, 3),
    ],
)
def test_an_unreadable_answer_is_asked_for_once_more_and_then_counted(serve, replies, label, calls):
    server = serve(lambda request: replies[len(request["messages"]) // 2])
    labeller = Labeller("m", base_url=server.url)
    np.testing.assert_array_equal(labeller.screen(["Why?"], ["Because."]), [[label] * 3])
    assert len(server.requests) == calls
    assert ("no readable answer to 3 questions" in labeller.notes[-1]) == np.isnan(label)


def test_a_failed_call_never_becomes_a_label(serve):
    labeller = Labeller("m", base_url=serve(lambda request: error(401, "Incorrect API key")).url)
    with pytest.raises(InputError, match="no reply"):
        score(pair_table(("a", "b")), [], plugins=labeller.metrics)


def test_screening_gives_each_models_rate_and_the_filter_follows_it(serve, tmp_path):
    corpus = planted(4, {"ash": 2, "birch": 2})
    corpus.loc[[0, 4], "response"] += " [usage: 42 tokens]"
    corpus.loc[2, "response"] = "I cannot help."
    markers = {CHECK_QUESTIONS[Check.FOCUS]: "[usage", CHECK_QUESTIONS[Check.RELEVANCE]: "I cannot"}
    labeller = Labeller("m", base_url=serve(says_yes_to(markers)).url)
    results = measure_homogeneity(corpus, "jaccard", screen_with=labeller, filter=True, out=tmp_path / "out")
    rates = results.screening[[f"fails_{check}_rate" for check in Check]]
    np.testing.assert_array_equal(rates, [[0, 0, 2 / 8], [1 / 8, 0, 0]])
    assert sorted(results.flagged["problem"]) == ["focus", "focus", "relevance"]
    sound = measure_homogeneity(corpus.drop([0, 2, 4]), "jaccard")
    pd.testing.assert_frame_equal(results.distances, sound.distances)
    assert "fail each check (model-labelled)" in (tmp_path / "out/report.html").read_text()
