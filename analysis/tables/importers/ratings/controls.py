"""Form controls that export a column, or a key, for each of their options."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from analysis.tables.formats.cells import as_text
from analysis.tables.importers.imported import reshaped
from analysis.tables.table import Table, map_distinct

CHECKED, UNCHECKED = ("true", "on"), ("", "false", "off")


def chosen_option(value: Any) -> str:
    """From `{"1": false, "2": true}` or `{"label": "Good"}`. Several are joined by `+`."""
    if not isinstance(value, dict):
        return as_text(value)
    chosen = []
    for option, cell in value.items():
        text = cell if isinstance(cell, str) else as_text(cell)
        if (state := text.lower()) not in UNCHECKED:
            chosen.append(option if state in CHECKED else text)
    return "+".join(chosen)


def merged_options(table: Table, controls: Mapping[str, Mapping[str, str]]) -> Table:
    """One column for each control, in place of the header that each of its options has."""
    columns = {}
    for control, options in controls.items():
        merged = np.full(len(table.frame), "", dtype=object)
        for option, header in options.items():
            cells = map_distinct(table.text(header), lambda c, o=option: chosen_option({o: c})).to_numpy()  # type: ignore[misc]
            rows = np.flatnonzero(cells != "")
            merged[rows] = np.where(merged[rows] != "", merged[rows] + "+", "") + cells[rows]
        columns[control] = merged
    return reshaped(table, columns, drop=[h for options in controls.values() for h in options.values()])
