"""Responses that went wrong: empty, cut off or looping. The rules favour precision over recall."""

import re
from enum import StrEnum
from typing import Literal

import pandas as pd

from analysis.llm.labels import Check, Labeller
from analysis.metrics.text.response import spaced_lower, tokens


class Problem(StrEnum):
    EMPTY = "empty"
    CUT_OFF = "cut_off"
    LOOPING = "looping"


LOOP_WORDS = 4
LOOP_SHARE = 0.7
MIN_LOOP_WORDS = 20
# A loop often starts late, so tails of these lengths in words are checked as well as the whole.
LOOP_TAILS = (50, 200)
CHARACTER_LOOP = re.compile(r"([^\s=_-])\1{199}")

MIN_CUT_WORDS = 30
PHRASE_WORDS = 4
SENTENCE_WORDS = 6
FENCE = re.compile(r"^[ \t]*```[^`\n]*$", re.MULTILINE)
DANGLING = re.compile(r"(?:[,(，、]| (?:the|an?|and|or|of|to|with|your|their))$")
OPEN_BOLD = re.compile(r"(?:^|\s)\*\*\w[^*]*\Z")
# A stop after a digit may only number a list item.
INNER_STOP = re.compile(r"\D[.!?।؟]\W{0,3}\s|[。！？]")
FINAL_STOP = re.compile(r"[.!?:…。！？：।؟]\W{0,9}$")
NOT_A_WORD = re.compile(r"[#@/=]|www\.")


def problem(text: str) -> Problem | Literal[""]:
    """Empty for a sound response. A loop that was cut off counts as a loop."""
    if not text.strip():
        return Problem.EMPTY
    if _loops(text):
        return Problem.LOOPING
    return Problem.CUT_OFF if _is_cut_off(text.rstrip()) else ""


def screened_by(labeller: Labeller, frame: pd.DataFrame) -> pd.DataFrame:
    """Adds a column for each `Check`. The first one failed is the `problem` where the rules found none."""
    requests = (frame["prompt"] + "\n\n" + frame["source"]).str.strip()
    failed = labeller.screen(list(requests), list(frame["response"])).set_axis(frame.index)
    first = (failed == 1).idxmax(axis=1).where((failed == 1).any(axis=1), "")
    return frame.join(failed).assign(problem=frame["problem"].mask(frame["problem"] == "", first))


def screening_rates(frame: pd.DataFrame) -> pd.DataFrame:
    """For each model, its responses with each problem, and those that repeat one of its own.

    Where a model screened them, also those that fail each check, as a share of those that it answered for.
    """
    flags = pd.DataFrame({name.value: frame["problem"] == name for name in Problem})
    flags["duplicate"] = frame.duplicated(["prompt_id", "model", "response"])
    flags = flags.join(frame.filter(list(Check)).add_prefix("fails_"))
    groups = flags.groupby(frame["model"])
    parts = [groups.size().rename("responses"), groups.sum().astype(int), groups.mean().add_suffix("_rate")]
    return pd.concat(parts, axis=1).reset_index()


def _loops(text: str) -> bool:
    words = tokens([text], language="")
    tails = [words, *(words[-size - LOOP_WORDS + 1 :] for size in LOOP_TAILS)]
    return (len(words) >= MIN_LOOP_WORDS and any(map(_repeats, tails))) or bool(CHARACTER_LOOP.search(text))


def _repeats(words: list[str]) -> bool:
    count = len(words) - LOOP_WORDS + 1
    phrases = zip(*(words[start:] for start in range(LOOP_WORDS)), strict=False)
    # Phrases repeat no more often than their first words, which are quicker to check.
    return all(1 - len(set(items)) / count >= LOOP_SHARE for items in (words[:count], phrases))


def _is_cut_off(text: str) -> bool:
    if len(FENCE.findall(text)) % 2 and not text.endswith("```"):
        return True
    *earlier, last = text.splitlines()
    if DANGLING.search(last) and _length(last) >= PHRASE_WORDS:
        return True
    if FINAL_STOP.search(last) or _length(text) < MIN_CUT_WORDS:
        return False
    if OPEN_BOLD.search(last):
        return True
    if not last[-1].isalpha() or NOT_A_WORD.search(last.split()[-1]) or _length(last) < SENTENCE_WORDS:
        return False
    # Lists and verse often go without full stops, so a missing one counts only where the rest have theirs.
    stops = [bool(FINAL_STOP.search(line)) for line in earlier if _length(line) >= SENTENCE_WORDS]
    if earlier and earlier[-1].strip() and not FINAL_STOP.search(earlier[-1]):
        stops = []
    return sum(stops) >= 0.75 * len(stops) if stops else bool(INNER_STOP.search(last))


def _length(text: str) -> int:
    return len(spaced_lower([text]).split())
