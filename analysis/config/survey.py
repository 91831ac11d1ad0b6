"""Questions that are asked once of each person. They have the types of the scales."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, create_model

from analysis.config.questions import TYPES, Scale, one_of
from analysis.kinds import Level

When = Literal["before", "after"]


class SurveyQuestion(Scale):
    when: When = Field(default="before", description="before or after the rating")

    def summary(self, answers: Sequence[Any]) -> str:
        """For the datasheet, which gets published. It quotes no text, and ties no answer to a person."""
        given = [answer for answer in answers if answer != ""]
        if not given or self.level == Level.TEXT:
            return f"{len(given)} answered"
        if self.level == Level.INTERVAL:
            return f"median {median(given):g}, from {min(given)} to {max(given)}"
        counts = Counter(given)
        return "; ".join(f"{label}: {counts[value]}" for value, label in enumerate(self.labels, 1))


def _for_survey(kind: type[Scale]) -> type[Scale]:
    # The default labels of points are about similarity, so a survey must give its own.
    labels: dict[str, Any] = {"labels": (list[str], Field(min_length=2, max_length=11))}
    own = labels if kind.level == Level.ORDINAL else {}
    return create_model(f"Survey{kind.__name__}", __base__=(kind, SurveyQuestion), **own)


if TYPE_CHECKING:
    AnySurveyQuestion = SurveyQuestion
else:
    AnySurveyQuestion = one_of({name: _for_survey(kind) for name, kind in TYPES.items()})
