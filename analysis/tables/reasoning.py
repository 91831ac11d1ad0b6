"""Telling a response from the reasoning that a model wrote before it."""

import re

_NAME = r"(?:think|thinking|thought|reasoning)"
_OPENING = re.compile(rf"\s*(?:<({_NAME})>|\[THINK\])", re.IGNORECASE)
_ANY_OPENING = re.compile(rf"<{_NAME}>", re.IGNORECASE)
# One in the middle of a sentence is only mentioned.
_LONE_CLOSING = re.compile(
    r"(?:^|(?<=[.!?。]))</think(?:ing)?>|</think(?:ing)?>(?=[ \t\r]*$)", re.IGNORECASE | re.MULTILINE
)
# The response's first line keeps its indentation.
_GAP = re.compile(r"\s*\n|\s*")


def without_reasoning(text: str) -> str:
    """The text after its leading reasoning blocks. Empty if one never closes: the model was cut off."""
    start = 0 if _OPENING.match(text) else _end_of_unopened_block(text)
    while opening := _OPENING.match(text, start):
        tag = f"</{opening[1]}>" if opening[1] else r"\[/THINK\]"
        if not (closing := re.compile(tag, re.IGNORECASE).search(text, opening.end())):
            return ""
        start = closing.end()
    return _GAP.sub("", text[start:], count=1) if start else text


def _end_of_unopened_block(text: str) -> int:
    """Some chat templates put the opening tag into the prompt, so the model writes only the closing one."""
    if "</" not in text or not (closing := _LONE_CLOSING.search(text)):  # The first test is far quicker.
        return 0
    before = text[: closing.start()]
    in_code = before.count("```") % 2
    return 0 if in_code or _ANY_OPENING.search(before) else closing.end()
