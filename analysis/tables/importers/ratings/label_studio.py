"""Label Studio's JSON: tasks with `data` and `annotations`."""

from typing import Any

from analysis.tables.formats.cells import as_text
from analysis.tables.importers.imported import Imported, as_columns, inside, left_out, listed, reshaped
from analysis.tables.options import RatingOptions
from analysis.tables.table import Table

ANNOTATOR = "completed_by"


def read(table: Table, options: RatingOptions) -> Imported | None:
    if "annotations" not in table.headers or inside(table.first("annotations"), 0, "result") is None:
        return None
    rows, people, records, cancelled = [], [], [], 0
    for row, annotations in enumerate(table.frame["annotations"].tolist()):
        for annotation in listed(annotations):
            if as_text(inside(annotation, "was_cancelled") or "") == "true":
                cancelled += 1
                continue
            who = inside(annotation, ANNOTATOR)
            rows.append(row)
            people.append(as_text(who.get("email") or who.get("id") if isinstance(who, dict) else who))
            results = listed(inside(annotation, "result"))
            records.append({as_text(inside(r, "from_name")): answer(inside(r, "value")) for r in results})
    if "data" in table.headers:
        data = as_columns(table, [cell if isinstance(cell, dict) else {} for cell in table.frame["data"]])
        table = reshaped(table, data, drop=["data"])
    answers = {name: cells for name, cells in as_columns(table, records).items() if any(cells)}
    table = reshaped(table, answers | {ANNOTATOR: people}, rows, drop=["annotations"])
    notes = left_out({"cancelled annotation": cancelled})
    return Imported("a Label Studio export", table, {"annotator": ANNOTATOR}, notes, list(answers))


def answer(value: Any) -> str:
    """The value of a Rating, Number, Choices or Pairwise control. Other controls give no rating."""
    if not isinstance(value, dict):
        return ""
    if "choices" in value:
        return "+".join(map(as_text, listed(value["choices"])))
    return next((as_text(value[key]) for key in ("rating", "number", "selected") if key in value), "")
