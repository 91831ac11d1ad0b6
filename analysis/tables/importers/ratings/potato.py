"""Potato: a column for each point, `schema:::label` or `schema.label`. In JSON Lines they are nested."""

import re
from collections import defaultdict

import numpy as np

from analysis.tables.importers.imported import (
    Imported,
    as_columns,
    reshaped,
)
from analysis.tables.importers.ratings.controls import chosen_option, merged_options
from analysis.tables.options import RatingOptions
from analysis.tables.table import Table

OPTION = re.compile(r"(.+?):::(.+)|([^.]+)\.([^_].*)")


def read(table: Table, options: RatingOptions) -> Imported | None:
    user, item = table.find("user_id", "user"), table.find("instance_id", "id")
    if not user or not item:
        return None
    for header in ("labels", "label_annotations"):
        if header in table.headers and isinstance(table.first(header), dict):
            schemas = [cell if isinstance(cell, dict) else {} for cell in table.frame[header].tolist()]
            cells = as_columns(
                table, [{name: chosen_option(v) for name, v in each.items()} for each in schemas]
            )
            return Imported("a Potato export", reshaped(table, cells, drop=[header]), answers=list(cells))
    controls: dict[str, dict[str, str]] = defaultdict(dict)
    for header in table.headers:
        if (found := OPTION.fullmatch(header)) and (found[1] or item == "instance_id"):
            controls[found[1] or found[3]][found[2] or found[4]] = header
    if not controls:
        return None
    # Where an old file holds several points for one answer, Potato adds a column with the final one.
    final = {name: table.text(name).to_numpy() for name in controls if name in table.headers}
    table = merged_options(table, controls)
    table = reshaped(table, {n: np.where(c != "", c, table.frame[n].to_numpy()) for n, c in final.items()})
    return Imported("a Potato export", table, answers=list(controls))
