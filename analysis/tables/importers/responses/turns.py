"""Conversations: their turns as text, and the transcript that annotators read."""

from collections.abc import Sequence
from typing import Any

from analysis.tables.formats.cells import as_text

Turn = tuple[str, str]  # The role and the text.
USER, ASSISTANT = "user", "assistant"
ROLES = {"human": USER, "gpt": ASSISTANT, "model": ASSISTANT, "bot": ASSISTANT, "developer": "system"}
REASONING_PARTS = ("thinking", "reasoning", "redacted_thinking")

# Two columns that importers add. Models that are asked the same may each have had their own earlier
# replies or chat template; the first column is the prompt without those. The second lists those replies.
SHARED_PROMPT, EARLIER_REPLIES = "the prompt that models share", "earlier replies"


def is_conversation(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and ("role" in first or {"from", "value"} <= first.keys())


def content_text(content: Any) -> str:
    """A message's content is text, null, an object, or a list of parts. A part without text is named."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(content_text, content)))
    if not isinstance(content, dict):
        return as_text(content)
    if content.get("type") in REASONING_PARTS:
        return ""
    for key in ("text", "answer", "content", "refusal"):
        if content.get(key):
            return content_text(content[key])
    kind = as_text(content.get("type"))
    return f"[{kind}]" if kind and not kind.endswith("text") else ""


def message_text(message: dict[str, Any]) -> str:
    return content_text(
        message.get("content") or message.get("value") or message.get("parts") or message.get("refusal")
    )


def turns_of(messages: list[Any]) -> list[Turn]:
    turns = []
    for message in messages:
        if isinstance(message, dict):
            role = as_text(message.get("role") or message.get("from")).lower()
            turns.append((ROLES.get(role, role), message_text(message)))
    return turns


def split_at_response(turns: list[Turn]) -> tuple[list[Turn], str]:
    """The turns before the last assistant turn, and its text. Without one, all turns and no text."""
    for index in reversed(range(len(turns))):
        if turns[index][0] == ASSISTANT:
            return turns[:index], turns[index][1]
    return turns, ""


def transcript(turns: Sequence[Turn]) -> str:
    """A lone turn is shown as it is, so that it equals the same prompt in a plain file."""
    if len(turns) == 1:
        return turns[0][1]
    spoken = [(role, text) for role, text in turns if text]
    if len(spoken) == 1:
        return spoken[0][1]
    return "\n\n".join(f"**{role.capitalize()}:**\n\n{text}" for role, text in spoken)


def user_transcript(turns: Sequence[Turn]) -> str:
    return transcript([turn for turn in turns if turn[0] == USER])
