"""Label Studio's JSON: tasks with `data` and `annotations`."""

from typing import Any

from analysis.errors import Remedy, listing
from analysis.tables.formats.cells import as_text
from analysis.tables.importers.imported import Imported, as_columns, inside, left_out, listed, reshaped
from analysis.tables.options import RatingOptions, join_list
from analysis.tables.table import Table

ANNOTATOR = "completed_by"


def read(table: Table, options: RatingOptions) -> Imported | None:
    if "annotations" not in table.headers or inside(table.first("annotations"), 0, "result") is None:
        return None
    rows, people, records, cancelled = [], [], list[dict[str, str]](), 0
    by_region: dict[str, int] = {}
    for row, annotations in enumerate(table.frame["annotations"].tolist()):
        for annotation in listed(annotations):
            if as_text(inside(annotation, "was_cancelled") or "") == "true":
                cancelled += 1
                continue
            who = inside(annotation, ANNOTATOR)
            rows.append(row)
            people.append(as_text(who.get("email") or who.get("id") if isinstance(who, dict) else who))
            results = listed(inside(annotation, "result"))
            records.append(record := {})
            for result in results:
                if value := answer(inside(result, "value")):
                    if (name := as_text(inside(result, "from_name"))) in record:
                        by_region[name] = row
                    record[name] = value
    if "data" in table.headers:
        data = as_columns(table, [cell if isinstance(cell, dict) else {} for cell in table.frame["data"]])
        table = reshaped(table, data, drop=["data"])
    answers = {name: cells for name, cells in as_columns(table, records).items() if name not in by_region}
    if by_region and not (options.scales and answers):
        problem = f"{listing(by_region)} is answered for each marked region, and not once for a task."
        where = table.frame.index[list(by_region.values())]
        if not answers:
            raise table.error(f"{problem} Give a table with a row for each region and annotator.", where)
        raise table.unclear(problem, [Remedy("scales", join_list(answers))], where)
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
