"""Arrays as long tables, and the verdict of a table of tests."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.stats.resampling import LEVEL, Array, benjamini_hochberg

UNCLEAR = "unclear"


def long_table(arrays: Mapping[str, Array], **axes: Sequence[str]) -> pd.DataFrame:
    """A row for each cell of the arrays, whose axes the keywords name and label."""
    index = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    return pd.DataFrame({name: array.ravel() for name, array in arrays.items()}, index=index).reset_index()


def with_verdicts(table: pd.DataFrame, effect: pd.Series, below: str, above: str) -> pd.DataFrame:
    """Adds `p_adjusted`, over the whole table, and a `verdict` that follows from it and the effect's sign."""
    adjusted = benjamini_hochberg(table["p"])
    verdict = np.where(adjusted < LEVEL, np.where(effect < 0, below, above), UNCLEAR)
    return table.assign(p_adjusted=adjusted, verdict=verdict).reset_index(drop=True)
