"""Label Studio's CSV and JSON-MIN: a row for each annotation, and a column for each control."""

from analysis.tables.formats.cells import parsed
from analysis.tables.importers.imported import Imported, holds, inside, reshaped, without_rows
from analysis.tables.importers.ratings.label_studio import answer
from analysis.tables.options import RatingOptions
from analysis.tables.table import Table, header_key, map_distinct

FIXED = ("annotation_id", "lead_time", "created_at", "updated_at", "agreement", "history", "was_cancelled")


def read(table: Table, options: RatingOptions) -> Imported | None:
    if not table.find("annotation_id") or not table.find("lead_time") or not table.find("annotator"):
        return None
    unwanted = {
        "cancelled annotation": holds(table, "was_cancelled", "true", "1"),
        "unannotated task": holds(table, "annotation_id", ""),
    }
    table, notes = without_rows(table, unwanted)
    cells = {
        header: [answer(inside(cell, 0)) for cell in table.frame[header].tolist()]
        if not table.is_text(header)
        else map_distinct(table.frame[header], lambda cell: answer(inside(parsed(cell), 0))).to_numpy()
        for header in table.headers
        if answer(inside(parsed(table.first(header)), 0))
    }
    # A choice is bare text, as the task's data is. Only the data is the same for all of a task's annotators.
    others = [h for h in table.headers if h not in (*FIXED, *cells) and table.is_text(h)]
    others = [header for header in others if header_key(header) != "annotator"]
    if (task := table.find("id")) and not table.text(task).is_unique:
        answers = [*cells, *(header for header in others if table.varies(header, [task]))]
    else:
        answers = [*cells, *others]
    return Imported("a Label Studio export", reshaped(table, cells), notes=notes, answers=answers or others)
