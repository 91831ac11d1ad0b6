"""The order of pages in a sitting. Each round is instructions, practice, then the seat's pairs.

A qualification test follows the first practice. The survey's first part opens the sitting, or follows the
test so that nothing is asked of those who fail it. Its second part comes last.
"""

from enum import StrEnum
from typing import NamedTuple

from analysis.config.questions import Scale, Value
from analysis.config.settings import StudyConfig
from analysis.config.survey import When
from analysis.config.wording import PracticePair


class Stage(StrEnum):
    CONSENT = "consent"  # Only in a preview: a real sitting begins once consent is given.
    INSTRUCTIONS = "instructions"
    PRACTICE = "practice"
    FEEDBACK = "feedback"
    TEST = "test"
    QUALIFIED = "qualified"
    SCREENED_OUT = "screened_out"
    PAIR = "pair"
    CHECK = "check"
    SURVEY_BEFORE = "survey_before"
    SURVEY_AFTER = "survey_after"


SURVEYS: dict[str, When] = {Stage.SURVEY_BEFORE: "before", Stage.SURVEY_AFTER: "after"}


class Step(NamedTuple):
    round: int
    stage: str  # A `Stage`, unless a form sent something else.
    number: int = 0  # Of the practice pair, test item or position. A check has the position before it.


def scales_in(config: StudyConfig, round_: int) -> list[Scale]:
    by_name = {scale.name: scale for scale in config.scales}
    return [by_name[name] for name in config.schedule[round_ - 1].scales]


def practice_in(config: StudyConfig, round_: int) -> list[PracticePair]:
    asked = set(config.schedule[round_ - 1].scales)
    return [pair for pair in config.text.practice if pair.feedback.keys() & asked]


def outline(config: StudyConfig) -> tuple[object, ...]:
    """Under settings with the same outline, a seat has the same steps."""
    rounds = range(1, len(config.schedule) + 1)
    practice = [len(practice_in(config, round_)) for round_ in rounds]
    surveys = {question.when for question in config.survey}
    return practice, surveys, len(config.qualification), config.quality.instructed_check


def check_positions(config: StudyConfig, size: int) -> list[int]:
    """The first round's pairs that an instructed check follows: two, since one slip proves little."""
    return sorted({size // 3, 2 * size // 3} - {0}) if config.quality.instructed_check else []


def instructed_answers(config: StudyConfig, step: Step) -> dict[str, Value]:
    """What the check at this step asks for, on each scale that can be checked."""
    wanted = {scale.name: scale.instructed_answer(step.number) for scale in scales_in(config, step.round)}
    return {name: value for name, value in wanted.items() if value is not None}


def survey_at(config: StudyConfig, stage: str) -> list[Scale]:
    return [question for question in config.survey if question.when == SURVEYS[stage]]


def scales_at(config: StudyConfig, step: Step) -> list[Scale]:
    if step.stage in SURVEYS:
        return survey_at(config, step.stage)
    scales = scales_in(config, step.round)
    if step.stage == Stage.CHECK:
        return [scale for scale in scales if scale.name in instructed_answers(config, step)]
    return scales


def first_step(config: StudyConfig) -> Step:
    survey_first = survey_at(config, Stage.SURVEY_BEFORE) and not config.qualification
    return Step(1, Stage.SURVEY_BEFORE if survey_first else Stage.INSTRUCTIONS)


def step_after(step: Step, config: StudyConfig, size: int) -> Step | None:
    """None after the last page. The test leads on as if it were passed."""
    round_, stage, number = step
    if stage == Stage.CONSENT:
        return first_step(config)
    if stage == Stage.PRACTICE:
        return Step(round_, Stage.FEEDBACK, number)
    if stage in (Stage.INSTRUCTIONS, Stage.FEEDBACK):
        if number < len(practice_in(config, round_)):
            return Step(round_, Stage.PRACTICE, number + 1)
        return Step(round_, Stage.TEST if round_ == 1 and config.qualification else Stage.PAIR, 1)
    if stage == Stage.TEST:
        more_items = number < len(config.qualification)
        return Step(1, Stage.TEST, number + 1) if more_items else Step(1, Stage.QUALIFIED)
    if stage == Stage.QUALIFIED:
        survey = survey_at(config, Stage.SURVEY_BEFORE)
        return Step(1, Stage.SURVEY_BEFORE) if survey else Step(1, Stage.PAIR, 1)
    if stage == Stage.SURVEY_BEFORE:
        return Step(1, Stage.PAIR, 1) if config.qualification else Step(1, Stage.INSTRUCTIONS)
    if stage == Stage.SURVEY_AFTER:
        return None
    if stage == Stage.PAIR and round_ == 1 and number in check_positions(config, size):
        return Step(round_, Stage.CHECK, number)
    if number < size:
        return Step(round_, Stage.PAIR, number + 1)
    if round_ < len(config.schedule):
        return Step(round_ + 1, Stage.INSTRUCTIONS)
    return Step(round_, Stage.SURVEY_AFTER) if survey_at(config, Stage.SURVEY_AFTER) else None


def latest_pair(step: Step, size: int) -> Step | None:
    """The pair answered last, until a later round's instructions have been left behind."""
    round_, stage, number = step
    if stage == Stage.INSTRUCTIONS and round_ > 1:
        return Step(round_ - 1, Stage.PAIR, size)
    if stage == Stage.SURVEY_AFTER:
        return Step(round_, Stage.PAIR, size)
    if stage == Stage.CHECK:
        return Step(round_, Stage.PAIR, number)
    return Step(round_, Stage.PAIR, number - 1) if stage == Stage.PAIR and number > 1 else None
