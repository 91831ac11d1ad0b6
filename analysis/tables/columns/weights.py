"""The column `sampling_weight` of a table of ratings."""

import numpy as np
import pandas as pd

from analysis.kinds import WEIGHT, Kind
from analysis.tables.table import located

# Spreadsheets round, so two weights this close in ratio are the same.
TOLERANCE = 1e-4


def checked_weights(keys: pd.DataFrame, file: str) -> pd.DataFrame:
    """The keys, without the column if it makes no difference. Control items need no weight."""
    if WEIGHT not in keys:
        return keys
    main = keys[keys["counted"] & (keys["kind"] == Kind.MAIN)]
    weights = main[WEIGHT]
    if weights.isna().all():
        return keys.drop(columns=WEIGHT)
    if len(odd := main["row"][~(np.isfinite(weights) & (weights > 0))]):
        raise located(
            file, f"{WEIGHT} must be a number above 0. Fill it in, or remove the column.", sorted(odd)
        )
    first = weights.groupby(main["pair_id"]).transform("first")
    if len(odd := main[(weights / first - 1).abs() > TOLERANCE]):
        problem = (
            f"pair '{odd['pair_id'].iloc[0]}' has two values of {WEIGHT}. Give all its ratings the same."
        )
        raise located(file, problem, sorted(odd["row"]))
    return keys if weights.max() / weights.min() - 1 > TOLERANCE else keys.drop(columns=WEIGHT)
