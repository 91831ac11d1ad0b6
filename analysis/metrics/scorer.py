"""Prepare texts once, then compare any pairs of them by position.

scorer = Scorer(["embedding", "length"])
prepared = scorer.prepare(texts)
prepared.compare(left, right)   # {column: an array with one similarity per pair}
prepared.features["length"]     # an array with one value per text
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from analysis.config.settings import MetricSettings
from analysis.metrics.arrays import Compare
from analysis.metrics.cache import Cache
from analysis.metrics.catalog import DEFINITIONS, METRICS, Metric, score_columns
from analysis.metrics.corpus import Corpus, Models
from analysis.metrics.features import feature_array, feature_comparison
from analysis.metrics.hub import Unavailable
from analysis.metrics.response import Response
from analysis.progress import Progress, silent

DEFAULTS = MetricSettings()
ENGLISH_ENCODER = (
    "The default encoder was trained on English. Name another with --encoder or metrics.encoder."
)


@dataclass
class Prepared:
    """Texts ready to compare. `features` has each text's value for every scalar and binary metric."""

    features: dict[str, np.ndarray]
    _distinct: np.ndarray  # For each text, its position among the distinct ones
    _comparisons: dict[str, Compare | None]

    def compare(self, left: ArrayLike, right: ArrayLike) -> dict[str, np.ndarray]:
        """Every column for the pairs `(texts[left[i]], texts[right[i]])`; NaN where undefined.

        Memory grows with the number of pairs, so pass them in blocks of some tens of thousands.
        """
        a, b = (self._distinct[np.asarray(side, dtype=np.int64)] for side in (left, right))
        # Comparisons get each pair once, sorted by its lower position. Symmetry is then exact.
        size = max(1, len(self._distinct))
        pairs, order = np.unique(np.minimum(a, b) * size + np.maximum(a, b), return_inverse=True)
        low, high = np.divmod(pairs, size)
        return {
            column: compare(low, high).astype(float)[order] if compare and len(a) else np.full(len(a), np.nan)
            for column, compare in self._comparisons.items()
        }


class Scorer:
    """The chosen metrics and their models.

    `columns` maps each score column to its catalog entry, and `signatures` to what determines its values.
    `unavailable` gives the reason and remedy for those that stay empty; `prepare` can add to it.
    """

    def __init__(
        self,
        only: Iterable[str] | None = None,
        settings: MetricSettings = DEFAULTS,
        progress: Progress = silent,
    ) -> None:
        self._encoders = score_columns(settings.include if only is None else only, settings.encoders)
        self._settings, self._progress = settings, progress
        self._models = Models(settings, Cache(progress))
        self.columns = {column: METRICS[column.partition("@")[0]] for column in self._encoders}
        self.signatures: dict[str, str] = {}
        self.unavailable: dict[str, str] = {}
        for column in self.columns:
            with self._attempt(column):
                self.signatures[column] = self._signature(column)

    def prepare(self, texts: Iterable[str]) -> Prepared:
        """Do all the work that needs only one text, once for each distinct text."""
        positions: dict[str, int] = {}
        distinct = np.array([positions.setdefault(text, len(positions)) for text in texts], dtype=np.int64)
        corpus = Corpus(list(positions), self._models)
        comparisons: dict[str, Compare | None] = dict.fromkeys(self.columns)
        for column, metric in self._usable().items():
            if metric.type == "pair":
                with self._attempt(column):
                    encoder = self._encoders[column]
                    extra = [self._models.encoder(encoder)] if encoder else []
                    comparisons[column] = _function(metric)(corpus, *extra)
        values = self._measure(corpus)
        comparisons |= {name: feature_comparison(METRICS[name].type, array) for name, array in values.items()}
        features = {
            name: values[name][distinct] if name in values else np.full(len(distinct), np.nan)
            for name, metric in self.columns.items()
            if metric.type in ("scalar", "binary")
        }
        return Prepared(features, distinct, comparisons)

    def notes(self, missing: Counter[str]) -> dict[str, str]:
        """The reason for each column's missing values, given how many each one lacks."""
        notes = {}
        for column, metric in self.columns.items():
            if column in self.unavailable:
                notes[column] = self.unavailable[column]
            elif missing[column]:
                reasons = [metric.undefined_when] * (metric.type != "binary")
                reasons += ["is not in English (see metrics.language)"] * self._reads_english(metric)
                notes[column] = f"Undefined where a response {', or '.join(reasons)}."
            if self._settings.language != "en" and self._encoders[column] == DEFAULTS.encoder:
                notes[column] = f"{notes.get(column, '')} {ENGLISH_ENCODER}".strip()
        return notes

    def _measure(self, corpus: Corpus) -> dict[str, np.ndarray]:
        """The value of every scalar, profile and binary metric for each text."""
        inputs: dict[str, list[Any]] = {}
        for name, metric in self._usable().items():
            if metric.type != "pair":
                with self._attempt(name):
                    inputs["views"] = corpus.views
                    if {"parser", "sentences"} & set(metric.needs):
                        inputs["parse"] = corpus.parses
                    if "emotion" in metric.needs:
                        inputs["emotions"] = corpus.emotions
        metrics = [metric for metric in self._usable().values() if metric.type != "pair"]
        values: dict[str, list[Any]] = {metric.name: [] for metric in metrics}
        # A response's words take much memory, so only some responses exist at a time.
        for start in range(0, len(corpus.texts) if metrics else 0, 1000):
            rows = range(start, min(start + 1000, len(corpus.texts)))
            known = ({key: items[row] for key, items in inputs.items()} for row in rows)
            responses = [
                Response(corpus.texts[row], language=self._settings.language, **fields)
                for row, fields in zip(rows, known, strict=True)
            ]
            for metric in metrics:
                function, english = _function(metric), self._reads_english(metric)
                with self._attempt(metric.name):
                    values[metric.name] += [
                        None if english and response.in_another_script else function(response)
                        for response in responses
                    ]
            self._progress("Measuring responses", rows.stop, len(corpus.texts))
        usable = self._usable()
        return {
            name: feature_array(METRICS[name].type, row) for name, row in values.items() if name in usable
        }

    def _signature(self, column: str) -> str:
        metric, settings, models = self.columns[column], self._settings, self._models
        if settings.language != "en":
            if metric.english_only:
                raise Unavailable(
                    f"It is defined for English only, and the language is '{settings.language}'."
                )
            if "emotion" in metric.needs and settings.emotion_model == DEFAULTS.emotion_model:
                raise Unavailable(
                    f"The default classifier reads English only. Name one for '{settings.language}' "
                    "with --emotion-model or metrics.emotion_model."
                )
        parts = [metric.name, DEFINITIONS, f"language:{settings.language}", metric.method]
        parts += [f"{package}-{version(package)}" for package in metric.packages]
        if encoder := self._encoders[column]:
            parts.append(models.encoder(encoder).signature)
        if "emotion" in metric.needs:
            parts.append(models.emotion.signature)
        if "parser" in metric.needs and models.parser.absence:
            raise Unavailable(models.parser.absence)
        if {"parser", "sentences"} & set(metric.needs):
            parts.append(models.parser.signature)
        return "|".join(filter(None, parts))

    def _reads_english(self, metric: Metric) -> bool:
        """Whether the metric would misread a response in another script."""
        trained = bool({"parser", "emotion"} & set(metric.needs))
        return self._settings.language == "en" and (metric.english_only or trained)

    def _usable(self) -> dict[str, Metric]:
        return {column: metric for column, metric in self.columns.items() if column not in self.unavailable}

    @contextmanager
    def _attempt(self, column: str) -> Iterator[None]:
        """A model that cannot be had costs only the columns that need it."""
        try:
            yield
        except Unavailable as error:
            self.unavailable[column] = str(error)
            self.signatures[column] = f"{column}|{DEFINITIONS}|unavailable"


def _function(metric: Metric) -> Any:
    return getattr(import_module(f"analysis.metrics.{metric.dimension}"), metric.name)
