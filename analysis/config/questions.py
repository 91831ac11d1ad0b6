"""The types of question. Each class owns its settings, parsing, checks and export.

To add a type, subclass `Scale`, list it in `TYPES`, and give it a template in `annotate/widgets/`.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from math import isnan
from operator import or_
from random import Random
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from analysis.config.section import Section
from analysis.errors import InputError, listing
from analysis.kinds import PREFERENCE_CODES, Level
from analysis.limits import MAX_REMARK_CHARACTERS

if TYPE_CHECKING:
    import pandas as pd

# An answer as it is stored: a radio's number from 1, a slider's value, or a text.
Value = int | str

SIMILARITY_LABELS = [
    "Very different",
    "Clearly different",
    "Somewhat similar",
    "Clearly similar",
    "Nearly identical",
]
# A scale becomes a column of ratings.csv and a field of the rating form, beside these.
RESERVED_NAMES = {
    *("annotator", "pair_id", "prompt_id", "kind", "counted", "scale", "rating", "study_caveats"),
    *("position", "round", "step", "shown"),
}
# The quality rules' thresholds are in the steps of a five-point scale.
FIVE_POINT_STEPS = 4
SIMULATED_TEXT = "Simulated answer: no person wrote this."
WHOLE_NUMBER = re.compile(r"-?[0-9]{1,7}")


def typed_text(text: str) -> str:
    """A form's text as it is stored. PostgreSQL takes no NUL, and browsers send a line break as CR LF."""
    return text.replace("\0", "").replace("\r\n", "\n").strip()[:MAX_REMARK_CHARACTERS]


class Scale(Section):
    """One question. The methods' defaults suit a whole number from `values`."""

    level: ClassVar[Level]
    widget: ClassVar[str] = "radios"

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=40)
    heading: str = Field(default="", description="What annotators see in place of the name")
    question: str = ""
    guidance: str = Field(default="", description="Markdown for the instructions of this scale's round")
    labels: list[str] = []

    @property
    def title(self) -> str:
        return self.heading or self.name.replace("_", " ").capitalize()

    @property
    def values(self) -> range:
        return range(1, len(self.labels) + 1)

    # Asking

    def parse(self, sent: str) -> Value | None:
        return int(sent) if WHOLE_NUMBER.fullmatch(sent.strip()) else None

    def accepts(self, value: Value | None) -> bool:
        return isinstance(value, int) and value in self.values

    def on_screen(self, value: Any) -> str:
        """The number that annotators see for a value: its label if that is one, as on a 0 to 10 scale."""
        return label if (label := self.labels[value - 1]).isdigit() else str(value)

    def mirrored(self, value: Any) -> Any:
        """The answer that means the same once the two responses have changed sides."""
        return value

    # Checking

    def catch_answers(self, distance: int) -> Collection[int]:
        """The right answers for two copies of a text. None of them if this scale is not checked."""
        return ()

    def instructed_answer(self, turn: int) -> Value | None:
        """What an instructed check asks for: one of the two lowest values, which every scale has."""
        return self.values[turn % 2]

    def change(self, first: Any, second: Any) -> float | None:
        """How far apart two answers are, for the rule on repeats."""
        return abs(first - second)

    def number(self, value: Any) -> float | None:
        """The answer as a quantity, if it is one."""
        return value

    # Simulating

    def simulated_answer(self, impression: float, lead: float) -> Value:
        """A simulated rater's answer, for the pair's own sides.

        `impression` is how alike or how good the texts seem, from 0 to 1. `lead` is how much better A seems
        than B, in the same unit.
        """
        return self.values[round(min(1, max(0, impression)) * (len(self.values) - 1))]

    def careless_answer(self, random: Random, right: Any = None) -> Value:
        """Any answer, or the farthest from the right one if there is one."""
        if right is None:
            return random.choice(self.values)
        return max(self.values[0], self.values[-1], key=lambda value: abs(value - right))

    # Exporting

    @property
    def columns(self) -> dict[str, str]:
        """This scale's columns in ratings.csv, with their dtypes."""
        return {self.name: "Int64"}

    def export(self, value: Any) -> dict[str, Any]:
        return {self.name: value}

    def stored(self, row: Mapping[str, Any]) -> Any:
        """The inverse of `export`. None where the row has no answer."""
        return None if (cell := row[self.name]) is None or isnan(cell) else cell

    def numbers(self, ratings: "pd.DataFrame") -> "pd.Series":
        """The exported answers as the statistics take them."""
        return ratings[self.name].astype(float)

    @property
    def limits(self) -> tuple[float, float] | None:
        """The lowest and highest of `numbers`."""
        return float(self.values[0]), float(self.values[-1])

    def worded(self, value: Any) -> str:
        """An answer for a researcher to read."""
        return " ".join(str(cell) for cell in self.export(value).values())

    @property
    def options(self) -> str:
        """What could be answered, for a methods text."""
        return "; ".join(f"{number} = {label}" for number, label in enumerate(self.labels, 1))

    @model_validator(mode="after")
    def _check_name(self) -> Self:
        if self.name.lower() in RESERVED_NAMES:
            raise ValueError(f"'{self.name}' is reserved; give the scale another name.")
        return self

    # Judging by a model, which answers with one number

    @property
    def judge_numbers(self) -> Sequence[int]:
        """The number that stands for each of `values`: those on annotators' screens, if they all differ."""
        shown = tuple(int(text) for value in self.values if (text := self.on_screen(value)).isdecimal())
        return shown if len(set(shown)) == len(self.values) else self.values

    @property
    def judge_options(self) -> str:
        numbered = zip(self.judge_numbers, self.labels, strict=True)
        return "\n".join(label if label == str(n) else f"{n} = {label}" for n, label in numbered)

    @property
    def judge_words(self) -> dict[str, int]:
        """What a judge may write in place of a number, in lower case, with its value."""
        words = [label.casefold() for label in self.labels]
        return {word: value for value, word in enumerate(words, 1) if word and words.count(word) == 1}


class Graded(Scale):
    """A scale from low to high, on which two copies of a text may have a right answer."""

    identical: int | None = Field(default=None, description="The right answer for two copies of a text")

    def catch_answers(self, distance: int) -> Collection[int]:
        """The values under `distance` from `identical`. Even on a short scale, the far end fails."""
        if (same := self.identical) is None:
            return ()
        reach = min(self._in_values(distance), max(same - self.values[0], self.values[-1] - same))
        return range(same - reach + 1, same + reach)

    def simulated_answer(self, impression: float, lead: float) -> Value:
        measures_difference = self.identical == self.values[0]
        return super().simulated_answer(1 - impression if measures_difference else impression, lead)

    def _in_values(self, distance: int) -> int:
        return distance

    @model_validator(mode="after")
    def _check_identical(self) -> Self:
        if self.identical is not None and self.identical not in self.values:
            raise ValueError(
                f"identical must be on the scale, {self.values.start} to {self.values.stop - 1}."
            )
        return self


class Points(Graded):
    level = Level.ORDINAL

    type: Literal["points"] = "points"
    labels: list[str] = Field(default=SIMILARITY_LABELS, min_length=2, max_length=11)


class Slider(Graded):
    level = Level.INTERVAL
    widget = "slider"

    type: Literal["slider"] = "slider"
    low: int = Field(default=0, ge=-1_000_000)
    high: int = Field(default=100, le=1_000_000)
    labels: list[str] = Field(default=[], description="None, or one for each end")

    @property
    def values(self) -> range:
        return range(self.low, self.high + 1)

    def on_screen(self, value: Any) -> str:
        return str(value)

    def change(self, first: Any, second: Any) -> float:
        return FIVE_POINT_STEPS * abs(first - second) / (self.high - self.low)

    @property
    def options(self) -> str:
        ends = [f" ({label})" for label in self.labels] or ["", ""]
        return f"A slider from {self.low}{ends[0]} to {self.high}{ends[1]}, with no starting value"

    def _in_values(self, distance: int) -> int:
        return max(1, round((distance - 0.5) * (self.high - self.low) / FIVE_POINT_STEPS))

    @model_validator(mode="after")
    def _check_ends(self) -> Self:
        if self.low >= self.high:
            raise ValueError("a slider's low must be below its high.")
        if len(self.labels) not in (0, 2):
            raise ValueError("a slider has no labels, or two: one for each end.")
        return self

    @property
    def judge_numbers(self) -> range:
        return self.values

    @property
    def judge_options(self) -> str:
        ends = [f" ({label})" for label in self.labels] or ["", ""]
        return f"A whole number from {self.low}{ends[0]} to {self.high}{ends[1]}"

    @property
    def judge_words(self) -> dict[str, int]:
        return {}


class Worded(Scale):
    """A scale that is exported in words. `codes` gives the number that the statistics take for each."""

    @property
    def codes(self) -> dict[str, int]:
        raise NotImplementedError

    def numbers(self, ratings: "pd.DataFrame") -> "pd.Series":
        cells = ratings[self.name].fillna("")
        if len(unknown := cells[~cells.isin(["", *self.codes])]):
            raise InputError(
                f"ratings.csv: {self.name} holds '{unknown.iloc[0]}'. Use {listing(self.codes, 11)}."
            )
        return cells.map(self.codes).astype(float)

    @property
    def limits(self) -> tuple[float, float]:
        return float(min(self.codes.values())), float(max(self.codes.values()))


class Preference(Worded):
    """Stored and exported for the pair's own A and B, whatever the screen showed."""

    level = Level.PREFERENCE

    type: Literal["preference"] = "preference"
    labels: list[str] = Field(default=["A is better", "Tie", "B is better"], description="From A to B")

    @property
    def codes(self) -> dict[str, int]:
        return PREFERENCE_CODES

    @property
    def graded(self) -> bool:
        return len(self.labels) > 3

    def mirrored(self, value: Any) -> Any:
        return len(self.labels) + 1 - value

    def catch_answers(self, distance: int) -> Collection[int]:
        return [value for value in self.values if self.number(value) == 0]

    def change(self, first: Any, second: Any) -> float:
        return abs(self.number(first) - self.number(second))

    def number(self, value: Any) -> float:
        return (value < self._middle) - (value > self._middle)

    def simulated_answer(self, impression: float, lead: float) -> Value:
        # However many labels there are, a lead under a tenth is a tie.
        return super().simulated_answer(0.5 - 5 * lead / (len(self.labels) - 1), lead)

    @property
    def columns(self) -> dict[str, str]:
        return {self.name: "str"} | ({f"{self.name}_strength": "Int64"} if self.graded else {})

    def export(self, value: Any) -> dict[str, Any]:
        side = next(word for word, code in self.codes.items() if code == self.number(value))
        return dict(zip(self.columns, (side, round(abs(value - self._middle))), strict=False))

    def stored(self, row: Mapping[str, Any]) -> int | None:
        if (sign := self.codes.get(row[self.name])) is None:
            return None
        strength = row[f"{self.name}_strength"] if self.graded else self._middle - 1
        return round(self._middle - sign * strength)

    @property
    def options(self) -> str:
        return "; ".join(self.labels)

    @property
    def _middle(self) -> float:
        return (len(self.labels) + 1) / 2

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if len(self.labels) not in (2, 3, 5, 7):
            raise ValueError('a preference has 2, 3, 5 or 7 labels, from "A is better" to "B is better".')
        return self

    @property
    def judge_words(self) -> dict[str, int]:
        """A side alone does not say how strong a graded preference is."""
        return super().judge_words | ({} if self.graded else {"a": 1, "b": len(self.labels)})


class Choice(Worded):
    level = Level.NOMINAL

    type: Literal["choice"] = "choice"
    labels: list[str] = Field(min_length=2, max_length=20, description="In no order")

    @property
    def codes(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.labels, 1)}

    def change(self, first: Any, second: Any) -> float:
        return 2.0 * (first != second)  # As much as a reversed preference.

    def number(self, value: Any) -> None:
        return None

    @property
    def columns(self) -> dict[str, str]:
        return {self.name: "str"}

    def export(self, value: Any) -> dict[str, Any]:
        return {self.name: self.labels[value - 1]}

    def stored(self, row: Mapping[str, Any]) -> int | None:
        return self.codes.get(row[self.name])

    @property
    def options(self) -> str:
        return f"One of: {'; '.join(self.labels)}"

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if len(self.codes) < len(self.labels) or not all(map(str.strip, self.labels)):
            raise ValueError("a choice is exported by its label, so the labels must differ and not be blank.")
        return self


class FreeText(Scale):
    level = Level.TEXT
    widget = "text"

    type: Literal["text"] = "text"
    labels: list[str] = Field(default=[], max_length=0, exclude=True)
    required: bool = False

    def parse(self, sent: str) -> str:
        return typed_text(sent)

    def accepts(self, value: Value | None) -> bool:
        return bool(value) or not self.required

    def instructed_answer(self, turn: int) -> None:
        return None

    def simulated_answer(self, impression: float, lead: float) -> str:
        return SIMULATED_TEXT

    def careless_answer(self, random: Random, right: Any = None) -> str:
        return SIMULATED_TEXT

    def change(self, first: Any, second: Any) -> None:
        return None

    def number(self, value: Any) -> None:
        return None

    @property
    def columns(self) -> dict[str, str]:
        return {self.name: "str"}

    def stored(self, row: Mapping[str, Any]) -> str | None:
        return row[self.name] or None

    def numbers(self, ratings: "pd.DataFrame") -> "pd.Series":
        raise TypeError("A text is no number. Check the scale's level first.")

    @property
    def limits(self) -> None:
        return None

    @property
    def options(self) -> str:
        return f"Free text, {'required' if self.required else 'optional'}"


TYPES: dict[str, type[Scale]] = {
    "points": Points,
    "preference": Preference,
    "slider": Slider,
    "choice": Choice,
    "text": FreeText,
}


def _type_of(scale: Any) -> Any:
    return scale.get("type", "points") if isinstance(scale, dict) else getattr(scale, "type", None)


def one_of(types: Mapping[str, type[Scale]]) -> Any:
    """The annotation for a table whose `type` says which of these classes it is."""
    return Annotated[
        reduce(or_, (Annotated[kind, Tag(name)] for name, kind in types.items())),
        Discriminator(
            _type_of,
            custom_error_type="scale_type",
            custom_error_message=f"a scale is a table whose type is one of {', '.join(types)}.",
        ),
    ]


if TYPE_CHECKING:
    AnyScale = Scale
else:
    AnyScale = one_of(TYPES)
