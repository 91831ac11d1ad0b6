"""A table of pairs in, a table of scores out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from analysis.arguments import as_list
from analysis.config.settings import MetricSettings
from analysis.errors import InputError, listing
from analysis.kinds import SIDE_SUFFIXES
from analysis.metrics.catalog import NO_METRIC_CHOSEN, OwnMetrics, metric_for, score_columns
from analysis.metrics.corpus import settle_language
from analysis.metrics.definitions.plugins import OwnMetric, PluginFailure, own_metrics
from analysis.metrics.own_scores import supplied_signature
from analysis.metrics.pairs import IndexedPairs, list_pairs
from analysis.metrics.scorer import DEFAULTS, Scorer
from analysis.progress import Progress, silent
from analysis.tables.options import TextOptions
from analysis.tables.reader import Source
from analysis.tables.reading import Reading
from analysis.tables.texts import read_texts


def score(
    pairs: Source | Sequence[Source],
    only: Sequence[str] | None = None,
    *,
    settings: MetricSettings = DEFAULTS,
    plugins: Sequence[OwnMetric] | None = None,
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
        only: The metrics to compute, or columns of numbers in `pairs` to carry over. By default those of
            `settings.include`, or else the default 27. Your own are always computed.
        settings: The models, the language, and whether to keep reasoning blocks.
        plugins: Your own metrics, each `module:function` or a function of the two texts. See `plugin`.
        custom: The same, under names that you choose.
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
    own = own_metrics(as_list(plugins), custom)
    run = start_scoring(sources, as_list(only), settings, own, TextOptions.of(**options), prompts, progress)
    run.per_response = per_response
    scores = pd.concat(run, ignore_index=True)
    scores.attrs = {
        "signatures": run.signatures,
        "notes": run.notes,
        "given_by": run.given_by,
        "readings": list(map(asdict, run.readings)),
    }
    return scores


def start_scoring(
    sources: Sequence[Source],
    only: Sequence[str] | None,
    settings: MetricSettings,
    own: OwnMetrics,
    options: TextOptions,
    prompts: Source | None,
    progress: Progress,
) -> "ScoringRun":
    chosen = settings.include if only is None else only
    texts = read_texts(
        sources,
        options,
        keep_empty=True,
        keep_reasoning=settings.keep_reasoning,
        prompts=prompts,
        numbers=[name for name in chosen or () if name not in own and not metric_for(name)],
    )
    order = list(score_columns(chosen or [], settings.encoders, [*own, *texts.numbers]))
    computed = None if chosen is None else [name for name in chosen if name not in texts.numbers]
    pairs = list_pairs(texts)
    scorer = Scorer(computed, settle_language(settings, pairs.texts), progress, own)
    if not scorer.columns and not texts.numbers:
        raise InputError(NO_METRIC_CHOSEN)
    notes = texts.notes + [f"Taken from the file's own columns: {listing(texts.numbers)}."] * bool(
        texts.numbers
    )
    return ScoringRun(pairs, scorer, texts.frame[texts.numbers], order, progress, notes, texts.readings)


@dataclass
class ScoringRun:
    """Iterate for the scores, a block of pairs at a time. `signatures` and `notes` are complete after."""

    _pairs: IndexedPairs
    _scorer: Scorer
    _supplied: pd.DataFrame  # The file's own scores, a row for each pair.
    _order: list[str]  # The columns that were asked for by name, which come first.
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
            prepared = self._scorer.prepare(pairs.texts[held], pairs.prompts[held])
            for block in blocks:
                left, right, ids = pairs.left[block], pairs.right[block], pairs.ids(block)
                sides = np.searchsorted(held, left), np.searchsorted(held, right)
                try:
                    scores = prepared.compare(*sides)
                except PluginFailure as error:
                    at = (pairs.texts[left] == error.texts.a) & (pairs.texts[right] == error.texts.b)
                    place = ids[at.argmax()] if at.any() else ""
                    raise PluginFailure(error.problem, error.remedy, error.texts, place) from error.__cause__
                scores |= {name: self._supplied[name].to_numpy()[block] for name in self._supplied}
                scores = {name: scores[name] for name in self._order} | scores
                for column, (name, side) in self._response_columns.items():
                    scores[column] = prepared.features[name][sides[side]]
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
        return built_in | own | {name: supplied_signature(name) for name in self._supplied}

    @property
    def notes(self) -> dict[str, str]:
        notes = {"responses": " ".join(self._import_notes)} if self._import_notes else {}
        notes |= self._scorer.notes(self._missing)
        own = {column: notes[name] for column, (name, _) in self._response_columns.items() if name in notes}
        return notes | own

    @property
    def given_by(self) -> dict[str, str]:
        """For each column of the user's own, the option that supplies it."""
        metrics = self._scorer.columns
        metrics = metrics | {column: metrics[name] for column, (name, _) in self._response_columns.items()}
        return {column: metric.given_by for column, metric in metrics.items() if metric.given_by}

    @property
    def _response_columns(self) -> dict[str, tuple[str, int]]:
        """Each with its metric and its side, 0 or 1."""
        return {
            name + suffix: (name, side)
            for name, metric in self._scorer.columns.items()
            for side, suffix in enumerate(SIDE_SUFFIXES)
            if self.per_response and metric.per_response
        }
