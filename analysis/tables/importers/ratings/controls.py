"""Form controls that export a column, or a key, for each of their options."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from analysis.tables.formats.cells import as_text
from analysis.tables.importers.imported import reshaped
from analysis.tables.table import Table, map_distinct

UNCHECKED = ("", "false", "off")


def chosen_option(value: Any) -> str:
    """From `{"1": false, "2": true}` or `{"label": "Good"}`. Several are joined by `+`."""
    if not isinstance(value, dict):
        return as_text(value)
    texts = ((option, as_text(cell)) for option, cell in value.items())
    return "+".join(_choice(option, text) for option, text in texts if text.lower() not in UNCHECKED)


def merged_options(table: Table, controls: Mapping[str, Mapping[str, str]]) -> Table:
    """One column for each control, in place of the header that each of its options has."""
    columns = {}
    for control, options in controls.items():
        merged = np.full(len(table.frame), "", dtype=object)
        for option, header in options.items():
            cells = map_distinct(table.text(header), lambda c, o=option: chosen_option({o: c})).to_numpy()  # type: ignore[misc]
            merged = np.where((merged != "") & (cells != ""), merged + "+", merged) + cells
        columns[control] = merged
    return reshaped(table, columns, drop=[h for options in controls.values() for h in options.values()])


def _choice(option: str, text: str) -> str:
    return option if text.lower() in ("true", "on") else text
