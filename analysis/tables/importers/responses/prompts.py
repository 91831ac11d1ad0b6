"""The file of `--prompts`: a plain table, MT-Bench's or Arena-Hard's questions, or a batch's input."""

from typing import Any

from analysis.errors import Remedy
from analysis.tables.columns.spellings import PROMPT_KEYS, TEXT_SPELLINGS
from analysis.tables.formats.cells import parsed
from analysis.tables.importers.imported import inside, listed
from analysis.tables.importers.responses.turns import USER, Turn, content_text, is_conversation, turns_of
from analysis.tables.options import TextOptions
from analysis.tables.reading import Reading
from analysis.tables.table import Table, unstorable

PROMPT_HEADERS = ("prompt", *TEXT_SPELLINGS["prompt"], "turns", "messages", "body", "text", "input")


def read_prompts(table: Table, options: TextOptions) -> tuple[dict[str, list[Turn]], Reading]:
    """Each prompt's turns, by its id."""
    key = _header(table, options, "prompt_id", (*PROMPT_KEYS, "id"))
    header = _header(table, options, "prompt", PROMPT_HEADERS)
    columns = {"prompt_id": key, "prompt": header}
    cells = table.frame[header].tolist()
    if header == "messages":
        cells = [parsed(cell) for cell in cells]
    extra = options.columns.get("input", table.find("input"))
    if extra and (extra := table.named(extra)) != header and table.is_text(header):
        cells = [f"{cell}\n\n{more}".strip() for cell, more in zip(cells, table.text(extra), strict=True)]
        columns["input"] = extra
    prompts: dict[str, list[Turn]] = {}
    ids, conversations = table.identifiers(key).tolist(), list(map(_turns, cells))
    broken = unstorable(text for turns in conversations for _, text in turns)
    for row, prompt_id, turns in zip(table.frame.index, ids, conversations, strict=True):
        if prompts.setdefault(prompt_id, turns) != turns:
            raise table.error(f"{key} '{prompt_id}' already names another prompt. Correct the ids.", [row])
        if broken and any(text in broken for _, text in turns):
            raise table.error(f"{header} holds a NUL or half a character. Remove it.", [row])
    ignored = [each for each in table.headers if each not in columns.values()]
    return prompts, Reading(
        table.name, "prompts", columns, ignored, {"prompt": len(prompts)}, sheet=table.sheet
    )


def _header(table: Table, options: TextOptions, name: str, spellings: tuple[str, ...]) -> str:
    if header := table.named(options.columns[name]) if options.columns.get(name) else table.find(*spellings):
        return header
    remedies = [Remedy("column", f"{name}={header}", table.name) for header in table.headers[:5]]
    raise table.unclear(f"there is no {name} column among {table.quoted_headers()}.", remedies)


def _turns(cell: Any) -> list[Turn]:
    if isinstance(cell, str):
        return [(USER, cell)]
    if isinstance(cell, dict):  # The body of a request.
        cell = inside(cell, "messages") or inside(cell, "input") or inside(cell, "prompt")
    if is_conversation(cell):
        return turns_of(cell)
    return [(USER, content_text(turn)) for turn in listed(cell) or [cell]]
