"""Responses, or ready-made pairs of them, from any number of files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from analysis.errors import InputError, Remedy, UnclearFile, plural
from analysis.kinds import UNFINISHED
from analysis.limits import MAX_ROWS
from analysis.tables.columns.spellings import TEXT_SPELLINGS
from analysis.tables.columns.text_rows import TextFile, check_reference_answers, read_text_file
from analysis.tables.columns.texts import COLUMNS, RESPONSES, SHOWN_CONTEXT, Holds
from analysis.tables.folders import gather, model_names
from analysis.tables.importers.responses.prompts import PROMPT_HEADERS, read_prompts
from analysis.tables.importers.responses.turns import SHARED_PROMPT, Turn
from analysis.tables.options import ModelFrom, TextOptions
from analysis.tables.pair_ids import complete_pair_ids
from analysis.tables.reader import Source, Upload, collector_paused, options_for, read_table
from analysis.tables.reading import Reading
from analysis.tables.reasoning import without_reasoning
from analysis.tables.table import Table, located, map_distinct, refusing_deep_nesting
from analysis.tables.unfinished import unfinished_counts

EXPECTED = (
    *TEXT_SPELLINGS,
    *(other for name, others in TEXT_SPELLINGS.items() for other in others if name != "pair_id"),
    *("messages", "conversations", "question_id", "custom_id", "doc_id"),
)
# More empty responses than this point to a wrong column or a failed run, not to the odd refusal.
SKIPPABLE_SHARE = 0.005
KEEP_REASONING = "To keep it, set metrics.keep_reasoning = true."


@dataclass(frozen=True)
class Texts:
    kind: Holds
    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)  # The further columns of `frame`, which hold floats.
    decoding: dict[str, str] = field(default_factory=dict)  # Each model's settings, where its file has them.

    @property
    def responses(self) -> list[str]:
        return self.frame[RESPONSES[self.kind]].to_numpy().ravel().tolist()


@collector_paused()
def read_texts(
    sources: Sequence[Source],
    options: TextOptions | None = None,
    keep_empty: bool = False,
    keep_reasoning: bool = False,
    *,
    prompts: Source | None = None,
    need_prompts: bool = False,
    with_context: bool = False,
    numbers: Sequence[str] = (),
) -> Texts:
    """Read all files or none. `need_prompts` asks for them where a tool's layout holds only their ids.

    `with_context` adds those columns of `SHOWN_CONTEXT` that any file has, and `numbers` those of the
    named columns that any file of pairs has.
    """
    options = options or TextOptions()
    uploads = gather(sources, options, prompts)
    shared = TextOptions(columns=options.columns, model_columns=options.model_columns)
    for_prompts = [
        each for each in uploads if each is prompts or options_for(each, TextOptions()).holds_prompts
    ]
    known, readings, notes = _read_prompt_files(for_prompts)
    files = _read_files(
        [each for each in uploads if all(each is not p for p in for_prompts)],
        shared,
        known,
        with_context,
        numbers,
    )
    names = {file.holds: file.reading.file for file in files}
    if not files:
        raise InputError("Give at least one file of responses or pairs.")
    if len(names) > 1:
        pairs, responses = names[Holds.PAIRS], names[Holds.RESPONSES]
        raise InputError(f"{pairs} holds pairs but {responses} responses. Give one kind.")
    [kind] = names
    if (rows := sum(len(file.frame) for file in files)) > MAX_ROWS:
        raise InputError(f"The files hold {rows:,} rows; the limit is {MAX_ROWS:,}. Give fewer.")
    if need_prompts and (lacking := [file.reading.file for file in files if file.lacks_prompts]):
        problem = f"{lacking[0]}: annotators need the prompts, and this file has only their ids."
        raise UnclearFile(
            problem, [Remedy("prompts", "FILE", draft=True), Remedy("column", "prompt=")], lacking[0]
        )
    if kind == Holds.RESPONSES:
        files = _with_models(files)
        check_reference_answers(files)
    frame = pd.concat([file.frame for file in files], ignore_index=True)
    context = [name for name in SHOWN_CONTEXT[kind] if name in frame]
    frame = frame.fillna(dict.fromkeys(context, ""))
    notes += dict.fromkeys(note for file in files for note in file.notes)
    frame, skipped = _without_unfinished(frame)
    notes += skipped

    only_reasoning = pd.Series(False, index=frame.index)
    if not keep_reasoning:
        frame, only_reasoning, set_aside = _set_reasoning_aside(frame, RESPONSES[kind])
        notes += set_aside
    if kind == Holds.PAIRS:
        frame["pair_id"] = _pair_ids(frame)
    if not keep_empty:
        frame, skipped = _without_empty(_with_a_response(frame, only_reasoning), RESPONSES[kind])
        notes += skipped
    notes += _share_prompts(frame)
    frame["prompt_id"] = _prompt_ids(frame, required=kind == Holds.RESPONSES)
    readings = [*(file.counted() for file in files), *readings]
    found = list(dict.fromkeys(name for file in files for name in file.numbers))
    return Texts(
        kind,
        frame[[*COLUMNS[kind], *context, *found]].reset_index(drop=True),
        notes,
        readings,
        found,
        _decoding(frame),
    )


def read_text_table(source: Source, options: TextOptions | None = None) -> Table:
    """The file as it is, before any column is chosen."""
    options = options_for(source, options or TextOptions())
    return read_table(source, [*EXPECTED, *options.columns.values(), *options.model_columns], options=options)


def _read_prompt_files(
    sources: list[Upload | pd.DataFrame],
) -> tuple[dict[str, list[Turn]] | None, list[Reading], list[str]]:
    known: dict[str, list[Turn]] = {}
    readings, notes = [], list[str]()
    for source in sources:
        options = options_for(source, TextOptions())
        table = read_table(source, [*EXPECTED, *PROMPT_HEADERS, "id"], options=options)
        with refusing_deep_nesting(table.name):
            prompts, reading = read_prompts(table, options)
        if clashing := [name for name, turns in prompts.items() if known.setdefault(name, turns) != turns]:
            raise table.error(f"'{clashing[0]}' names another prompt in an earlier file. Correct the ids.")
        readings.append(reading)
        notes += table.notes
    return known if sources else None, readings, notes


def _read_files(
    sources: list[Upload | pd.DataFrame],
    options: TextOptions,
    prompts: dict[str, list[Turn]] | None,
    with_context: bool,
    numbers: Sequence[str],
) -> list[TextFile]:
    files = []
    for source in sources:
        table = read_text_table(source, options)
        try:
            files.append(read_text_file(table, options_for(source, options), prompts, with_context, numbers))
        except UnclearFile as error:
            others = (read_text_table(other, options) for other in sources if other is not source)
            if all(other.headers == table.headers for other in others):
                raise
            # The answer for this file would be wrong for one with other headers.
            remedies = [r if r.option == "prompts" else r._replace(file=table.name) for r in error.remedies]
            raise UnclearFile(error.problem, remedies, error.file) from None
    return files


def _with_models(files: list[TextFile]) -> list[TextFile]:
    """A file without a column of models is one model's, named after the file or its folder."""
    unnamed = [file for file in files if "model" not in file.reading.columns]
    choices = iter(model_names([(file.reading.file, file.options, set(file.prompts)) for file in unnamed]))

    def named(file: TextFile) -> TextFile:
        choice = next(choices)
        model = file.options.folder if choice == ModelFrom.FOLDER else Path(file.reading.file).stem
        reading = replace(file.reading, columns=file.reading.columns | {"model": f"the {choice}'s name"})
        return replace(file, frame=file.frame.assign(model=model), reading=reading)

    return [file if "model" in file.reading.columns else named(file) for file in files]


def _share_prompts(frame: pd.DataFrame) -> list[str]:
    """Where models had their own earlier replies or chat templates, the prompt becomes what they shared."""
    rows = frame[(frame["prompt_id"] != "") & (frame[SHARED_PROMPT] != "")]
    differing = rows[rows["prompt"].groupby(rows["prompt_id"]).transform("nunique") > 1]
    if differing.empty:
        return []
    frame.loc[differing.index, "prompt"] = differing[SHARED_PROMPT].map(str.strip)
    count = plural(differing["prompt_id"].nunique(), "prompt")
    return [
        f"For {count}, the models' earlier replies or templates differ, so only the user's part is shown."
    ]


def _error(rows: pd.DataFrame, message: str) -> InputError:
    """Points at the rows of the first file that has any."""
    file = rows["file"].iloc[0]
    return located(file, message, rows["row"][rows["file"] == file])


def _unclear(rows: pd.DataFrame, message: str, column: str) -> UnclearFile:
    return UnclearFile(str(_error(rows, message)), [Remedy("column", column)], rows["file"].iloc[0])


def _without_unfinished(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    if "finish_reason" not in frame:
        return frame, []
    reasons = frame["finish_reason"].fillna("").astype(str).str.strip().str.lower()
    if not (counts := unfinished_counts(Counter(zip(frame["model"], reasons, strict=True)))):
        return frame, []
    if (unfinished := reasons.isin(list(UNFINISHED))).all():
        raise _error(frame, f"no response is whole ({counts}). Generate them with a higher --max-tokens.")
    return frame[~unfinished].copy(), [f"Skipped by their finish_reason: {counts}."]


def _decoding(frame: pd.DataFrame) -> dict[str, str]:
    rows = frame.reindex(columns=["model", "decoding"]).dropna().drop_duplicates()
    return {
        model: " or ".join(own) for model, own in rows[rows["decoding"] != ""].groupby("model")["decoding"]
    }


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
        problem = f"the pair_id '{twice['pair_id'].iloc[0]}' is used twice. Give each pair its own."
        raise _unclear(twice, problem, "pair_id=")
    return ids


def _prompt_ids(frame: pd.DataFrame, required: bool) -> pd.Series:
    """The given ids; where there are none, one for each distinct prompt (and source)."""
    ids = frame["prompt_id"]
    text = map_distinct(
        frame["prompt"] + " " + frame.get("source", ""), lambda text: " ".join(normalize("NFC", text).split())
    )
    if required and (unplaced := (ids == "") & (text == "")).any():
        raise _error(frame[unplaced], "the prompt is empty. Fill it in or remove the row.")

    named = (ids != "") & (text != "")
    clash = text[named] != text[named].groupby(ids[named]).transform("first")
    if clash.any():
        rows = frame[named][clash]
        message = f"prompt_id '{rows['prompt_id'].iloc[0]}' already names another prompt. Correct the ids."
        raise _unclear(rows, message, "prompt_id=")

    known = dict(zip(text[named], ids[named], strict=True)) | {"": ""}
    new = [prompt for prompt in text[ids == ""].unique() if prompt not in known]
    taken = set(ids)
    unused = (name for name in _numbered("q", len(new) + len(taken)) if name not in taken)
    return ids.mask(ids == "", text.map(known | dict(zip(new, unused, strict=False))))
