"""One file's responses or pairs under our own column names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import pandas as pd

from analysis.errors import Remedy, UnclearFile, listing
from analysis.limits import MAX_TEXT_CHARACTERS
from analysis.tables.columns.spellings import is_descriptive
from analysis.tables.columns.texts import (
    COLUMNS,
    IDENTIFIERS,
    RESPONSES,
    Holds,
    detect_columns,
    prose_columns,
)
from analysis.tables.formats.cells import as_text, check_size
from analysis.tables.importers.imported import reshaped
from analysis.tables.importers.registry import import_responses
from analysis.tables.importers.responses.turns import (
    ASSISTANT,
    EARLIER_REPLIES,
    SHARED_PROMPT,
    Turn,
    transcript,
    user_transcript,
)
from analysis.tables.options import TextOptions
from analysis.tables.reading import Reading
from analysis.tables.table import Table

# Columns that `generate` writes about each response.
HOW_MADE = ("finish_reason", "decoding")
SPREADSHEET_ERRORS = (
    "#NAME?",
    "#VALUE!",
    "#REF!",
    "#DIV/0!",
    "#NUM!",
    "#NULL!",
    "#N/A",
    "#ERROR!",
    "#SPILL!",
)


@dataclass(frozen=True)
class TextFile:
    holds: Holds
    frame: pd.DataFrame  # Our `COLUMNS`, `SHARED_PROMPT`, `file` and `row`.
    options: TextOptions
    reading: Reading
    notes: list[str]
    lacks_prompts: bool
    other_texts: list[str]  # Unused columns that could hold the responses, unless the user has chosen.
    numbers: list[str]  # The further columns of `frame` that were asked for as scores.

    @property
    def prompts(self) -> pd.Series:
        """What tells each row's prompt from the others."""
        ids = self.frame["prompt_id"].astype(object)
        return ids.mask(ids == "", self.frame["prompt"] + self.frame.get("source", ""))

    def counted(self) -> Reading:
        sides = self.frame.columns.intersection(["model", "model_a", "model_b"])
        models = sorted({model for side in sides for model in self.frame[side].unique()} - {""})
        counts = {self.holds.removesuffix("s"): len(self.frame), "prompt": len(set(self.prompts) - {""})}
        counts["model"] = len(models)
        return replace(self.reading, counts={noun: n for noun, n in counts.items() if n}, models=models)


def read_text_file(
    table: Table,
    options: TextOptions,
    prompts: Mapping[str, list[Turn]] | None,
    with_context: bool,
    numbers: Sequence[str] = (),
) -> TextFile:
    imported = import_responses(table, options)
    found = detect_columns(imported, options, has_prompts_file=prompts is not None, with_context=with_context)
    table, holds, headers = imported.table, found.holds, found.headers
    origins = dict(headers)
    if prompts is not None and "prompt" not in headers:
        table, headers = (
            _with_prompts(table, headers.get("prompt_id"), prompts),
            headers | {"prompt": "prompt"},
        )
        origins["prompt"] = "the file of prompts"
    ignored = [h for h in table.headers if h not in (*headers.values(), SHARED_PROMPT, EARLIER_REPLIES)]
    frame = _rows(table, holds, headers)
    scores = {
        name: header
        for name in (numbers if holds == Holds.PAIRS else ())
        if (header := table.find(name)) in ignored
        and header
        and name not in frame
        and not is_descriptive(name)
    }
    if holds == Holds.RESPONSES:
        about = {name: header for name in HOW_MADE if (header := table.find(name)) in ignored and header}
        frame = frame.assign(**{name: _by_row(table, header, frame) for name, header in about.items()})
        ignored = [header for header in ignored if header not in about.values()]
        origins |= about
    frame = frame.assign(**{name: table.numbers(header) for name, header in scores.items()})
    origins |= scores
    ignored = [header for header in ignored if header not in scores.values()]
    layout = imported.layout or f"a row for each {holds.removesuffix('s')}"
    about_file = (f"{PurePath(table.name).name}: {note}" for note in (*imported.notes, *found.notes))
    chosen = "response" in options.columns | imported.columns
    return TextFile(
        holds,
        frame,
        options,
        Reading(table.name, layout, origins, ignored, {}, sheet=table.sheet),
        [*table.notes, *about_file],
        lacks_prompts=bool(imported.layout) and "prompt" not in headers | options.columns,
        other_texts=[] if chosen else prose_columns(table, ignored),
        numbers=list(scores),
    )


def check_reference_answers(files: Sequence[TextFile]) -> None:
    """A column in which all models always say the same is the gold answer, if another could be theirs."""
    if not all(file.other_texts for file in files):
        return
    rows = pd.concat([file.frame[["model", "response"]].assign(prompt=file.prompts) for file in files])
    distinct = rows.groupby("prompt").nunique()
    if distinct["model"].max() > 1 and distinct["response"].max() == 1:
        reading = files[0].reading
        header = reading.columns["response"]
        problem = f"{reading.file}: {header} is the same for every model, as a reference answer would be."
        remedies = [Remedy("column", f"response={other}") for other in [*files[0].other_texts, header]]
        raise UnclearFile(problem, remedies, reading.file)


def _with_prompts(table: Table, key: str | None, prompts: Mapping[str, list[Turn]]) -> Table:
    if not key:
        problem = f"there is no column of the prompts' ids among {table.quoted_headers()}."
        raise table.unclear(problem, [Remedy("column", "prompt_id=HEADER", draft=True)])
    ids = table.identifiers(key)
    asked = [prompts.get(name, []) for name in ids.tolist()]
    if not all(asked) and len(lost := ids[~ids.isin(list(prompts))]):
        raise table.error(f"the file of prompts has no {key} {listing(lost.unique())}. Add it.", lost.index)
    check_size(table.name, size=sum(len(text) for turns in asked for _, text in turns))
    if all(len(turns) == 1 for turns in prompts.values()):  # Models then share the whole prompt.
        return reshaped(table, {"prompt": map(transcript, asked)})
    if EARLIER_REPLIES in table.headers:
        asked = list(map(_interleaved, asked, table.frame[EARLIER_REPLIES].tolist()))
    return reshaped(table, {"prompt": map(transcript, asked), SHARED_PROMPT: map(user_transcript, asked)})


def _by_row(table: Table, header: str, frame: pd.DataFrame) -> list[str]:
    """The cell for each response. It is blank if the column holds more than text, or its row is not known."""
    cells = table.frame[header]
    if not table.is_text(header) or not (len(cells) == len(frame) or cells.index.is_unique):
        return [""] * len(frame)
    return (cells if len(cells) == len(frame) else cells.reindex(frame["row"], fill_value="")).tolist()


def _interleaved(questions: list[Turn], replies: list[str]) -> list[Turn]:
    turns = questions[:1]
    for reply, question in zip(replies, questions[1:], strict=False):
        turns += [(ASSISTANT, reply), question]
    return turns


def _rows(table: Table, holds: Holds, headers: dict[str, str]) -> pd.DataFrame:
    if holds == Holds.RESPONSES and not table.is_text(headers["response"]):
        table = _one_response_a_row(table, headers)
    # Each response gets its own copy of the prompt.
    check_size(
        table.name, size=sum(sum(map(len, table.frame[header].tolist())) for header in headers.values())
    )
    frame = pd.DataFrame("", index=table.frame.index, columns=[*COLUMNS[holds], SHARED_PROMPT], dtype=object)
    for name, header in headers.items():
        cells = table.frame[header]
        if not table.is_text(header):
            rows = [row for row, cell in cells.items() if not isinstance(cell, str)]
            problem = f"{header} is a list or an object, or binary data. Give text alone."
            if name in RESPONSES[holds]:
                raise table.error(problem, rows)
            raise table.unclear(problem, [Remedy("column", f"{name}=")], rows)
        if name not in IDENTIFIERS and (too_long := cells.map(len) > MAX_TEXT_CHARACTERS).any():
            message = f"{header} is over {MAX_TEXT_CHARACTERS:,} characters. Shorten or remove it."
            raise table.error(message, frame.index[too_long])
        if len(errors := cells[cells.isin(SPREADSHEET_ERRORS)]):
            message = f"{header} is {errors.iloc[0]}: a spreadsheet took the text for a formula. Restore it."
            raise table.error(message, errors.index)
        frame[name] = table.identifiers(header) if name in IDENTIFIERS else cells
    prompts = [prompt.strip() for prompt in frame["prompt"].tolist()]
    if "input" in headers:
        both = list(zip(prompts, map(str.strip, frame.pop("input").tolist()), strict=True))
        # One may be the other after a template was applied.
        if not all(a in b for a, b in both) and not all(b in a for a, b in both):
            prompts = [f"{prompt}\n\n{extra}".strip() for prompt, extra in both]
        elif len({a for a, _ in both}) < len(set(both)):
            prompts = [max(texts, key=len) for texts in both]
    if SHARED_PROMPT in table.headers:
        frame[SHARED_PROMPT] = table.frame[SHARED_PROMPT]
    if holds == Holds.PAIRS:
        frame["kind"] = frame["kind"].str.lower()
    elif "model" in headers:
        frame["model"] = frame["model"].replace("", "unnamed")
    return frame.assign(prompt=prompts, file=table.name, row=frame.index)


def _one_response_a_row(table: Table, headers: dict[str, str]) -> Table:
    """A cell may list a prompt's generations."""
    header = headers["response"]
    samples = [(cell or [""]) if isinstance(cell, list) else [cell] for cell in table.frame[header].tolist()]
    counts = list(map(len, samples))
    texts = (s if isinstance(s, dict | list | bytes) else as_text(s) for each in samples for s in each)
    return reshaped(table, {header: texts}, pd.RangeIndex(len(counts)).repeat(counts))
