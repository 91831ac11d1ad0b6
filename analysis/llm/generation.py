"""From a table of prompts to a file of responses."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.arguments import as_list
from analysis.errors import InputError, listing
from analysis.llm.calls import Call
from analysis.llm.client import ModelRun, check_call_count, count_calls, open_clients
from analysis.llm.destination import check_destination
from analysis.llm.endpoints import Endpoint, choose_endpoints
from analysis.progress import Progress, silent
from analysis.tables.formats.writer import whole_file
from analysis.tables.options import FileOptions
from analysis.tables.reader import Source, options_for, read_table
from analysis.tables.table import header_key
from analysis.tables.unfinished import unfinished_counts

SPELLINGS = {
    "prompt": ("prompt", "instruction", "question"),
    "prompt_id": ("prompt_id", "question_id", "id"),
    "input": ("input",),
    "source": ("source",),
}
WRITTEN = ["prompt_id", "prompt", "model", "sample", "response", "finish_reason", "reasoning", "decoding"]


def generate(
    prompts: Source | Sequence[str],
    model: str | Sequence[str] | None = None,
    *,
    samples: int = 1,
    out: str | PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    dry_run: bool = False,
    progress: Progress = silent,
    **endpoint: Any,
) -> pd.DataFrame:
    """Each model's responses to each prompt. Replies are kept, so a second run makes only the missing calls.

    Args:
        prompts: A file or DataFrame with `prompt` and an optional `prompt_id`, or a list of texts.
        model: One name or several.
        samples: Separate draws for each prompt.
        out: A `.jsonl` file to write.
        columns: Your headers for ours, such as `{"prompt": "Task"}`.
        dry_run: Send nothing, and return each model's `calls`, `kept` and `to_make`.
        **endpoint: One of `base_url` (with `api_key_env`), `local=True` and `endpoints`; and any of
            `temperature`, `top_p`, `max_tokens`, `system`, `concurrency`, `timeout`, `device` and `extra`.

    Returns:
        A row for each reply, with refusals and cut-off ones. `attrs` has `usage` and `notes`.

    Raises:
        ShortRun: An InputError, if some calls got no reply. Its `rows` has the others, as has `out`.
    """
    endpoints = choose_endpoints(as_list(model), **endpoint)
    source: Any = pd.DataFrame({"prompt": prompts}) if isinstance(prompts, list | tuple) else prompts
    table = read_prompt_table(source, FileOptions.of(columns=columns))
    if dry_run:
        return count_calls(endpoints, list(generation_calls(table, samples, endpoints).values()))
    check_destination(out, ".jsonl", [source])
    run = generate_responses(table, samples, endpoints, progress)
    if out:
        write_responses(run.rows, Path(out))
    return run.complete_rows()


def read_prompt_table(source: Source, options: FileOptions) -> pd.DataFrame:
    """`prompt_id`, `prompt` and the file's other columns. An `input` becomes the end of its prompt."""
    options = options_for(source, options)
    if unknown := options.columns.keys() - SPELLINGS.keys():
        raise InputError(f"There is no column called '{min(unknown)}' to map. Use {listing(SPELLINGS)}.")
    table = read_table(source, [*SPELLINGS["prompt"], *options.columns.values()], options=options)
    headers = {name: table.find(*spellings) for name, spellings in SPELLINGS.items()}
    headers |= {name: theirs and table.named(theirs) for name, theirs in options.columns.items()}
    if not headers["prompt"]:
        headers["prompt"], headers["input"] = headers["input"], None
    if not (prompt := headers["prompt"]):
        raise table.error(f"there is no prompt among {table.quoted_headers()}. Use --column prompt=HEADER.")
    used = {name: header for name, header in headers.items() if header}
    for header in used.values():
        if not table.is_text(header):
            raise table.error(f"{header} is a list or an object. Give text alone.")
    table.check_storable(used.values())
    texts = table.frame[prompt].astype(object).str.strip()
    if "input" in used:
        texts = (texts + "\n\n" + table.frame[used["input"]].astype(object)).str.strip()
    if (texts == "").any():
        raise table.error("the prompt is empty. Fill it in or remove the row.", texts.index[texts == ""])
    frame = pd.DataFrame({"prompt_id": "", "prompt": texts})
    if "source" in used:
        frame["source"] = table.frame[used["source"]]
    if "prompt_id" in used:
        frame["prompt_id"] = ids = table.identifiers(used["prompt_id"])
        if len(odd := ids[ids.duplicated() | (ids == "")]):
            raise table.error(
                f"{used['prompt_id']} is blank or repeated. Give each prompt its own.", odd.index
            )
    elif (again := frame.duplicated()).any():
        raise table.error(
            "this prompt stands earlier too. Remove it; --samples draws more.", frame.index[again]
        )
    else:
        frame["prompt_id"] = [f"q{number:03}" for number in range(1, len(frame) + 1)]
    # A column of the prompts that has one of our names is kept under another.
    taken = {header_key(name) for name in (*WRITTEN, *SPELLINGS)}
    others = table.frame.drop(columns=list(used.values()))
    return frame.join(
        others.rename(columns=lambda name: f"prompt_{name}" if header_key(name) in taken else name)
    )


def generation_calls(
    prompts: pd.DataFrame, samples: int, endpoints: Sequence[Endpoint]
) -> dict[tuple[int, int], Call]:
    """By the prompt's position and the sample. Every prompt's first sample comes before any second."""
    if samples < 1:
        raise InputError("--samples must be 1 or more.")
    check_call_count(len(prompts) * samples * len(endpoints), "Give fewer prompts, samples or models.")
    texts = prompts["prompt"]
    if _has_source_texts(prompts):
        sides = zip(texts, prompts["source"], strict=True)
        texts = pd.Series([text if source in text else f"{text}\n\n{source}" for text, source in sides])
    # Two prompts with one text are still separate draws.
    copies = list(zip(texts, texts.groupby(texts).cumcount().tolist(), strict=True))
    return {
        (position, sample): Call((text,), (copy, sample))
        for sample in range(1, samples + 1)
        for position, (text, copy) in enumerate(copies)
    }


def generate_responses(
    prompts: pd.DataFrame, samples: int, endpoints: Sequence[Endpoint], progress: Progress = silent
) -> ModelRun:
    calls = generation_calls(prompts, samples, endpoints)
    clients, records = open_clients(endpoints, progress), prompts.to_dict("records")
    rows = []
    for client in clients:
        replies, decoding = client.ask(list(calls.values())), client.backend.decoding
        rows += [
            records[position]
            | {"model": client.endpoint.name, "sample": sample, "response": reply.text}
            | {"finish_reason": reply.finish_reason, "reasoning": reply.reasoning, "decoding": decoding}
            for (position, sample), call in sorted(calls.items())
            if (reply := replies.get(call))
        ]
    frame = pd.DataFrame(rows, columns=list(dict.fromkeys([*WRITTEN, *prompts.columns])))
    notes = ["Each prompt was sent with its source after it."] if _has_source_texts(prompts) else []
    if counts := unfinished_counts(Counter(zip(frame["model"], frame["finish_reason"], strict=True))):
        notes.append(f"Kept in the file, and skipped when it is read: {counts}.")
    if samples > 1 and (greedy := [each.name for each in endpoints if each.temperature == 0]):
        notes.append(f"At temperature 0 the samples of {listing(greedy)} will barely differ.")
    return ModelRun(frame, [client.usage for client in clients], notes)


def write_responses(rows: pd.DataFrame, out: Path) -> None:
    lines = (json.dumps(row, default=str) for row in rows.to_dict("records"))
    if len(rows):
        with whole_file(out) as stream:
            stream.writelines(f"{line}\n" for line in lines)


def _has_source_texts(prompts: pd.DataFrame) -> bool:
    """A column of that name often holds only a data set's name, or a link."""
    return "source" in prompts and any(len(text.split()) > 3 or len(text) > 200 for text in prompts["source"])
