"""What a judge is asked, and how its answer is read."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from analysis.config.questions import Scale
from analysis.config.settings import StudyConfig
from analysis.kinds import UNFINISHED, StudyKind
from analysis.llm.calls import Call, Reply

NUMBER_ONLY = "Reply with the number alone, and nothing else."
UNREADABLE = "unreadable"
DECORATION = " \t\n*_`\"'“”[]().。"
INTRODUCTION = re.compile(r"(?:answer|rating|score)\W*?:", re.IGNORECASE)
NUMBERED = re.compile(r"(-?[0-9]{1,7})(?:[\s*=:.()–-]+(\D.*))?")


class Judgement(NamedTuple):
    value: int | None  # For the pair's own A and B.
    expected: float | None = None  # The mean of the answers, weighted by their probabilities.
    blank: str = ""  # Why there is no value.


def question_call(config: StudyConfig, scale: Scale, pair: Mapping[str, Any], swapped: bool) -> Call:
    """One question about one showing of a pair, in the words that annotators read."""
    text = config.text
    [round_] = (each for each in config.schedule if scale.name in each.scales)
    context = [
        (text.prompt, pair["prompt"]),
        (text.source, pair["source"]),
        (text.reference, pair["reference"]),
    ]
    left, right = (
        (pair["response_b"], pair["response_a"]) if swapped else (pair["response_a"], pair["response_b"])
    )
    single = config.kind == StudyKind.SINGLE
    responses = [(text.response, left)] if single else [(text.response_a, left), (text.response_b, right)]
    shown = [*((heading, body) for heading, body in context if body), *responses]
    parts = [
        round_.instructions or text.instructions,
        fenced(shown),
        *(f"## {scale.title}", scale.guidance, scale.question, scale.judge_options, NUMBER_ONLY),
    ]
    return Call(("\n\n".join(part.strip() for part in parts if part.strip()),), numbers=scale.judge_numbers)


def fenced(shown: list[tuple[str, str]]) -> str:
    """Each text in a code block under its heading."""
    # Longer than any in the texts, so that none can close its block and pose as an instruction.
    fence = "`" * max([3, *(len(run) + 1 for _, body in shown for run in re.findall("`+", body))])
    return "\n\n".join(f"## {heading}\n{fence}\n{body}\n{fence}" for heading, body in shown)


def second_call(call: Call, reply: Reply, scale: Scale) -> Call:
    reminder = f"That could not be read as an answer.\n\n{scale.judge_options}\n\n{NUMBER_ONLY}"
    return call._replace(turns=(*call.turns, reply.text, reminder))


def read_judgement(reply: Reply, scale: Scale, swapped: bool) -> Judgement:
    if reply.finish_reason in UNFINISHED:
        return Judgement(None, blank=reply.finish_reason)
    if (value := _value(reply.text, scale)) is None:
        return Judgement(None, blank=UNREADABLE)

    def own(shown: int) -> int:
        return scale.mirrored(shown) if swapped else shown

    expected = None
    chances = _probabilities(reply.alternatives, scale)
    if chances.get(value) and scale.number(value) is not None:
        weighted = sum(chance * (scale.number(own(each)) or 0) for each, chance in chances.items())
        expected = round(weighted / sum(chances.values()), 6)
    return Judgement(own(value), expected)


def _value(text: str, scale: Scale) -> int | None:
    """The whole reply must be one answer: its number, its label, or both."""
    text = text.strip(DECORATION)
    if introduction := INTRODUCTION.match(text):
        text = text[introduction.end() :].strip(DECORATION)
    words = {word.strip(DECORATION): value for word, value in scale.judge_words.items()}
    if not (numbered := NUMBERED.fullmatch(text)):
        return words.get(text.casefold()) if text else None
    value = _numbered(numbered[1], scale)
    return value if numbered[2] is None or words.get(numbered[2].casefold()) == value else None


def _numbered(text: str, scale: Scale) -> int | None:
    numbers = scale.judge_numbers
    if not re.fullmatch(r"0|-?[1-9][0-9]{0,6}", text) or int(text) not in numbers:
        return None
    return scale.values[numbers.index(int(text))]


def _probabilities(alternatives: Mapping[str, float], scale: Scale) -> dict[int, float]:
    """By value. None if the tokenizer may split numbers, since `1` could then be the start of `10`."""
    tokens = [(token.strip(), chance) for token, chance in alternatives.items()]
    numbers = scale.judge_numbers
    one_digit_each = len(numbers) <= 10 and all(0 <= number <= 9 for number in numbers)
    if not one_digit_each and (
        min(numbers[:11]) < 0 or not any(t.isdigit() and len(t) > 1 for t, _ in tokens)
    ):
        return {}
    chances: dict[int, float] = {}
    for token, chance in tokens:
        if (value := _numbered(token, scale)) is not None:
            chances[value] = chances.get(value, 0) + chance
    return chances
