"""The output of OpenAI's Batch API. The prompts are in the batch's input file, under the same `custom_id`."""

from typing import Any

from analysis.tables.formats.cells import as_text
from analysis.tables.importers.imported import Imported, inside, left_out, listed, reshaped
from analysis.tables.importers.responses.turns import content_text, message_text
from analysis.tables.options import TextOptions
from analysis.tables.table import Table

RESPONSE, MODEL = "response.body.choices", "response.body.model"


def read(table: Table, options: TextOptions) -> Imported | None:
    if not {"custom_id", "response"} <= set(table.headers):
        return None
    first = table.first("response")
    if inside(first, "status_code") is None and (first or "error" not in table.headers):
        return None
    rows, responses, models, failed = [], [], [], 0
    for row, response in enumerate(table.frame["response"].tolist()):
        succeeded = isinstance(response, dict) and response.get("status_code") == "200"
        texts = _texts(body) if succeeded and isinstance(body := response.get("body"), dict) else []
        failed += not texts
        for text in texts:
            rows.append(row)
            responses.append(text)
            models.append(as_text(body.get("model")))
    cells = {RESPONSE: responses} | ({MODEL: models} if any(models) else {})
    columns = {"prompt_id": "custom_id", "response": RESPONSE} | ({"model": MODEL} if any(models) else {})
    table = reshaped(table, cells, rows, drop=["response", "error"])
    return Imported("OpenAI batch output", table, columns, left_out({"failed request": failed}))


def _texts(body: dict[str, Any]) -> list[str]:
    """From the chat, completions or Responses endpoint."""
    if output := body.get("output"):
        return [content_text([item for item in listed(output) if inside(item, "type") == "message"])]
    return [
        message_text(message)
        if isinstance(choice, dict) and isinstance(message := choice.get("message"), dict)
        else content_text(choice)
        for choice in listed(body.get("choices"))
    ]
