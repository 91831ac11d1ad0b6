"""A model's yes-or-no labels of single responses: stock openings and closings, and screening."""

from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from typing import Any

import pandas as pd

from analysis.errors import plural
from analysis.kinds import UNFINISHED
from analysis.llm.calls import Call, Reply
from analysis.llm.client import ModelRun, open_clients
from analysis.llm.endpoints import choose_endpoints
from analysis.llm.questioning import DECORATION, fenced
from analysis.metrics.catalog import METRICS, Metric
from analysis.metrics.text.response import Response
from analysis.progress import Progress, silent


class Check(StrEnum):
    """What a response is screened for, after Qiu, Hu, Ding and Underwood."""

    RELEVANCE = "relevance"
    COMPLETENESS = "completeness"
    FOCUS = "focus"


# Part of the signature. Raise it when a question changes.
QUESTIONS = "q1"
TEMPLATE_QUESTIONS = {
    "opening_template": "Before its content, does the response open with a courtesy or a remark about the "
    'request or the answer, such as "Sure!", "Good question" or "Here is a list"?',
    "closing_template": "Does the response end with a stock offer or farewell to the user, such as "
    '"I hope this helps"? The closing lines of a letter, speech or card that was asked for do not count.',
}
# A yes is a failure.
CHECK_QUESTIONS = {
    Check.RELEVANCE: "Does the response refuse the request, treat another subject, or argue the opposite "
    "of what was asked?",
    Check.COMPLETENESS: "Does the response break off before its end, consist of a mere stub, or fill up with "
    "junk such as one sentence over and over? A short answer can be complete.",
    Check.FOCUS: "Does the response hold text that was not meant for the user, such as logs, metadata, tool "
    "calls or the markers of private reasoning? Introductions, caveats and extra detail are meant for them.",
}
LENIENCY = "Ignore quality, accuracy and formatting. If in doubt, the answer is no."
ANSWER_FORM = "Reply with one digit and nothing else: 1 for yes, 0 for no."
ANSWERS = {"0": False, "1": True}


class Labeller:
    """A model that labels responses, at temperature 0 unless its entry in an endpoints file sets another.

    Args:
        model: Its name, or with `local` its folder.
        progress: Called with a stage's name, the units done and the units in all.
        where: `base_url` and `api_key_env`, or `local=True`, or `endpoints`, as for `generate`.
    """

    def __init__(self, model: str, *, progress: Progress = silent, **where: Any) -> None:
        [endpoint] = choose_endpoints([model], **where)
        endpoint = endpoint.model_copy(update={"temperature": endpoint.temperature or 0.0})
        # The client's own name for the stage changes with every reply, and would start a new bar.
        stage = f"Asking {endpoint.name}"
        [self._client] = open_clients([endpoint], lambda _, done, total: progress(stage, done, total))
        self.name = endpoint.name
        self._unread: set[Call] = set()

    @property
    def metrics(self) -> list[Metric]:
        """To pass as `plugins`. They take the place of the rules for stock openings and closings."""
        return [
            Metric(
                name,
                METRICS[name].dimension,
                METRICS[name].type,
                f"{METRICS[name].description} (model-labelled)",
                partial(self._label, question),
                method=f"model-labelled:{self.name},{QUESTIONS}",
                undefined_when="is empty or got no readable label from the model",
                batched=True,
                given_by=f"--label-model {self.name}",
            )
            for name, question in TEMPLATE_QUESTIONS.items()
        ]

    def screen(self, prompts: Sequence[str], responses: Sequence[str]) -> pd.DataFrame:
        """A row for each response and a column for each `Check`: 1 if it fails, and NaN with no answer."""
        shown = [
            fenced([("Request", prompt), ("Response", response)]) if response.strip() else ""
            for prompt, response in zip(prompts, responses, strict=True)
        ]
        answers = {check.value: self._ask(shown, f"{CHECK_QUESTIONS[check]} {LENIENCY}") for check in Check}
        return pd.DataFrame(answers, dtype=float)

    @property
    def notes(self) -> list[str]:
        """What was spent, and how many answers could not be read."""
        unread = f"{self.name} gave no readable answer to {plural(len(self._unread), 'question')}."
        return [self._client.usage.spent, *[unread] * bool(self._unread)]

    def _label(self, question: str, responses: list[Response]) -> list[bool | None]:
        shown = [fenced([("Response", each.text)]) if each.text.strip() else "" for each in responses]
        return self._ask(shown, question)

    def _ask(self, texts: list[str], question: str) -> list[bool | None]:
        """An unreadable answer is asked for again, unless refused or cut off. Empty texts are skipped."""
        calls = {
            text: Call((f"{text}\n\n{question}\n{ANSWER_FORM}",), numbers=(0, 1)) for text in texts if text
        }
        replies = self._replies(list(calls.values()))
        again = {
            call: call._replace(turns=(*call.turns, reply.text, ANSWER_FORM))
            for call, reply in replies.items()
            if _read(reply) is None and reply.finish_reason not in UNFINISHED
        }
        second = self._replies(list(again.values()))
        answers = {call: _read(second[again[call]] if call in again else replies[call]) for call in replies}
        self._unread |= {call for call, answer in answers.items() if answer is None}
        return [answers[calls[text]] if text else None for text in texts]

    def _replies(self, calls: list[Call]) -> dict[Call, Reply]:
        """Raises ShortRun unless every call has one."""
        replies = self._client.ask(calls)
        ModelRun(pd.DataFrame(), [self._client.usage], []).complete_rows()
        return replies


def _read(reply: Reply) -> bool | None:
    return None if reply.finish_reason in UNFINISHED else ANSWERS.get(reply.text.strip(DECORATION))
