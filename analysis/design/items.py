"""What a seat holds."""

from typing import NamedTuple

import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.kinds import Kind


class PlannedItem(NamedTuple):
    """One showing of a pair. `swapped` puts response B first."""

    pair_id: str
    kind: Kind
    swapped: bool


def rater_counts(pairs: pd.DataFrame, settings: DesignSettings) -> list[int]:
    """How many seats hold each pair, if it is a main one. The column `raters` overrides the settings."""
    given = pairs.reindex(columns=["raters"])["raters"]
    return given.fillna(settings.raters_per_pair).astype(int).tolist()


def prompt_numbers(pairs: pd.DataFrame) -> list[int]:
    """A number for each pair's prompt. A pair without a prompt shares its number with no other."""
    codes, _ = pd.factorize(pairs["prompt_id"].where(pairs["prompt_id"] != ""))
    return [code if code >= 0 else -1 - row for row, code in enumerate(codes.tolist())]
