from math import log

import pandas as pd
import pytest

from analysis import InputError, analyze, judge
from analysis.config.files import parse_config
from analysis.config.questions import Choice, Points, Preference, Slider
from analysis.kinds import Level
from analysis.llm.calls import Reply
from analysis.llm.questioning import read_judgement
from analysis.tables.judges import judge_answers
from tests.support.chat_server import completion, error, in_turn

PAIRS = pd.DataFrame({"pair_id": ["p"], "prompt": "Task", "response_a": "GOOD", "response_b": "BAD ```"})
PREFERENCE = parse_config(
    {"scales": [{"name": "better", "type": "preference"}, {"name": "why", "type": "text"}]}
)
POINTS, TEN = Points(name="x"), Points(name="x", labels=[str(number) for number in range(11)])


@pytest.mark.parametrize(
    ("scale", "text", "value"),
    [
        *(
            (POINTS, text, 4)
            for text in ("4", " **4**.", "Answer: 4", "4 = Clearly similar", "clearly similar")
        ),
        *(
            (POINTS, text, None)
            for text in ("6", "3 or 4", "4.5", "3-4", "Not 4", "4 = Very different", "-4")
        ),
        (TEN, "0", 1),
        (Slider(name="x", low=-5, high=5), "-3", -3),
        (Preference(name="x"), "B", 3),
        (Choice(name="x", labels=["cat", "dog"]), "2", 2),
    ],
)
def test_an_answer_is_read_strictly(scale, text, value):
    assert read_judgement(Reply(text, "", "stop"), scale, False).value == value


def test_probabilities_are_not_used_where_one_may_begin_ten():
    assert (
        read_judgement(Reply("10", "", "stop", alternatives={"1": 0.9, "9": 0.1}), TEN, False).expected
        is None
    )


def test_preferences_and_their_probabilities_are_mirrored_back(serve):
    def respond(request):
        text = request["messages"][0]["content"]
        chances = {"1": 0.6, "2": 0.2} if text.index("GOOD") < text.index("BAD") else {"3": 0.9, "1": 0.1}
        top = [{"token": token, "logprob": log(chance)} for token, chance in chances.items()]
        return completion(
            top[0]["token"], logprobs={"content": [{"token": "2?"}, top[0] | {"top_logprobs": top}]}
        )

    server = serve(respond)
    rows = judge(PAIRS, "m", config=PREFERENCE, base_url=server.url, out="judges.csv")
    assert rows[["swapped", "better", "better_expected"]].to_numpy().tolist() == [
        [False, "a", 0.75],
        [True, "a", 0.8],
    ]
    assert "````\nBAD ```\n````" in server.requests[0]["messages"][0]["content"]
    [joined] = judge_answers("judges.csv", {"better": Level.PREFERENCE}).itertuples()
    assert (joined.answer, joined.metric, joined.consistent, joined.left) == (1, 0.775, 1, 0)
    with pytest.raises(InputError, match="a model's, not people's"):
        analyze("judges.csv")


def test_a_judge_that_always_picks_the_left_gives_a_tie(serve):
    server = serve(lambda request: error(400, "Logprobs is not enabled") if "logprobs" in request else "1")
    rows = judge(PAIRS, "m", config=PREFERENCE, base_url=server.url)
    [joined] = judge_answers(rows, {"better": Level.PREFERENCE}).itertuples()
    assert (joined.answer, joined.metric, joined.consistent, joined.left) == (0, 0, 0, 1)


def test_an_unreadable_answer_is_asked_again_once_and_a_refusal_is_not(serve):
    scales = [{"name": name, "question": f"Is it {name}?"} for name in ("late", "never", "refused")]
    config = parse_config({"design": {"show": "single"}, "scales": scales, "text": {"instructions": "OURS"}})
    server = serve(in_turn("Hm", "Hm", completion(None, refusal="No"), "2", "Hm"))
    response = pd.DataFrame(
        [
            {
                "pair_id": "r",
                "prompt": "P",
                "source": "The whole article.",
                "reference": "GOLD",
                "response": "R",
            }
        ]
    )
    rows = judge(response, "m", config=config, base_url=server.url, concurrency=1)
    assert rows[["pair_id", "late", "never_blank", "refused_blank"]].to_numpy().tolist() == [
        ["r", 2, "unreadable", "refusal"]
    ]
    assert len(server.requests) == 5 and "2 of 3 answers left blank" in rows.attrs["notes"][0]
    sent = server.requests[0]["messages"][0]["content"]
    assert all(
        part in sent for part in ("OURS", "The whole article.", "GOLD", "Is it late?", "5 = Excellent")
    )
