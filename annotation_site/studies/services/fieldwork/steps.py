"""The order of pages in a sitting. Each round is instructions, practice, then the seat's pairs."""

from enum import StrEnum
from typing import NamedTuple

from analysis.config.questions import Scale, Value
from analysis.config.settings import StudyConfig
from analysis.config.wording import PracticePair


class Stage(StrEnum):
    INSTRUCTIONS = "instructions"
    PRACTICE = "practice"
    FEEDBACK = "feedback"
    PAIR = "pair"
    CHECK = "check"


class Step(NamedTuple):
    round: int
    stage: str  # A `Stage`, unless a form sent something else.
    number: int = 0  # Of the practice pair or the position. A check has the position before it.


def scales_in(config: StudyConfig, round_: int) -> list[Scale]:
    by_name = {scale.name: scale for scale in config.scales}
    return [by_name[name] for name in config.schedule[round_ - 1].scales]


def practice_in(config: StudyConfig, round_: int) -> list[PracticePair]:
    asked = set(config.schedule[round_ - 1].scales)
    return [pair for pair in config.text.practice if pair.feedback.keys() & asked]


def check_positions(config: StudyConfig, size: int) -> list[int]:
    """The first round's pairs that an instructed check follows: two, since one slip proves little."""
    return sorted({size // 3, 2 * size // 3} - {0}) if config.quality.instructed_check else []


def instructed_answers(config: StudyConfig, step: Step) -> dict[str, Value]:
    """What the check at this step asks for, on each scale that can be checked."""
    wanted = {scale.name: scale.instructed_answer(step.number) for scale in scales_in(config, step.round)}
    return {name: value for name, value in wanted.items() if value is not None}


def scales_at(config: StudyConfig, step: Step) -> list[Scale]:
    scales = scales_in(config, step.round)
    if step.stage == Stage.CHECK:
        return [scale for scale in scales if scale.name in instructed_answers(config, step)]
    return scales


def step_after(step: Step, config: StudyConfig, size: int) -> Step | None:
    """None after the last pair of the last round."""
    round_, stage, number = step
    if stage == Stage.PRACTICE:
        return Step(round_, Stage.FEEDBACK, number)
    if stage in (Stage.INSTRUCTIONS, Stage.FEEDBACK):
        more_practice = number < len(practice_in(config, round_))
        return Step(round_, Stage.PRACTICE, number + 1) if more_practice else Step(round_, Stage.PAIR, 1)
    if stage == Stage.PAIR and round_ == 1 and number in check_positions(config, size):
        return Step(round_, Stage.CHECK, number)
    if number < size:
        return Step(round_, Stage.PAIR, number + 1)
    if round_ < len(config.schedule):
        return Step(round_ + 1, Stage.INSTRUCTIONS)
    return None


def latest_pair(step: Step, size: int) -> Step | None:
    """The pair answered last, until a later round's instructions have been left behind."""
    round_, stage, number = step
    if stage == Stage.INSTRUCTIONS and round_ > 1:
        return Step(round_ - 1, Stage.PAIR, size)
    if stage == Stage.CHECK:
        return Step(round_, Stage.PAIR, number)
    return Step(round_, Stage.PAIR, number - 1) if stage == Stage.PAIR and number > 1 else None
