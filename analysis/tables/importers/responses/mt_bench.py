"""MT-Bench's answers, and Arena-Hard's older ones: `choices[].turns[]`. The questions are in another file."""

from analysis.tables.formats.cells import check_size
from analysis.tables.importers.imported import Imported, inside, listed, lists_in, reshaped
from analysis.tables.importers.responses.turns import EARLIER_REPLIES, content_text
from analysis.tables.options import TextOptions
from analysis.tables.table import Table

RESPONSE = "the last of choices.turns"


def read(table: Table, options: TextOptions) -> Imported | None:
    if "choices" not in table.headers or inside(table.first("choices"), 0, "turns") is None:
        return None
    lists = lists_in(table, "choices")
    check_size(table.name, rows=sum(map(len, lists)))
    rows = [row for row, choices in enumerate(lists) for _ in choices or [None]]
    replies = [listed(inside(choice, "turns")) or [""] for choices in lists for choice in choices or [None]]
    responses = [content_text(turns[-1]) for turns in replies]
    earlier = [list(map(content_text, turns[:-1])) if len(turns) > 1 else () for turns in replies]
    columns = {"response": RESPONSE}
    if identifier := table.find("question_id", "uid"):
        columns["prompt_id"] = identifier
    cells = {RESPONSE: responses, EARLIER_REPLIES: earlier}
    return Imported("MT-Bench answers", reshaped(table, cells, rows, drop=["choices"]), columns)
