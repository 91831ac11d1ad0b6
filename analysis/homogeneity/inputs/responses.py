"""The responses: read, screened, and put in an order that does not depend on the files'."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.errors import InputError, plural
from analysis.homogeneity.inputs.screening import problem, screened_by, screening_rates
from analysis.limits import MAX_COMPARED_MODELS
from analysis.llm.labels import Labeller
from analysis.metrics.definitions.stock_phrases import without_stock_phrases
from analysis.metrics.pairs import count_pairs
from analysis.rendering.display import series
from analysis.tables.options import TextOptions
from analysis.tables.reader import Source
from analysis.tables.reading import Reading
from analysis.tables.texts import read_texts

EXCERPT_CHARACTERS = 80
MOST_CATEGORIES = 50


@dataclass(frozen=True)
class Responses:
    """`frame` is sorted by `prompt_code`, then `model_code`. Prompts and samples come in random order."""

    frame: pd.DataFrame
    models: list[str]
    screening: pd.DataFrame
    flagged: pd.DataFrame
    filtered: bool
    stripped: bool
    screener: str  # The model that screened them, if any.
    notes: list[str]
    readings: list[Reading]

    @property
    def prompts(self) -> int:
        return self.frame["prompt_code"].nunique()

    @property
    def has_repeats(self) -> bool:
        return bool(self.frame.duplicated(["prompt_code", "model_code"]).any())


def load_responses(
    sources: Sequence[Source],
    options: TextOptions | None,
    filtered: bool,
    seed: int,
    keep_reasoning: bool = False,
    prompts: Source | None = None,
    strip: bool = False,
    screener: Labeller | None = None,
) -> Responses:
    texts = read_texts(sources, options, keep_empty=True, keep_reasoning=keep_reasoning, prompts=prompts)
    if texts.kind == "pairs":
        raise InputError("These are pairs. Give a row for each response, with its prompt and model.")
    frame, notes = texts.frame, list(texts.notes)
    _check_size(frame)
    if (frame["source"] != "").any() and frame["source"].str.strip().str.fullmatch("[!-~]*").all():
        notes.append("The source column holds labels or links, not texts, so nothing is compared with it.")
        frame["source"] = ""
    _check_comparable(frame, "No")
    frame["sample"] = frame.groupby(["prompt_id", "model"]).cumcount() + 1
    frame["problem"] = frame["response"].map({text: problem(text) for text in set(frame["response"])})
    if screener:
        frame = screened_by(screener, frame)
    screening, flagged = screening_rates(frame), frame[frame["problem"] != ""]
    flagged = flagged[["prompt_id", "model", "sample", "problem"]].assign(
        ending=flagged["response"].str.rstrip().str[-EXCERPT_CHARACTERS:]
    )
    if filtered:
        frame = frame[frame["problem"] == ""]
    _check_comparable(frame, "After --filter, no" if filtered and len(flagged) else "No")
    if strip:
        frame, note = _stripped(frame)
        notes.append(note)
    frame, models = _arranged(frame, seed)
    frame["category"], about_categories = _categories(frame)
    notes += about_categories
    if lost := sorted(set(screening["model"]) - set(models)):
        notes.append(f"--filter left no response from {series(lost)}.")
    return Responses(
        frame,
        models,
        screening,
        flagged,
        filtered,
        strip,
        screener.name if screener else "",
        notes + _coverage(frame),
        texts.readings,
    )


def _check_size(frame: pd.DataFrame) -> None:
    if (models := frame["model"].nunique()) > MAX_COMPARED_MODELS:
        raise InputError(
            f"The responses name {models:,} models; the limit is {MAX_COMPARED_MODELS:,}. "
            "Give fewer, or name the right column with --column model=HEADER."
        )
    count_pairs(frame, "Give fewer prompts, or fewer responses to each.")


def _check_comparable(frame: pd.DataFrame, start: str) -> None:
    if not frame["prompt_id"].duplicated().any():
        raise InputError(
            f"{start} prompt has two responses, so there is nothing to compare. "
            "Give a second model's responses to the same prompts, or more samples from this one."
        )


def _stripped(frame: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    shorter = frame["response"].map({text: without_stock_phrases(text) for text in set(frame["response"])})
    note = (
        f"A stock opening or closing was removed from {(shorter != frame['response']).sum():,} of "
        f"{plural(len(frame), 'response')}. Every figure but the screening describes what is left."
    )
    return frame.assign(response=shorter), note


def _categories(frame: pd.DataFrame) -> tuple[pd.Series | str, list[str]]:
    """Each row's category, which is its prompt's, and any note. Empty where there is nothing to compare."""
    named = frame[frame["category"] != ""].groupby("prompt_id")["category"]
    categories = frame["prompt_id"].map(named.first()).astype(object).fillna("")
    count = len(set(categories) - {""})
    if len(mixed := named.nunique().loc[lambda counts: counts > 1]):
        reason = f"the prompt '{mixed.index[0]}' has several categories. Give each prompt one"
    elif count > MOST_CATEGORIES:
        reason = f"there are {count:,}, and the limit is {MOST_CATEGORIES}. Merge some"
    else:
        return categories if count and categories.nunique() > 1 else "", []
    return "", [f"The results are not broken down by category: {reason}."]


def _arranged(frame: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, list[str]]:
    frame = frame.sort_values(["prompt", "source", "prompt_id", "model", "response"])
    prompts = frame["prompt_id"].drop_duplicates().sample(frac=1, random_state=seed)
    models = sorted(set(frame["model"]), key=lambda name: (name.casefold(), name))
    frame = frame.sample(frac=1, random_state=seed).assign(
        prompt_code=lambda rows: pd.Index(prompts).get_indexer(rows["prompt_id"]),
        model_code=lambda rows: pd.Index(models).get_indexer(rows["model"]),
    )
    return frame.sort_values(["prompt_code", "model_code"], ignore_index=True), models


def _coverage(frame: pd.DataFrame) -> list[str]:
    answered, total = frame.groupby("model")["prompt_id"].nunique(), frame["prompt_id"].nunique()
    most_samples = frame.groupby(["model", "prompt_id"]).size().groupby("model").max()
    notes = []
    if len(short := answered[answered < total]):
        counts = series(f"{model} has {count:,}" for model, count in short.items())
        notes.append(
            f"Of {plural(total, 'prompt')}, {counts}. Models are compared on the prompts they share."
        )
    if 0 < len(single := most_samples[most_samples == 1]) < len(most_samples):
        notes.append(f"With one sample per prompt, {series(single.index)} adds to inter but not to intra.")
    return notes
