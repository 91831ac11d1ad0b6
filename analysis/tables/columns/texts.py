"""Which column of a table of responses or pairs is which."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from analysis.errors import InputError, Remedy, UnclearFile, listing, suggest
from analysis.kinds import Kind
from analysis.limits import MAX_ID_CHARACTERS
from analysis.tables.columns.spellings import PROMPT_KEYS, SENTENCE, SIDES, TEXT_SPELLINGS, is_descriptive
from analysis.tables.importers.imported import Imported
from analysis.tables.options import TextOptions, join_list
from analysis.tables.table import Table, header_key


class Holds(StrEnum):
    RESPONSES = "responses"
    PAIRS = "pairs"


COLUMNS = {
    Holds.RESPONSES: ["prompt_id", "prompt", "model", "response", "source", "category"],
    Holds.PAIRS: ["pair_id", "prompt_id", "prompt", "model_a", "model_b", "response_a", "response_b", "kind"],
}
# Read only for a study that shows them to its annotators.
SHOWN_CONTEXT = {Holds.RESPONSES: ["reference"], Holds.PAIRS: ["source", "reference"]}
RESPONSES = {Holds.RESPONSES: ["response"], Holds.PAIRS: ["response_a", "response_b"]}
IDENTIFIERS = {"prompt_id", "pair_id", "model", "model_a", "model_b", "kind", "category"}
MOST_REMEDIES = 6
LINK = re.compile(r"\w+://\S+")
LABEL = re.compile(r"[!-~]+|(?=.{,30}$)[A-Z][\w/-]*(?: [A-Z\d][\w/-]*){,2}", re.ASCII)


@dataclass(frozen=True)
class TextColumns:
    holds: Holds
    headers: dict[str, str]  # The table's header for each of our columns that it has.
    notes: list[str]


def detect_columns(
    imported: Imported, options: TextOptions, has_prompts_file: bool = False, with_context: bool = False
) -> TextColumns:
    table = imported.table
    chosen = _chosen(imported, options)
    holds = Holds.RESPONSES
    if "response" not in chosen and (sides := _sides(table, chosen)) is not None:
        holds, chosen = Holds.PAIRS, sides | chosen
    names = [*COLUMNS[holds], "input", *(SHOWN_CONTEXT[holds] if with_context else [])]
    for name in names:
        if (
            name not in chosen
            and name not in RESPONSES[Holds.PAIRS]
            and (found := _find(table, name, chosen))
        ):
            chosen[name] = found
    headers = {name: chosen[name] for name in names if chosen.get(name)}
    if "prompt" not in chosen and "input" in headers:
        headers["prompt"] = headers.pop("input")

    if (
        holds == Holds.RESPONSES
        and "prompt_id" not in chosen
        and (has_prompts_file or "prompt" not in headers)
    ):
        key = table.find(*PROMPT_KEYS, *(["id"] if has_prompts_file else []))
        headers |= {"prompt_id": key} if key else {}
    for name in RESPONSES[holds]:
        if name not in headers:
            raise _missing(table, name, headers)
    if holds == Holds.RESPONSES and not headers.keys() & {"prompt", "prompt_id", "source"}:
        raise _missing(table, "prompt", headers)

    notes = []
    doubts = {
        "category": _no_label,
        "model": _system_prompt,
        "source": _source_label,
        "kind": _other_kind,
        "pair_id": _repeated_id,
    }
    for name, means_otherwise in doubts.items():
        assumed = name in headers and name not in options.columns | imported.columns
        if assumed and (reason := means_otherwise(table, headers)):
            notes.append(f"The column {headers.pop(name)} is not used: {reason}.")
    if "kind" in headers:
        _check_kinds(table, headers["kind"])
    if "input" not in chosen and "prompt" in headers:
        headers |= _context(table, headers)
    return TextColumns(holds, headers, notes)


def prose_columns(table: Table, headers: Iterable[str]) -> list[str]:
    """Those that could hold prompts or responses: text that is no id, number or category."""

    def is_prose(header: str) -> bool:
        cells = top.filled(header)
        varied = len(cells) * 2 > len(top.frame) or any(" " in cell and len(cell) > 30 for cell in cells)
        return varied and not top.is_numeric(header) and not set(cells) <= {"true", "false"}

    top = table.top()
    return [h for h in headers if not is_descriptive(h) and top.is_text(h) and is_prose(h)]


def _chosen(imported: Imported, options: TextOptions) -> dict[str, str]:
    """The columns that the user or the layout has fixed. An empty header stands for none."""
    table, chosen = imported.table, dict(imported.columns)
    for name, theirs in options.columns.items():
        if name not in TEXT_SPELLINGS:
            raise InputError(f"There is no column called '{name}' to map. {suggest(name, TEXT_SPELLINGS)}")
        # An importer may have replaced the named column by its text.
        header = theirs and (table.find(theirs) or chosen.get(name) or table.find(name))
        if header is None:
            problem = f"there is no column '{theirs}'. {suggest(theirs, table.headers)}"
            headers = prose_columns(table, table.headers)[:MOST_REMEDIES] or [""]
            raise table.unclear(problem, [Remedy("column", f"{name}={h}", table.name) for h in headers])
        chosen[name] = header
    return chosen


def _sides(table: Table, chosen: dict[str, str]) -> dict[str, str] | None:
    """The columns of a pair's two responses, as far as they are there. None if the rows are no pairs."""

    def free(spelling: str) -> str | None:
        return header if (header := table.find(spelling)) not in chosen.values() else None

    whole = [(a, b) for first, second in SIDES if (a := free(first)) and (b := free(second))]
    named = [name for name in RESPONSES[Holds.PAIRS] if name in chosen]
    if named and not any(chosen[name] for name in named):
        return None
    if whole and not named and (single := free("response")) and header_key(whole[0][0]) != "responsea":
        if not prose_columns(table, whole[0]):  # As when `chosen` and `rejected` are true or false.
            return None
        problem = f"{single} could hold the responses, or {' and '.join(whole[0])} pairs of them."
        choices = (f"response={single}", f"response_a={whole[0][0]}")
        raise table.unclear(problem, [Remedy("column", choice) for choice in choices])
    if whole and not named:
        if len(whole) > 1 and header_key(whole[0][0]) != "responsea":
            remedies = [Remedy("column", f"response_a={first}") for first, _ in whole]
            raise table.unclear(f"{listing(a for a, _ in whole)} could each be the first response.", remedies)
        return {"response_a": whole[0][0], "response_b": whole[0][1]}
    if not named and not any(map(free, ("response_a", "response_b", "sentence1", "text_a"))):
        return None
    # The partner of a named side comes first.
    keys = set(map(header_key, chosen.values()))
    ordered = sorted(SIDES, key=lambda sides: keys.isdisjoint(map(header_key, sides)))
    found = (next(filter(None, map(free, spellings)), "") for spellings in zip(*ordered, strict=True))
    return dict(zip(RESPONSES[Holds.PAIRS], found, strict=True))


def _find(table: Table, name: str, chosen: dict[str, str]) -> str | None:
    found = [table.find(spelling) for spelling in (name, *TEXT_SPELLINGS[name])]
    free = [header for header in found if header and header not in chosen.values()]
    if len(free) < 2 or free[0] == found[0] or name == "pair_id":
        return free[0] if free else None
    free = [h for h in free if table.first(h) and not _is_system_prompt(table, h)] or free[:1]
    if name in IDENTIFIERS:  # A name and an id for the same models are one reading.
        differ = any(table.varies(a, [b]) for a in free for b in free if a != b)
    else:
        differ = not all(table.frame[header].equals(table.frame[free[0]]) for header in free)
    if differ:
        remedies = [Remedy("column", f"{name}={header}") for header in free]
        raise table.unclear(f"{listing(free)} could each be the {name}.", remedies)
    return free[0]


def _missing(table: Table, name: str, headers: dict[str, str]) -> UnclearFile:
    problem = f"there is no {name} column among {table.quoted_headers()}."
    unused = [header for header in table.headers if header not in headers.values()]
    prose = prose_columns(table, unused)
    remedies = [Remedy("column", f"{name}={header}") for header in prose[:MOST_REMEDIES]]
    if name == "response" and len(prose) > 1 and "prompt" in headers:
        remedies.insert(0, Remedy("model-columns", join_list(prose)))
    elif name == "response" and len(prose) > 1:
        problem += " If a row holds two responses, name them as response_a and response_b."
    elif name == "prompt":
        remedies += [Remedy("column", f"prompt_id={header}") for header in unused if is_descriptive(header)]
    return table.unclear(problem, remedies or [Remedy("column", f"{name}=HEADER", draft=True)])


def _is_system_prompt(table: Table, header: str) -> bool:
    return header_key(header) == "system" and any(map(SENTENCE.search, table.filled(header)))


def _system_prompt(table: Table, headers: dict[str, str]) -> str:
    if header_key(headers["model"]) == "system" and not table.first(headers["model"]):
        return "it is empty"
    return (
        "it holds a system prompt, not a model's name" if _is_system_prompt(table, headers["model"]) else ""
    )


def _source_label(table: Table, headers: dict[str, str]) -> str:
    """A `source` of labels may name a data set, a model, or the document that a prompt is about."""
    source, prompt = headers["source"], headers.get("prompt_id") or headers.get("prompt")
    cells = table.filled(source)
    if not prompt or not all(map(LABEL.fullmatch, cells)) or all(map(LINK.fullmatch, cells)):
        return ""
    if "model" in headers and table.varies(source, [prompt, headers["model"]]):
        return ""
    if "response" in headers and "model" not in headers and table.varies(source, [prompt]):
        problem = f"{source} holds labels such as '{cells[0]}'. They could name models, or source texts."
        choices = (f"model={source}", f"source={source}", "source=")
        raise table.unclear(problem, [Remedy("column", choice) for choice in choices])
    return "it holds labels, not texts to compare the responses with"


def _no_label(table: Table, headers: dict[str, str]) -> str:
    header = headers["category"]
    is_label = table.is_text(header) and max(map(len, table.filled(header)), default=0) <= MAX_ID_CHARACTERS
    return "" if is_label else "it holds more than a label"


def _other_kind(table: Table, headers: dict[str, str]) -> str:
    kinds = {cell.lower() for cell in table.filled(headers["kind"])}
    return "it holds none of main, halo and catch" if kinds and kinds.isdisjoint(Kind) else ""


def _check_kinds(table: Table, header: str) -> None:
    kinds = table.identifiers(header).str.lower()
    if len(odd := kinds[~kinds.isin(["", *Kind]) | (kinds == Kind.REPEAT)]):
        problem = (
            f"'{odd.iloc[0]}' is not a kind of pair. Use main, halo or catch; repeats are made for you. "
            "Or does the column mean something else?"
        )
        raise table.unclear(problem, [Remedy("column", "kind=")], odd.index)


def _repeated_id(table: Table, headers: dict[str, str]) -> str:
    ids = table.text(headers["pair_id"])
    no_key = ids.duplicated().any() or (ids == "").any()
    return "it does not tell the pairs apart" if no_key and header_key(headers["pair_id"]) != "pairid" else ""


def _context(table: Table, headers: dict[str, str]) -> dict[str, str]:
    """A `context` completes an instruction. Beside a question it may be what one model retrieved."""
    context = table.find("context")
    if not context or context in headers.values() or not table.is_text(context):
        return {}
    if header_key(headers["prompt"]) == "instruction":
        return {"input": context}
    alike = [headers[name] for name in ("prompt", "prompt_id", "model") if name in headers]
    if table.varies(context, alike):
        problem = f"rows with the same {headers['prompt']} differ in {context}. Is that part of the prompt?"
        raise table.unclear(problem, [Remedy("column", f"input={context}"), Remedy("column", "input=")])
    return {}
