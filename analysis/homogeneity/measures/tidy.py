"""Arrays as long tables, and the verdict of a table of tests."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

import numpy as np
import pandas as pd

from analysis.stats.resampling import LEVEL, Array, benjamini_hochberg


class Outcome(StrEnum):
    """The values of a `verdict` column."""

    FELL = "fell"
    ROSE = "rose"
    CLOSER = "closer to itself"
    FURTHER = "further from itself"
    ABOVE_CHANCE = "above chance"
    BELOW_CHANCE = "below chance"
    UNCLEAR = "unclear"  # tested, and not significant
    UNTESTED = "untested"  # no test could have been significant, whatever the size of the effect


NO_FINDING = (Outcome.UNCLEAR, Outcome.UNTESTED)


def long_table(arrays: Mapping[str, Array], **axes: Sequence[str]) -> pd.DataFrame:
    """A row for each cell of the arrays, whose axes the keywords name and label."""
    index = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    return pd.DataFrame({name: array.ravel() for name, array in arrays.items()}, index=index).reset_index()


def with_verdicts(
    table: pd.DataFrame, effect: pd.Series, below: Outcome, above: Outcome, testable: pd.Series
) -> pd.DataFrame:
    """Adds `p_adjusted`, over the whole table, and a `verdict` that follows from it and the effect's sign."""
    adjusted = benjamini_hochberg(table["p"])
    nothing = np.where(testable & table["p"].notna(), Outcome.UNCLEAR, Outcome.UNTESTED)
    verdict = np.where(adjusted < LEVEL, np.where(effect < 0, below, above), nothing)
    return table.assign(p_adjusted=adjusted, verdict=verdict).reset_index(drop=True)


def first_encoder(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns of further encoders, which would count one metric several times."""
    return table.loc[["@" not in name for name in table["metric"]]]
