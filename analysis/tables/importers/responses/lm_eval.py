"""The samples that lm-evaluation-harness logs. Each filter repeats a document's row with the same `resps`."""

from typing import Any

from analysis.tables.formats.cells import as_text, parsed
from analysis.tables.importers.imported import Imported, inside, listed, reshaped, without_rows
from analysis.tables.importers.responses.turns import SHARED_PROMPT, is_conversation, transcript, turns_of
from analysis.tables.options import TextOptions
from analysis.tables.table import Table

QUESTION_KEYS = ("question", "prompt", "instruction", "problem", "query", "input", "article", "text")


def read(table: Table, options: TextOptions) -> Imported | None:
    if not {"doc_id", "resps"} <= set(table.headers):
        return None
    notes: list[str] = []
    if "filter" in table.headers:
        filters = table.text("filter")
        first = filters.groupby(table.text("doc_id").to_numpy()).transform("first")
        table, notes = without_rows(table, {"further filter's row": filters != first})
    # Raw by default: a filter keeps only what the benchmark scores, such as the final number.
    header = "filtered_resps" if options.columns.get("response") == "filtered_resps" else "resps"
    rows, responses = [], []
    for row, requests in enumerate(table.frame[table.named(header)].tolist()):
        samples = [sample for request in listed(requests) for sample in listed(request) or [request]]
        if any(isinstance(sample, list) for sample in samples):
            message = "resps holds log-likelihoods, not text. Give the samples of a task that generates."
            raise table.error(message, [table.frame.index[row]])
        rows += [row] * len(samples or [""])
        responses += [as_text(sample) for sample in samples or [""]]

    documents, arguments = (
        table.frame[name].tolist() if name in table.headers else [None] * len(table.frame)
        for name in ("doc", "arguments")
    )
    questions = [_question(document) for document in documents]
    sent = [_sent(each) for each in arguments]
    origin = "arguments" if any(sent) else "doc"
    cells = {
        header: responses,
        origin: [sent[row] or questions[row] for row in rows],
        SHARED_PROMPT: [questions[row] for row in rows],
    }
    columns = {"prompt_id": "doc_id", "response": header} | ({"prompt": origin} if any(cells[origin]) else {})
    return Imported("lm-evaluation-harness samples", reshaped(table, cells, rows), columns, notes)


def _question(document: Any) -> str:
    return next((text for key in QUESTION_KEYS if isinstance(text := inside(document, key), str)), "")


def _sent(arguments: Any) -> str:
    """Older releases list the arguments. For a chat endpoint the prompt is its messages, as JSON."""
    prompt = inside(arguments, "gen_args_0", "arg_0") or inside(arguments, 0, 0)
    messages = parsed(inside(prompt, 0) or prompt)
    return transcript(turns_of(messages)) if is_conversation(messages) else as_text(prompt)
