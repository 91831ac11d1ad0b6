"""What is asked of a model and what comes back, whether it runs on a server or here."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from analysis.kinds import UNFINISHED, FinishReason
from analysis.tables.reasoning import without_reasoning
from analysis.tables.table import UNSTORABLE

REASONING_TAG = re.compile(r"</?(?:think|thinking|thought|reasoning)>|\[/?THINK\]", re.IGNORECASE)


class Call(NamedTuple):
    """Equal calls share one reply, so each sample of a prompt has its own `draw`."""

    turns: tuple[str, ...]  # The user's and the model's messages in turn, from the user's first.
    draw: tuple[int, ...] = ()
    numbers: Sequence[int] = ()  # The answers allowed, if the reply is to be one number.

    def messages(self, system: str | None) -> list[dict[str, str]]:
        roles = ("user", "assistant")
        turns = [{"role": roles[index % 2], "content": text} for index, text in enumerate(self.turns)]
        return [{"role": "system", "content": system}, *turns] if system else turns


@dataclass(frozen=True)
class Reply:
    text: str
    reasoning: str
    finish_reason: str  # A `FinishReason`, or a word of the server's own.
    tokens_in: int = 0
    tokens_out: int = 0
    # The probability of each token that could have stood where the text's first number begins.
    alternatives: Mapping[str, float] = field(default_factory=dict)


def tidy_reply(
    content: str,
    reasoning: str,
    finish_reason: str,
    tokens: tuple[int, int],
    alternatives: Mapping[str, float],
) -> Reply:
    """With the reasoning apart from the text, and with a reason for a reply that has no text."""
    content, reasoning = (UNSTORABLE.sub("\ufffd", text) for text in (content, reasoning))
    text = without_reasoning(content)
    inline = REASONING_TAG.sub("", content.removesuffix(text)).strip()
    if not text.strip() and finish_reason not in UNFINISHED:
        finish_reason = FinishReason.EMPTY
    return Reply(
        text, "\n\n".join(filter(None, (reasoning, inline))), str(finish_reason), *tokens, alternatives
    )


class Failure(NamedTuple):
    """A call that got no reply. It is not kept, so the next run makes it again."""

    message: str
    fatal: bool = False  # No further call would fare better.


# Stores a reply. It is called as soon as the reply arrives, from any thread.
Keep = Callable[[Call, Reply], None]


class Backend(Protocol):
    identity: str  # With the settings, it decides whether a kept reply may be used again.

    @property
    def decoding(self) -> str: ...

    def answer(self, calls: list[Call], keep: Keep) -> Iterator[tuple[Call, Reply | Failure]]:
        """The outcomes in any order. After a fatal failure no further call is started."""
