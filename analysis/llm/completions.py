"""Reading what a chat endpoint sends back: a reply, or an error and what to do about it."""

import json
import re
from enum import Enum, auto
from itertools import accumulate
from math import exp
from typing import Any

from analysis.kinds import FinishReason
from analysis.llm.calls import Reply, tidy_reply
from analysis.tables.reasoning import without_reasoning

# Servers disagree on status codes: a wrong key or an empty account can be a 400, and no credit a 429.
NO_CREDIT = re.compile(r"insufficient[_ ](quota|credit|balance)|credit balance", re.IGNORECASE)
WRONG_KEY = re.compile(r"api[_ -]?key", re.IGNORECASE)
WRONG_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|valid) model|model\b.*\b(not found|not exist)", re.I
)
ABOUT_THE_PROMPT = re.compile(r"context|too long|content[_ ](filter|policy)|moderation|flagged", re.I)
FINISH_REASONS = {"max_tokens": FinishReason.LENGTH, "model_length": FinishReason.LENGTH}
BROKEN_OFF = ("error", "abort")


class Trouble(Enum):
    PASSING = auto()  # Try again.
    BUSY = auto()  # Try again, with fewer calls at once.
    PROMPT = auto()  # This prompt cannot be answered, but others can.
    REJECTED = auto()  # It is not known whether others can.
    UNREACHABLE = auto()
    WRONG_KEY = auto()
    WRONG_MODEL = auto()
    NO_CREDIT = auto()
    REDIRECTED = auto()


class CallError(Exception):
    def __init__(self, trouble: Trouble, detail: str, wait: float = 0) -> None:
        super().__init__(detail)
        self.trouble, self.detail, self.wait = trouble, detail, wait


def read_completion(body: bytes, with_alternatives: bool) -> Reply:
    """The reply in the body of a 200, which may hold an error instead."""
    try:
        completion = json.loads(body)
        if isinstance(completion, list):
            completion = completion[0]
        if error := completion.get("error") or completion["choices"][0].get("error"):
            code = str(error.get("code")) if isinstance(error, dict) else ""
            raise status_error(int(code) if re.fullmatch(r"[45]\d\d", code) else 502, error)
        return _reply(completion["choices"][0], completion.get("usage") or {}, with_alternatives)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise CallError(Trouble.PASSING, "the answer is not a chat completion") from None


def status_error(status: int, error: Any, wait: float = 0) -> CallError:
    """`error` is the body in any of its shapes: a text, an object, or a list of them."""
    while isinstance(error, list | dict) and error:
        inner = error[0] if isinstance(error, list) else error.get("error")
        if not inner:
            break
        error = inner
    message = error.get("message") or error.get("detail") or "" if isinstance(error, dict) else error or ""
    return CallError(_trouble(status, str(error)), f"{status} {message}".strip(), wait)


def _trouble(status: int, said: str) -> Trouble:
    if status == 402 or NO_CREDIT.search(said):
        return Trouble.NO_CREDIT
    if status in (429, 503, 529):
        return Trouble.BUSY
    if status in (408, 409) or status >= 500:
        return Trouble.PASSING
    if status < 400:
        return Trouble.REDIRECTED
    if status == 401 or WRONG_KEY.search(said):
        return Trouble.WRONG_KEY
    if status in (404, 405) or WRONG_MODEL.search(said):
        return Trouble.WRONG_MODEL
    if status == 413 or ABOUT_THE_PROMPT.search(said):
        return Trouble.PROMPT
    return Trouble.WRONG_KEY if status == 403 else Trouble.REJECTED


def _reply(choice: dict[str, Any], usage: dict[str, Any], with_alternatives: bool) -> Reply:
    finish = (choice.get("finish_reason") or FinishReason.STOP).lower()
    if finish in BROKEN_OFF:
        raise CallError(Trouble.PASSING, "the server broke the reply off")
    # A filtered reply may come with no message at all.
    message = choice.get("message") or {} if finish == FinishReason.CONTENT_FILTER else choice["message"]
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    if message.get("refusal") and finish != FinishReason.CONTENT_FILTER:
        content, finish = content or message["refusal"], FinishReason.REFUSAL
    tokens = (choice.get("logprobs") or {}).get("content") if with_alternatives else None
    return tidy_reply(
        content,
        message.get("reasoning") or message.get("reasoning_content") or "",
        FINISH_REASONS.get(finish, finish),
        (int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)),
        _alternatives(without_reasoning(content).strip(), tokens) if tokens else {},
    )


def _alternatives(text: str, tokens: list[dict[str, Any]]) -> dict[str, float]:
    """Some servers list the reasoning's tokens too, so the text is looked for from the end."""
    start, digit = "".join(token["token"] for token in tokens).rfind(text), re.search("[0-9]", text)
    if start < 0 or not digit:
        return {}
    ends = accumulate(len(token["token"]) for token in tokens)
    chosen = next(token for token, end in zip(tokens, ends, strict=True) if end > start + digit.start())
    return {
        other["token"]: exp(min(other["logprob"], 0))
        for other in chosen.get("top_logprobs") or ()
        if other.get("logprob") is not None
    }
