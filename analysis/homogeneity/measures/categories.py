"""The distances within each category of prompts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.homogeneity.measures.distances import distance_table
from analysis.metrics.catalog import Metric
from analysis.stats.resampling import Array


def category_table(
    metrics: Mapping[str, Metric],
    intra: Array,
    inter: Array,
    random: Mapping[str, list[pd.DataFrame]],
    categories: Array,
) -> pd.DataFrame:
    """`categories` has each prompt's, and `random` each category's own pairs of prompts."""
    tables = []
    for name in sorted(random):
        own = (np.where(categories[:, None] == name, values, np.nan) for values in (intra, inter))
        table = distance_table(metrics, next(own), next(own), pd.concat(random[name]), {})
        table.insert(0, "category", name)
        tables.append(table)
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
