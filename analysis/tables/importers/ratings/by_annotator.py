"""One JSON object, keyed by annotator and then by item, or the other way round."""

from analysis.errors import Remedy, listing
from analysis.tables.importers.imported import Imported, as_columns, reshaped
from analysis.tables.options import RatingOptions
from analysis.tables.table import Table, header_key

OUTER, INNER = "outer key", "inner key"


def read(table: Table, options: RatingOptions) -> Imported | None:
    if len(table.frame) != 1 or not all(isinstance(cell, dict) for cell in table.frame.iloc[0]):
        return None
    groups = table.frame.iloc[0].to_dict()
    values = [value for group in groups.values() for value in group.values()]
    answers = as_columns(table, [value if isinstance(value, dict) else {"rating": value} for value in values])
    keys = {
        OUTER: [name for name, group in groups.items() for _ in group],
        INNER: [name for group in groups.values() for name in group],
    }
    who = options.columns.get("annotator", "")
    if not who and len(set(keys[INNER])) < 2 * len(groups):
        problem = (
            f"the annotators could be {listing(groups, 3)}, or {listing(dict.fromkeys(keys[INNER]), 3)}."
        )
        raise table.unclear(problem, [Remedy("column", f"annotator={key}") for key in keys])
    who, item = (INNER, OUTER) if header_key(who) == header_key(INNER) else (OUTER, INNER)
    table = reshaped(table, answers | keys, [0] * len(values), drop=groups)
    return Imported(
        "ratings keyed by annotator", table, {"annotator": who, "pair_id": item}, answers=list(answers)
    )
