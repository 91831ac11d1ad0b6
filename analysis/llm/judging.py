"""A model answers a study's questions about its pairs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from analysis.arguments import as_list
from analysis.config.files import parse_config, read_config
from analysis.config.questions import Scale
from analysis.config.settings import StudyConfig
from analysis.errors import InputError, listing, plural
from analysis.kinds import PAIRS_IN_USE, UNFINISHED, Kind, Level, StudyKind
from analysis.llm.calls import Call
from analysis.llm.client import ModelClient, ModelRun, check_call_count, count_calls, open_clients
from analysis.llm.destination import check_destination
from analysis.llm.endpoints import Endpoint, choose_endpoints
from analysis.llm.questioning import UNREADABLE, Judgement, question_call, read_judgement, second_call
from analysis.progress import Progress, silent
from analysis.tables.bundle import COLUMNS, FILE_NAMES, Bundle, read_bundle
from analysis.tables.columns.texts import Holds
from analysis.tables.formats.writer import csv_text, whole_file
from analysis.tables.judges import BLANK, EXPECTED
from analysis.tables.options import TextOptions
from analysis.tables.reader import Source
from analysis.tables.texts import read_text_table, read_texts

PAIR_COLUMNS = ["pair_id", "prompt_id", "kind", "prompt", "source", "reference", "response_a", "response_b"]
KEY_COLUMNS = COLUMNS["judges"]


class Viewing(NamedTuple):
    """A pair in one order, and the call for each scale's question about it."""

    pair: Mapping[str, Any]
    swapped: bool
    calls: dict[str, Call]


def judge(
    pairs: Source | Bundle,
    model: str | Sequence[str] | None = None,
    *,
    config: StudyConfig | str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    dry_run: bool = False,
    progress: Progress = silent,
    **endpoint: Any,
) -> pd.DataFrame:
    """Each model's answers to a study's questions, for every pair in both orders.

    Args:
        pairs: A file or DataFrame of pairs, or the folder of an exported study.
        config: The questions: a study.toml or its settings. By default the export's, or the default study's.
        out: A `.csv` file to write.

    The other arguments, `attrs` and the errors are those of `generate`.
    """
    endpoints = choose_endpoints(as_list(model), **endpoint)
    frame, study, notes = read_judged(pairs, config, TextOptions.of(columns=columns))
    if dry_run:
        return count_judge_calls(frame, study, endpoints)
    check_destination(out, ".csv", judged_files(pairs))
    run = judge_pairs(frame, study, endpoints, progress)
    run.notes.extend(notes)
    if out:
        write_judgements(run.rows, Path(out))
    return run.complete_rows()


def read_judged(
    source: Source | Bundle, config: StudyConfig | str | PathLike[str] | None, options: TextOptions
) -> tuple[pd.DataFrame, StudyConfig, list[str]]:
    """The pairs, the study whose questions to ask, and the reader's notes."""
    study = config if config is None or isinstance(config, StudyConfig) else read_config(config)
    if isinstance(source, str | PathLike) and Path(source).is_dir():
        source = read_bundle(Path(source))
    if isinstance(source, Bundle):
        study = study or parse_config(source.manifest.get("settings", {}), "manifest.json")
        return source.pairs[source.pairs["left_out"] == ""], study, []
    study = study or StudyConfig()
    texts = read_texts([source], options, True, study.metrics.keep_reasoning, with_context=True)
    frame = texts.frame
    if texts.kind == Holds.RESPONSES:
        if study.kind != StudyKind.SINGLE:
            raise InputError(
                "These are single responses, and the questions are about pairs. Give a file of pairs, "
                'an exported study, or a --config with show = "single".'
            )
        table = read_text_table(source, options)
        if (key := table.find("pair_id")) and len(table.frame) == len(frame):
            ids = table.identifiers(key).to_numpy()
        else:
            samples = (frame.groupby(["prompt_id", "model"]).cumcount() + 1).astype(str)
            ids = (frame["prompt_id"] + "|" + frame["model"] + "#" + samples).to_numpy()
        frame = frame.assign(pair_id=ids, response_a=frame["response"])
    return frame, study, texts.notes


def judged_files(source: object) -> list[object]:
    """Those that the judges' file must not replace."""
    return (
        [Path(source, name) for name in ("", *FILE_NAMES.values())]
        if isinstance(source, str | PathLike)
        else []
    )


def judge_pairs(
    pairs: pd.DataFrame, config: StudyConfig, endpoints: Sequence[Endpoint], progress: Progress = silent
) -> ModelRun:
    """A row for each judge, pair and order. `pairs` has `PAIR_COLUMNS`; missing ones count as blank."""
    scales, viewings = _asked(config), _viewings(pairs, config, endpoints)
    columns = _answer_columns(scales)
    clients = open_clients(endpoints, progress)
    rows, notes = [], []
    for client in clients:
        name, blanks, answers = client.endpoint.name, Counter[str](), 0
        for viewing, judgements in _judgements(client, viewings, scales):
            pair = viewing.pair
            keys = (name, pair["pair_id"], pair["prompt_id"], pair["kind"], viewing.swapped, True)
            row = dict(zip(KEY_COLUMNS, keys, strict=True))
            for scale, (value, expected, blank) in zip(scales, judgements, strict=True):
                row |= {} if value is None else scale.export(value)
                row |= {scale.name + EXPECTED: expected, scale.name + BLANK: blank}
                blanks.update([UNFINISHED.get(blank, blank)] if blank else [])
            rows.append(row)
            answers += len(scales)
        if blanks:
            reasons = listing(f"{count:,} {reason}" for reason, count in blanks.most_common())
            notes.append(f"{name}: {blanks.total():,} of {plural(answers, 'answer')} left blank ({reasons}).")
    frame = pd.DataFrame(rows, columns=[*KEY_COLUMNS, *columns]).astype(columns)
    frame = frame.fillna({name: "" for name, dtype in columns.items() if dtype == "str"})
    return ModelRun(frame, [client.usage for client in clients], notes)


def count_judge_calls(
    pairs: pd.DataFrame, config: StudyConfig, endpoints: Sequence[Endpoint]
) -> pd.DataFrame:
    """As `count_calls`. An unreadable answer adds one."""
    viewings = _viewings(pairs, config, endpoints)
    return count_calls(endpoints, [call for viewing in viewings for call in viewing.calls.values()])


def write_judgements(rows: pd.DataFrame, out: Path) -> None:
    if len(rows):
        with whole_file(out) as stream:
            stream.write(csv_text(rows))


def _asked(config: StudyConfig) -> list[Scale]:
    return [scale for scale in config.scales if scale.level != Level.TEXT]


def _answer_columns(scales: Sequence[Scale]) -> dict[str, str]:
    columns = [pair for scale in scales for pair in scale.columns.items()]
    columns += [(scale.name + EXPECTED, "float") for scale in scales]
    columns += [(scale.name + BLANK, "str") for scale in scales]
    names = Counter(name.lower() for name in (*KEY_COLUMNS, *(name for name, _ in columns)))
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(f"The judges' file needs the column '{twice[0]}' for itself. Rename that scale.")
    return dict(columns)


def _viewings(pairs: pd.DataFrame, config: StudyConfig, endpoints: Sequence[Endpoint]) -> list[Viewing]:
    pairs = pairs.reindex(columns=PAIR_COLUMNS).astype(object).fillna("").replace({"kind": {"": Kind.MAIN}})
    pairs = pairs[pairs["kind"].isin(PAIRS_IN_USE)]
    if pairs.empty:
        raise InputError("There is no main, halo or catch pair to judge.")
    # A study that does not swap sides asks about A and B as such.
    scales, orders = _asked(config), (False, True) if config.design.swap_sides else (False,)
    check_call_count(len(pairs) * len(orders) * len(scales) * len(endpoints), "Give fewer pairs or models.")
    return [
        Viewing(pair, swapped, {scale.name: question_call(config, scale, pair, swapped) for scale in scales})
        for pair in pairs.to_dict("records")
        for swapped in orders
    ]


def _judgements(
    client: ModelClient, viewings: Sequence[Viewing], scales: Sequence[Scale]
) -> list[tuple[Viewing, list[Judgement]]]:
    """A viewing with a failed call is left out, since a blank means that the judge gave no answer."""
    asked = {viewing.calls[scale.name]: scale for viewing in viewings for scale in scales}
    replies = client.ask(list(asked))
    again = {
        call: second_call(call, reply, asked[call])
        for call, reply in replies.items()
        if read_judgement(reply, asked[call], False).blank == UNREADABLE
    }
    second = client.ask(list(again.values()))
    final = {call: second.get(again[call]) if call in again else reply for call, reply in replies.items()}
    found = []
    for viewing in viewings:
        judgements = [
            read_judgement(reply, scale, viewing.swapped)
            for scale in scales
            if (reply := final.get(viewing.calls[scale.name]))
        ]
        if len(judgements) == len(scales):
            found.append((viewing, judgements))
    return found
