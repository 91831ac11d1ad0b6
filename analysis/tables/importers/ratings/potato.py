"""Potato: a column for each point, `schema:::label` or `schema.label`. In JSON Lines they are nested."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from analysis.tables.importers.imported import Imported, as_columns, reshaped, without_rows
from analysis.tables.importers.ratings.controls import CHECKED, UNCHECKED, merged_options
from analysis.tables.options import RatingOptions
from analysis.tables.table import Table, map_distinct

OPTION = re.compile(r"(.+?):::(.+)|([^.]+)\.([^_].*)")


def read(table: Table, options: RatingOptions) -> Imported | None:
    user, item = table.find("user_id", "user"), table.find("instance_id", "id")
    if not user or not item:
        return None
    nested = [
        h for h in ("labels", "label_annotations") if h in table.headers and isinstance(table.first(h), dict)
    ]
    if nested:
        cells = as_columns(table, [_options(cell) for cell in table.frame[nested[0]].tolist()])
        table = reshaped(table, cells, drop=nested[:1])
    controls: dict[str, dict[str, str]] = defaultdict(dict)
    for header in table.headers:
        if (found := OPTION.fullmatch(header)) and (found[1] or item == "instance_id"):
            controls[found[1] or found[3]][found[2] or found[4]] = header
    if not controls:
        return None
    pages = map_distinct(table.text(item), lambda name: name.endswith(".html"))
    table, notes = without_rows(table, {"survey page": pages})
    controls = {name: own for name, own in controls.items() if any(map(table.first, own.values()))}
    for name in [name for name, own in controls.items() if _is_matrix(table, list(own.values()))]:
        controls |= {f"{name}.{label}": {label: header} for label, header in controls.pop(name).items()}
    # Where an old file holds several points for one answer, Potato adds a column with the final one.
    final = {name: table.text(name).to_numpy() for name in controls if name in table.headers}
    table = merged_options(table, controls)
    table = reshaped(table, {n: np.where(c != "", c, table.frame[n].to_numpy()) for n, c in final.items()})
    return Imported("a Potato export", table, notes=notes, answers=list(controls))


def _options(schemas: Any) -> dict[str, Any]:
    """A record's nested answers under the headers that the CSV file gives them."""
    return {
        f"{name}:::{label}": cell
        for name, value in (schemas.items() if isinstance(schemas, dict) else ())
        for label, cell in (value.items() if isinstance(value, dict) else [("true", value)])
    }


def _is_matrix(table: Table, headers: list[str]) -> bool:
    """A `multirate` schema has a rating under each label. Of another schema's labels, one is chosen."""
    top = table.top(1000)
    if {cell.lower() for header in headers for cell in top.filled(header)} <= {
        *CHECKED,
        *UNCHECKED,
        "0",
        "1",
    }:
        return False
    filled = (top.frame[headers] != "").sum(axis=1)
    return bool((filled > 1).sum() > (filled == 1).sum())
