"""How the values of two responses become a similarity, for each type of metric."""

from typing import Any

import numpy as np
from scipy.special import entr

from analysis.metrics.arrays import Compare, ratio
from analysis.metrics.catalog import MetricType


def feature_array(kind: MetricType, values: list[Any]) -> np.ndarray:
    """A number for each response or, for a profile, a row of shares. NaN where undefined."""
    if kind != MetricType.PROFILE:
        return np.array(values, dtype=float)
    classes = sorted({name for counts in values if counts for name in counts}) or [""]
    table = np.array([[(counts or {}).get(name, 0) for name in classes] for counts in values], dtype=float)
    table = table.reshape(len(values), len(classes))
    return ratio(table, table.sum(axis=1, keepdims=True))


def feature_comparison(kind: MetricType, values: np.ndarray) -> Compare:
    if kind == MetricType.SCALAR:
        return lambda left, right: 0 - np.abs(values[left] - values[right])
    if kind == MetricType.BINARY:
        return lambda left, right: 1 - np.abs(values[left] - values[right])
    own = _entropy(values)
    # Jensen-Shannon divergence is the entropy of the mixture less the mean entropy of its parts.
    return lambda left, right: np.clip(
        (own[left] + own[right]) / 2 - _entropy((values[left] + values[right]) / 2), -1, 0
    )


def _entropy(shares: np.ndarray) -> np.ndarray:
    return entr(shares).sum(axis=1) / np.log(2)
