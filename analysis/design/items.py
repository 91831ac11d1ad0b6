"""What a seat holds."""

from typing import NamedTuple

import pandas as pd

from analysis.kinds import Kind


class PlannedItem(NamedTuple):
    """One showing of a pair. `swapped` puts response B first."""

    pair_id: str
    kind: Kind
    swapped: bool


def prompt_numbers(pairs: pd.DataFrame) -> list[int]:
    """A number for each pair's prompt. A pair without a prompt shares its number with no other."""
    codes, _ = pd.factorize(pairs["prompt_id"].where(pairs["prompt_id"] != ""))
    return [code if code >= 0 else -1 - row for row, code in enumerate(codes.tolist())]
