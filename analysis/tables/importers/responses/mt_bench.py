"""MT-Bench's answers, and Arena-Hard's older ones: `choices[].turns[]`. The questions are in another file."""

from analysis.tables.importers.imported import Imported, inside, listed, reshaped
from analysis.tables.importers.responses.turns import EARLIER_REPLIES, content_text
from analysis.tables.options import TextOptions
from analysis.tables.table import Table

RESPONSE = "the last of choices.turns"


def read(table: Table, options: TextOptions) -> Imported | None:
    if "choices" not in table.headers or inside(table.first("choices"), 0, "turns") is None:
        return None
    rows, responses, earlier = [], [], []
    for row, choices in enumerate(table.frame["choices"].tolist()):
        for choice in listed(choices) or [None]:
            *before, last = [content_text(turn) for turn in listed(inside(choice, "turns"))] or [""]
            rows.append(row)
            responses.append(last)
            earlier.append(before)
    columns = {"response": RESPONSE}
    if identifier := table.find("question_id", "uid"):
        columns["prompt_id"] = identifier
    cells = {RESPONSE: responses, EARLIER_REPLIES: earlier}
    return Imported("MT-Bench answers", reshaped(table, cells, rows, drop=["choices"]), columns)
