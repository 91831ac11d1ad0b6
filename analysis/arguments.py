"""The arguments of the public functions."""

from collections.abc import Collection
from typing import Any

import pandas as pd


def as_list(value: Any) -> Any:
    """One name or table as a list of one, and several as a list. None stays None."""
    if value is None:
        return None
    return (
        list(value)
        if isinstance(value, Collection) and not isinstance(value, str | pd.DataFrame)
        else [value]
    )
