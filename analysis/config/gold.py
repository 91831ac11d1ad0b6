"""Items whose right answers the researcher gives."""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any

from pydantic import Field, field_validator

from analysis.config.questions import Graded, Scale, Value, Worded
from analysis.config.section import Section
from analysis.errors import listing, suggest


class GoldItem(Section):
    prompt: str = ""
    response_a: str = Field(min_length=1)
    response_b: str = Field(default="", description="Left out where one response is shown")
    source: str = ""
    reference: str = ""
    answers: dict[str, list[int | str]] = Field(
        min_length=1, description="By scale, as in ratings.csv: a value, a range of two, or a list of words"
    )
    qualification: bool = Field(default=False, description="In the test before a seat, not among the pairs")

    @property
    def pair_id(self) -> str:
        texts = (self.prompt, self.response_a, self.response_b, self.source, self.reference)
        return f"gold-{sha256(repr(texts).encode()).hexdigest()[:8]}"

    def passed(self, ratings: Mapping[str, Any], scales: Iterable[Scale]) -> bool | None:
        """Whether every answer is right. None if no scale that was answered has a right answer."""
        checked = [scale for scale in scales if scale.name in self.answers and scale.name in ratings]
        return all(self._accepts(scale, ratings[scale.name]) for scale in checked) if checked else None

    def right_answers(self, scales: Iterable[Scale]) -> dict[str, Value]:
        """One for each scale that has any, as it would be stored."""
        return {
            scale.name: next(value for value in scale.values if self._accepts(scale, value))
            for scale in scales
            if scale.name in self.answers
        }

    def check_against(self, scales: Mapping[str, Scale]) -> None:
        for name, right in self.answers.items():
            if not (scale := scales.get(name)):
                raise ValueError(f"there is no scale '{name}'. {suggest(name, scales)}")
            if isinstance(scale, Worded):
                if not right or not set(right) <= set(scale.codes):
                    raise ValueError(f"the answer for {name} must be among {listing(scale.codes, 20)}.")
            elif not isinstance(scale, Graded):
                raise ValueError(f"{name} is a text, which can have no right answer.")
            elif len(right) not in (1, 2) or not all(map(scale.accepts, right)):
                raise ValueError(
                    f"the answer for {name} must be a number from {scale.values[0]} to {scale.values[-1]}, "
                    "or the lowest and highest that are right."
                )

    def _accepts(self, scale: Scale, value: Any) -> bool:
        right = self.answers[scale.name]
        if isinstance(scale, Worded):
            return scale.export(value)[scale.name] in right
        return min(right) <= value <= max(right)

    @field_validator("answers", mode="before")
    @classmethod
    def _as_lists(cls, answers: Any) -> Any:
        if not isinstance(answers, dict):
            return answers
        return {name: right if isinstance(right, list) else [right] for name, right in answers.items()}
