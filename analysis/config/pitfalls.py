"""Settings that would run and give wrong data. They are refused for a new study, never for a stored one."""

import re

from analysis.config.settings import StudyConfig
from analysis.errors import InputError
from analysis.kinds import WEIGHT, StudyKind

MODEL_COLUMNS = ("model", "model_a", "model_b")
# Names that say nothing about what a side holds, so that the sides can be exchanged.
NEUTRAL_ENDINGS = (("A", "B"), ("1", "2"))


def refuse_pitfalls(config: StudyConfig) -> None:
    if problem := pitfall(config):
        raise InputError(problem)


def pitfall(config: StudyConfig) -> str:
    """The first one with its remedy, or nothing."""
    if taken := [scale.name for scale in config.scales if scale.name.lower() in (*MODEL_COLUMNS, WEIGHT)]:
        return f"scales: '{taken[0]}' is a column of ratings.csv. Give the scale another name."
    if config.kind == StudyKind.SINGLE:
        return ""
    sides = config.text.response_a.strip(), config.text.response_b.strip()
    for scale in config.scales:
        if "type" not in scale.model_fields_set and _names_a_side(scale.labels, sides):
            return (
                f"The labels of the scale {scale.name} name a side, but sides are exchanged on screen. Set "
                'type = "preference", so that each answer is stored for the response that was meant. '
                'If it is no preference, set type = "points".'
            )
    endings = tuple(
        re.sub(r".*?([A-Z]+|[a-z]+|\d+|)\W*$", r"\1", side, count=1, flags=re.S) for side in sides
    )
    if "swap_sides" not in config.design.model_fields_set and endings not in NEUTRAL_ENDINGS:
        return (
            f"The sides are named '{sides[0]}' and '{sides[1]}', but half of the pairs are shown with their "
            "responses exchanged. Set swap_sides = false under [design] to keep response_a under the first "
            "name, or swap_sides = true if the names only say left and right."
        )
    return ""


def _names_a_side(labels: list[str], sides: tuple[str, str]) -> bool:
    text = "\n".join(labels)
    by_name = any(side and re.search(rf"(?<!\w){re.escape(side)}(?!\w)", text, re.I) for side in sides)
    return by_name or all(re.search(rf"(?<![A-Za-z0-9]){letter}(?![A-Za-z0-9])", text) for letter in "AB")
