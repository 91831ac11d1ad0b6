"""A table of pairs in, a table of scores out."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from math import isinf
from typing import Any

import numpy as np
import pandas as pd

from analysis.arguments import as_list
from analysis.config.settings import MetricSettings
from analysis.errors import InputError, plural
from analysis.kinds import SIDE_SUFFIXES
from analysis.metrics.catalog import NO_METRIC_CHOSEN, metric_for, score_columns
from analysis.metrics.corpus import settle_language
from analysis.metrics.pairs import IndexedPairs, list_pairs
from analysis.metrics.scorer import DEFAULTS, Scorer
from analysis.progress import Progress, silent
from analysis.tables.options import TextOptions
from analysis.tables.reader import Source
from analysis.tables.reading import Reading
from analysis.tables.texts import read_texts

# Takes the two responses and gives their similarity, or None where it is undefined.
OwnMetric = Callable[[str, str], float | None]


def score(
    pairs: Source | Sequence[Source],
    only: Sequence[str] | None = None,
    *,
    settings: MetricSettings = DEFAULTS,
    custom: Mapping[str, OwnMetric] | None = None,
    prompts: Source | None = None,
    progress: Progress = silent,
    per_response: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Similarity metrics for pairs of responses. Higher is always more alike.

    Args:
        pairs: A DataFrame, a file, or a list of them, with `response_a`, `response_b` and an optional
            `pair_id`. Given `prompt` and `response` instead, all pairs within each prompt are scored.
        only: The built-in metrics to compute. By default those of `settings.include`, or else all.
        settings: The models, the language, and whether to keep reasoning blocks.
        custom: Your own metrics by name, each a function of the two texts.
        prompts: A file or DataFrame of the prompts, for responses that hold only their ids.
        options: How to read the files: `columns`, such as `{"response": "Reply"}`, `model_columns`,
            `model_from`, `sheet`, `encoding` and `per_file`.
        progress: Called with a stage's name, the units done and the units in all.
        per_response: Also give each response's own value of the scalar and binary metrics, as `NAME_a`
            and `NAME_b`.

    Returns:
        `pair_id` and a float column for each metric, in input order, NaN where undefined.
        `attrs["signatures"]` has what determined each column's values, and `attrs["notes"]` has the
        reason and remedy for each column with missing values. Its key `responses` counts any reasoning
        blocks that were set aside. `attrs["readings"]` says how each file was read.

    Raises:
        InputError: For an unknown metric or a table that cannot be read.
    """
    # The reader skips blank rows, as files need. In a DataFrame such a row is a pair of empty responses.
    sources = [
        each.assign(_keep="row") if isinstance(each, pd.DataFrame) else each for each in as_list(pairs)
    ]
    run = start_scoring(
        sources, as_list(only), settings, custom or {}, TextOptions.of(**options), prompts, progress
    )
    run.per_response = per_response
    scores = pd.concat(run, ignore_index=True)
    scores.attrs = {
        "signatures": run.signatures,
        "notes": run.notes,
        "readings": list(map(asdict, run.readings)),
    }
    return scores


def start_scoring(
    sources: Sequence[Source],
    only: Sequence[str] | None,
    settings: MetricSettings,
    custom: Mapping[str, OwnMetric],
    options: TextOptions,
    prompts: Source | None,
    progress: Progress,
) -> "ScoringRun":
    score_columns(settings.include if only is None else only, settings.encoders)  # Fails before slow work.
    texts = read_texts(
        sources, options, keep_empty=True, keep_reasoning=settings.keep_reasoning, prompts=prompts
    )
    pairs = list_pairs(texts)
    scorer = Scorer(only, settle_language(settings, pairs.texts), progress)
    for name in custom:
        if name == "pair_id" or metric_for(name):
            raise InputError(f"'{name}' is the name of a built-in column. Give your metric another.")
    if not scorer.columns and not custom:
        raise InputError(NO_METRIC_CHOSEN)
    return ScoringRun(pairs, scorer, custom, progress, texts.notes, texts.readings)


@dataclass
class ScoringRun:
    """Iterate for the scores, a block of pairs at a time. `signatures` and `notes` are complete after."""

    _pairs: IndexedPairs
    _scorer: Scorer
    _custom: Mapping[str, OwnMetric]
    _progress: Progress
    _import_notes: list[str]
    readings: list[Reading]
    _missing: Counter[str] = field(default_factory=Counter)
    per_response: bool = False

    @property
    def pair_count(self) -> int:
        return len(self._pairs.left)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        pairs = self._pairs
        for held, blocks in pairs.batches():
            prepared = self._scorer.prepare(pairs.texts[held])
            for block in blocks:
                left, right, ids = pairs.left[block], pairs.right[block], pairs.ids(block)
                sides = np.searchsorted(held, left), np.searchsorted(held, right)
                scores = prepared.compare(*sides)
                for column, (name, side) in self._response_columns.items():
                    scores[column] = prepared.features[name][sides[side]]
                for name, function in self._custom.items():
                    results = map(function, pairs.texts[left], pairs.texts[right])
                    scores[name] = np.array([_number(name, *row) for row in zip(ids, results, strict=True)])
                self._missing.update({name: int(np.isnan(values).sum()) for name, values in scores.items()})
                self._progress("Comparing pairs", block.stop, len(pairs.left))
                yield pd.DataFrame({"pair_id": ids, **scores})
            del prepared  # Free this batch before the next is prepared.

    @property
    def signatures(self) -> dict[str, str]:
        built_in = self._scorer.signatures
        own = {
            column: built_in[name].replace(name, column, 1)
            for column, (name, _) in self._response_columns.items()
        }
        return (
            built_in
            | own
            | {
                name: f"{name}|custom:{getattr(function, '__qualname__', type(function).__name__)}"
                for name, function in self._custom.items()
            }
        )

    @property
    def notes(self) -> dict[str, str]:
        notes = {"responses": " ".join(self._import_notes)} if self._import_notes else {}
        for_custom = {
            name: f"Your function gave no value for {plural(self._missing[name], 'pair')}."
            for name in self._custom
            if self._missing[name]
        }
        notes |= self._scorer.notes(self._missing)
        own = {column: notes[name] for column, (name, _) in self._response_columns.items() if name in notes}
        return notes | own | for_custom

    @property
    def _response_columns(self) -> dict[str, tuple[str, int]]:
        """Each with its metric and its side, 0 or 1."""
        return {
            name + suffix: (name, side)
            for name, metric in self._scorer.columns.items()
            for side, suffix in enumerate(SIDE_SUFFIXES)
            if self.per_response and metric.per_response
        }


def _number(metric: str, pair_id: str, value: float | None) -> float:
    try:
        if not isinf(number := np.nan if value is None else float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"Your metric '{metric}' gave {value!r:.60} for {pair_id}. Return a finite number or None."
    )
