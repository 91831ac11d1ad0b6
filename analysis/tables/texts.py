"""Responses, or ready-made pairs of them, from any number of files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from unicodedata import normalize

import pandas as pd

from analysis.errors import InputError, Remedy, UnclearFile, listing, plural, suggest
from analysis.limits import MAX_ROWS, MAX_TEXT_CHARACTERS
from analysis.tables.formats.cells import Nested, check_size
from analysis.tables.pair_ids import complete_pair_ids
from analysis.tables.reader import Source, read_table
from analysis.tables.reasoning import without_reasoning
from analysis.tables.table import Table, located

Kind = Literal["responses", "pairs"]

# Our name for each column, and the other headers that mean the same.
SPELLINGS = {
    "prompt": ("instruction", "question"),
    "prompt_id": (),
    "response": ("output", "answer", "completion", "text", "generations", "responses"),
    "model": ("generator", "system"),
    "source": (),
    "pair_id": (),
    "response_a": ("sentence1", "text_a"),
    "response_b": ("sentence2", "text_b"),
    "model_a": (),
    "model_b": (),
    "kind": (),
}
COLUMNS: dict[Kind, list[str]] = {
    "responses": ["prompt_id", "prompt", "model", "response", "source"],
    "pairs": ["pair_id", "prompt_id", "prompt", "model_a", "model_b", "response_a", "response_b", "kind"],
}
RESPONSES: dict[Kind, list[str]] = {"responses": ["response"], "pairs": ["response_a", "response_b"]}
IDENTIFIERS = {"prompt_id", "pair_id", "model", "model_a", "model_b", "kind"}
# More empty responses than this point to a wrong column or a failed run, not to the odd refusal.
SKIPPABLE_SHARE = 0.005
KEEP_REASONING = "To keep it, set metrics.keep_reasoning = true."


@dataclass(frozen=True)
class Texts:
    kind: Kind
    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)

    @property
    def responses(self) -> list[str]:
        return self.frame[RESPONSES[self.kind]].to_numpy().ravel().tolist()


def read_texts(
    sources: Sequence[Source],
    columns: Mapping[str, str] | None = None,
    keep_empty: bool = False,
    keep_reasoning: bool = False,
) -> Texts:
    """Read all files or none. `columns` maps our names to headers that `SPELLINGS` does not know."""
    parts = []
    kinds: dict[Kind, str] = {}
    for source in sources:
        table = read_text_table(source, columns)
        kind, headers = detect_columns(table, columns)
        kinds[kind] = table.name
        parts.append(_standardise(table, kind, headers))
    if not parts:
        raise InputError("Give at least one file of responses or pairs.")
    if len(kinds) > 1:
        raise InputError(f"{kinds['pairs']} holds pairs but {kinds['responses']} responses. Give one kind.")
    frame = pd.concat(parts, ignore_index=True)
    if len(frame) > MAX_ROWS:
        raise InputError(f"The files hold {len(frame):,} rows; the limit is {MAX_ROWS:,}. Give fewer.")

    notes: list[str] = []
    only_reasoning = pd.Series(False, index=frame.index)
    if not keep_reasoning:
        frame, only_reasoning, notes = _set_reasoning_aside(frame, RESPONSES[kind])
    if kind == "pairs":
        frame["pair_id"] = _pair_ids(frame)
    if not keep_empty:
        frame, skipped = _without_empty(_with_a_response(frame, only_reasoning), RESPONSES[kind])
        notes += skipped
    frame["prompt_id"] = _prompt_ids(frame, required=kind == "responses")
    return Texts(kind, frame[COLUMNS[kind]].reset_index(drop=True), notes)


def read_text_table(source: Source, columns: Mapping[str, str] | None = None) -> Table:
    others = [spelling for spellings in SPELLINGS.values() for spelling in spellings]
    return read_table(source, [*SPELLINGS, *others, *(columns or {}).values()])


def detect_columns(table: Table, columns: Mapping[str, str] | None = None) -> tuple[Kind, dict[str, str]]:
    """What the table holds, and its header for each of our columns that it has."""
    chosen = {}
    for name, theirs in (columns or {}).items():
        if name not in SPELLINGS:
            raise InputError(f"There is no column called '{name}' to map. {suggest(name, SPELLINGS)}")
        if not (header := table.find(theirs, name)):
            raise table.error(f"there is no column '{theirs}'. {suggest(theirs, table.frame.columns)}")
        chosen[name] = header

    def header_for(name: str) -> str | None:
        if header := chosen.get(name):
            return header
        found = [table.find(spelling) for spelling in (name, *SPELLINGS[name])]
        free = [header for header in found if header and header not in chosen.values()]
        if len(free) > 1 and free[0] != found[0]:
            problem = table.error(f"{listing(free)} could each be the {name}.")
            raise UnclearFile(str(problem), [Remedy("column", f"{name}={header}") for header in free])
        return free[0] if free else None

    has_sides = header_for("response_a") or header_for("response_b")
    kind: Kind = "pairs" if has_sides and "response" not in chosen else "responses"
    headers = {name: header for name in COLUMNS[kind] if (header := header_for(name))}
    grouped = kind == "pairs" or headers.keys() & {"prompt_id", "source"}
    for name in RESPONSES[kind] + ([] if grouped else ["prompt"]):
        if name not in headers:
            present = listing((f"'{header[:40]}'" for header in table.frame.columns), most=12)
            problem = f"there is no {name} column among {present}."
            if name == "response":
                problem += " If a row holds two responses, name them as response_a and response_b."
            raise UnclearFile(str(table.error(problem)), [Remedy("column", f"{name}=HEADER")])
    return kind, headers


def _standardise(table: Table, kind: Kind, headers: dict[str, str]) -> pd.DataFrame:
    frame = pd.DataFrame("", index=table.frame.index, columns=COLUMNS[kind], dtype=object)
    for name, header in headers.items():
        refused = Nested if name == "response" else (list, Nested)
        if rows := [row for row, cell in table.frame[header].items() if isinstance(cell, refused)]:
            raise table.error(
                f"{header} is a list or an object, such as a chat message. Give text alone.", rows
            )
        frame[name] = table.identifiers(header) if name in IDENTIFIERS else table.frame[header]
    if kind == "pairs":
        frame["kind"] = frame["kind"].str.lower()
    else:
        # Each listed response gets its own copy of the prompt.
        samples = frame["response"].map(lambda cell: len(cell) if isinstance(cell, list) else 1)
        shared = frame["prompt"].map(len) + frame["source"].map(len)
        check_size(table.name, rows=samples.sum(), size=(samples * shared).sum())
        frame = frame.explode("response").fillna("")
        frame["model"] = frame["model"].replace(
            "", "unnamed" if "model" in headers else Path(table.name).stem
        )
    for name in (name for name in headers if name not in IDENTIFIERS):
        if (too_long := frame[name].map(len) > MAX_TEXT_CHARACTERS).any():
            message = f"{headers[name]} is over {MAX_TEXT_CHARACTERS:,} characters. Shorten or remove it."
            raise table.error(message, frame.index[too_long])
    return frame.assign(prompt=frame["prompt"].map(str.strip), file=table.name, row=frame.index)


def _error(rows: pd.DataFrame, message: str) -> InputError:
    """Points at the rows of the first file that has any."""
    file = rows["file"].iloc[0]
    return located(file, message, rows["row"][rows["file"] == file])


def _set_reasoning_aside(
    frame: pd.DataFrame, columns: list[str]
) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """The frame without reasoning blocks, the rows where that leaves no response, and the notes."""
    responses = frame[columns].map(without_reasoning)
    changed = responses != frame[columns]
    emptied = changed & (responses == "")
    notes = []
    if count := changed.sum(axis=None):
        notes.append(
            f"Set aside the reasoning (a leading <think> block) of {plural(count, 'response')}. "
            f"{KEEP_REASONING}"
        )
    if count := emptied.sum(axis=None):
        notes.append(
            f"Nothing follows the reasoning, or it never ends, in {plural(count, 'response')}. "
            "That counts as no response."
        )
    return frame.assign(**responses), emptied.any(axis=1), notes


def _with_a_response(frame: pd.DataFrame, only_reasoning: pd.Series) -> pd.DataFrame:
    """A token limit often cuts reasoning off, so any share of such rows may be skipped, short of all."""
    if only_reasoning.any() and only_reasoning.all():
        raise _error(frame, f"there is only reasoning (a <think> block) and no response. {KEEP_REASONING}")
    return frame[~only_reasoning]


def _without_empty(frame: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    empty = frame[columns].map(lambda text: not text.strip()).any(axis=1)
    if empty.mean() > SKIPPABLE_SHARE:
        raise _error(frame[empty], "the response is empty. Fill it in or remove the row.")
    notes = [
        str(_error(rows, f"skipped {plural(len(rows), 'empty response')}."))
        for _, rows in frame[empty].groupby("file", sort=False)
    ]
    return frame[~empty].copy(), notes


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:0{max(3, len(str(count)))}}" for number in range(1, count + 1)]


def _pair_ids(frame: pd.DataFrame) -> pd.Series | list[str]:
    ids = frame["pair_id"]
    if (ids == "").all():
        return complete_pair_ids(frame)
    if (ids == "").any():
        raise _error(frame[ids == ""], "pair_id is blank. Give every pair an id, or remove the column.")
    if ids.duplicated().any():
        twice = frame[ids == ids[ids.duplicated()].iloc[0]]
        raise _error(
            twice, f"the pair_id '{twice['pair_id'].iloc[0]}' is used twice. Give each pair its own."
        )
    return ids


def _prompt_ids(frame: pd.DataFrame, required: bool) -> pd.Series:
    """The given ids; where there are none, one for each distinct prompt (and source)."""
    ids = frame["prompt_id"]
    text = (frame["prompt"] + " " + frame.get("source", "")).map(
        lambda text: " ".join(normalize("NFC", text).split())
    )
    if required and (unplaced := (ids == "") & (text == "")).any():
        raise _error(frame[unplaced], "the prompt is empty. Fill it in or remove the row.")

    named = (ids != "") & (text != "")
    clash = text[named] != text[named].groupby(ids[named]).transform("first")
    if clash.any():
        rows = frame[named][clash]
        message = f"prompt_id '{rows['prompt_id'].iloc[0]}' already names another prompt. Correct the ids."
        raise _error(rows, message)

    known = dict(zip(text[named], ids[named], strict=True)) | {"": ""}
    new = [prompt for prompt in text[ids == ""].unique() if prompt not in known]
    taken = set(ids)
    unused = (name for name in _numbered("q", len(new) + len(taken)) if name not in taken)
    return ids.mask(ids == "", text.map(known | dict(zip(new, unused, strict=False))))
