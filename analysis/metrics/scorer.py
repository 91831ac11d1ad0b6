"""Prepare texts once, then compare any pairs of them by position.

scorer = Scorer(["embedding", "length"])
prepared = scorer.prepare(texts)
prepared.compare(left, right)   # {column: an array with one similarity per pair}
prepared.features["length"]     # an array with one value per text
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from analysis.config.settings import MetricSettings
from analysis.errors import listing, plural
from analysis.metrics.arrays import Compare
from analysis.metrics.cache import Cache
from analysis.metrics.catalog import (
    DEFINITIONS,
    METRICS,
    NO_OWN_METRICS,
    OPTIONAL_METRICS,
    Metric,
    MetricType,
    Need,
    OwnMetrics,
    is_default,
    metric_for,
    metrics_with_a_named_model,
    score_columns,
    unavailable_signature,
)
from analysis.metrics.corpus import Corpus, Models
from analysis.metrics.features import feature_array, feature_comparison
from analysis.metrics.measuring import measure, measure_cached
from analysis.metrics.models.cross_encoder import CrossEncoder
from analysis.metrics.models.emotion import EmotionClassifier
from analysis.metrics.models.encoder import Encoder
from analysis.metrics.models.hub import Unavailable, WrongLanguage
from analysis.metrics.models.token_matcher import TokenMatcher
from analysis.metrics.text.language import DETECTOR
from analysis.metrics.text.response import Response
from analysis.progress import Progress, silent

DEFAULTS = MetricSettings()
COMPARING_THREADS = 2
ENGLISH_ENCODER = (
    "The default encoder was trained on English. Name another with --encoder or metrics.encoder."
)


@dataclass
class Prepared:
    """Texts ready to compare. `features` has each text's value for every scalar and binary metric."""

    features: dict[str, np.ndarray]
    _distinct: np.ndarray  # For each text, its position among the distinct ones
    _comparisons: dict[str, Compare | None]
    _metrics: dict[str, Metric]

    def compare(self, left: ArrayLike, right: ArrayLike) -> dict[str, np.ndarray]:
        """Every column for the pairs `(texts[left[i]], texts[right[i]])`; NaN where undefined.

        Memory grows with the number of pairs, so pass them in blocks of some tens of thousands.
        """
        return self._compare(left, right, list(self._metrics))

    def distances(self, left: ArrayLike, right: ArrayLike) -> np.ndarray:
        """By pair and column: the similarity of identical texts less the pair's, the same in either order."""
        metrics, scores = self._metrics, self.compare(left, right)
        back = self._compare(right, left, [name for name in metrics if not metrics[name].symmetric])
        scores |= {name: (scores[name] + values) / 2 for name, values in back.items()}
        identical: dict[str, Any] = {
            name: metric.type in (MetricType.PAIR, MetricType.BINARY) for name, metric in metrics.items()
        }
        # A metric with a scale of its own is measured from each text's similarity to itself.
        unscaled = [name for name in metrics if not metrics[name].normalised]
        first, second = (self._compare(side, side, unscaled) for side in (left, right))
        identical |= {name: (first[name] + second[name]) / 2 for name in unscaled}
        return np.column_stack([identical[name] - scores[name] for name in metrics])

    def _compare(self, left: ArrayLike, right: ArrayLike, columns: list[str]) -> dict[str, np.ndarray]:
        a, b = (self._distinct[np.asarray(side, dtype=np.int64)] for side in (left, right))
        size = max(1, len(self._distinct))

        @cache
        def distinct_pairs(symmetric: bool) -> tuple[np.ndarray, ...]:
            """Comparisons get each pair once, and symmetric ones with its lower position first."""
            first, second = (np.minimum(a, b), np.maximum(a, b)) if symmetric else (a, b)
            pairs, order = np.unique(first * size + second, return_inverse=True)
            return *np.divmod(pairs, size), order

        def score(column: str) -> np.ndarray:
            first, second, order = distinct_pairs(self._metrics[column].symmetric)
            compare = self._comparisons[column] if len(a) else None
            return compare(first, second).astype(float)[order] if compare else np.full(len(a), np.nan)

        # The default metrics only read arrays, mostly without the GIL. Others may not be safe in a thread.
        with ThreadPoolExecutor(COMPARING_THREADS) as pool:
            started = {name: pool.submit(score, name) for name in columns if is_default(self._metrics[name])}
            return {name: started[name].result() if name in started else score(name) for name in columns}


class Scorer:
    """The chosen metrics and their models.

    `columns` maps each score column to its `Metric`, and `signatures` to what determines its values.
    The user's `own` metrics are always among them, and take the place of any of the same name.
    `unavailable` gives the reason and remedy for those that stay empty; `prepare` can add to it.
    Settings from `settle_language` make it read short responses in their corpus's language, not as English.
    """

    def __init__(
        self,
        only: Iterable[str] | None = None,
        settings: MetricSettings = DEFAULTS,
        progress: Progress = silent,
        own: OwnMetrics = NO_OWN_METRICS,
    ) -> None:
        chosen = settings.include if only is None else only
        if chosen is None:
            chosen = [*METRICS, *metrics_with_a_named_model(settings)]
        self._encoders = score_columns([*chosen, *own], settings.encoders, own)
        self._settings, self._progress = settings, progress
        self._models = Models(settings, Cache(progress))
        self.columns = {
            column: own.get(column) or metric_for(column) or OPTIONAL_METRICS[column]
            for column in self._encoders
        }
        self.signatures: dict[str, str] = {}
        self.unavailable: dict[str, str] = {}
        # For each column, the languages of the responses that it could not read.
        self._unread: defaultdict[str, set[str]] = defaultdict(set)
        self._sign()

    def prepare(self, texts: Iterable[str], prompts: Iterable[str] | None = None) -> Prepared:
        """Do all the work that needs only one text, once for each distinct text. Each may have a prompt."""
        if prompts is None or not any(metric.takes_prompt for metric in self.columns.values()):
            prompts = repeat("")
        positions: dict[tuple[str, str], int] = {}
        rows = zip(texts, prompts, strict=False)
        distinct = np.array([positions.setdefault(row, len(positions)) for row in rows], dtype=np.int64)
        corpus = Corpus([text for text, _ in positions], self._models, [prompt for _, prompt in positions])
        if any(map(_needs_parse, self._usable().values())) and corpus.parses:
            self._sign()  # Again, because only parsing shows whether the parser loads.
        comparisons: dict[str, Compare | None] = dict.fromkeys(self.columns)
        for column, metric in self._usable().items():
            if metric.type == MetricType.PAIR:
                with self._attempt(column):
                    encoder = self._encoders[column]
                    extra = [self._models.encoder(encoder)] if encoder else []
                    comparisons[column] = self._guarded(column, metric.function(corpus, *extra))
        values = self._measure(corpus)
        comparisons |= {
            name: feature_comparison(self.columns[name].type, array) for name, array in values.items()
        }
        features = {
            name: values[name][distinct] if name in values else np.full(len(distinct), np.nan)
            for name, metric in self.columns.items()
            if metric.per_response
        }
        return Prepared(features, distinct, comparisons, self.columns)

    def notes(self, missing: Counter[str]) -> dict[str, str]:
        """The reason for each column's missing values, given how many each one lacks, and any warning."""
        notes = {}
        for column, metric in self.columns.items():
            if column in self.unavailable:
                notes[column] = self.unavailable[column]
                continue
            encoder = self._encoders[column]
            parts = [self._gaps(metric, missing[column])] if missing[column] else []
            if encoder == DEFAULTS.encoder and self._settings.main_language != "en":
                parts.append(ENGLISH_ENCODER)
            parts += [model.device.note for model in self._neural_models(column)]
            if any(parts):
                notes[column] = " ".join(filter(None, parts))
        return notes

    def _gaps(self, metric: Metric, missing: int) -> str:
        if not metric.undefined_when:
            return f"Your function gave no value for {plural(missing, 'pair')}."
        reasons, remedy = [metric.undefined_when] * (metric.type != MetricType.BINARY or metric.batched), ""
        if unread := self._unread[metric.name]:
            language = self._language_read_by(metric)
            wanted = {None: "a language that it covers", "en": "English"}.get(language, f"'{language}'")
            found = listing(f"'{code}'" if code else "another script" for code in sorted(unread))
            reasons.append(f"is not in {wanted} (found: {found}; see metrics.language)")
            if Need.PARSER in metric.needs and not metric.english_only:
                remedy = " For another language, name its pipeline with --parser or metrics.parser."
            elif Need.EMOTION in metric.needs:
                remedy = " For another language, name its classifier with --emotion-model."
        return f"Undefined where a response {', or '.join(reasons)}.{remedy}"

    def _measure(self, corpus: Corpus) -> dict[str, np.ndarray]:
        """The value of every scalar, profile and binary metric for each text."""
        inputs: dict[str, list[Any]] = {}
        for name, metric in self._usable().items():
            if metric.type != MetricType.PAIR:
                with self._attempt(name):
                    inputs |= {"text": corpus.texts, "views": corpus.views, "language": corpus.languages}
                    if _needs_parse(metric):
                        inputs["parse"] = corpus.parses
                    if Need.EMOTION in metric.needs and "emotions" not in inputs:
                        inputs["emotions"] = corpus.emotions(self._classifier_language)
        metrics = [metric for metric in self._usable().values() if metric.type != MetricType.PAIR]
        values: dict[str, list[Any]] = {metric.name: [] for metric in metrics}
        # Word lists take much memory, so responses are measured in batches.
        for start in range(0, len(corpus.texts) if metrics else 0, 1000):
            rows = range(start, min(start + 1000, len(corpus.texts)))
            responses = [Response(**{key: items[row] for key, items in inputs.items()}) for row in rows]
            for name, found in self._measure_batch(responses).items():
                values[name] += found
            self._progress("Measuring responses", rows.stop, len(corpus.texts))
        usable = self._usable()
        return {
            name: feature_array(self.columns[name].type, row)
            for name, row in values.items()
            if name in usable
        }

    def _measure_batch(self, responses: list[Response]) -> dict[str, list[Any]]:
        metrics = [metric for metric in self._usable().values() if metric.type != MetricType.PAIR]
        built_in = {each: self._language_read_by(each) for each in metrics if is_default(each)}
        signature = "|".join(self.signatures[metric.name] for metric in built_in)
        values = measure_cached(built_in, responses, self._models.cache, signature)
        for metric in metrics:
            with self._attempt(name := metric.name):
                if metric.batched:
                    values[name] = metric.function(responses)
                elif name not in values:
                    values[name] = [
                        measure(metric, self._language_read_by(metric), each) for each in responses
                    ]
                values[name] = list(self._without_failures(name, values[name], responses))
        return values

    def _without_failures(self, name: str, values: list[Any], responses: list[Response]) -> Iterator[Any]:
        """None for each response in a language that the metric cannot read."""
        for value, response in zip(values, responses, strict=True):
            if isinstance(value, Unavailable):
                if response.language == self._settings.main_language:
                    raise value
                value = response.language
            if isinstance(value, str):
                self._unread[name].add(value)
                value = None
            yield value

    def _sign(self) -> None:
        for column in self._usable():
            with self._attempt(column):
                self.signatures[column] = self._signature(column)

    def _signature(self, column: str) -> str:
        metric, settings, models = self.columns[column], self._settings, self._models
        language = settings.language
        if settings.detects_language:
            language += f",usually-{settings.main_language},{DETECTOR}"
        elif language != "en":
            if metric.english_only:
                raise WrongLanguage(f"It is defined for English only, and the language is '{language}'.")
            if Need.EMOTION in metric.needs and self._classifier_language != language:
                raise WrongLanguage(
                    f"The default classifier reads English only. Name one for '{language}' "
                    "with --emotion-model or metrics.emotion_model."
                )
        parts = [metric.name, DEFINITIONS, f"language:{language}", metric.method]
        parts += [f"{package}-{version(package)}" for package in metric.packages]
        parts += [model.signature for model in self._neural_models(column)]
        if Need.PARSER in metric.needs:
            parser = models.parser_for("en") if metric.english_only else models.parser
            if parser.absence:
                raise (Unavailable if parser.fits_language else WrongLanguage)(parser.absence)
        if _needs_parse(metric):
            parts.append(models.parser.signature)
        return "|".join(filter(None, parts))

    def _neural_models(
        self, column: str
    ) -> Iterator[Encoder | EmotionClassifier | TokenMatcher | CrossEncoder]:
        needs, models = self.columns[column].needs, self._models
        if encoder := self._encoders[column]:
            yield models.encoder(encoder)
        if Need.EMOTION in needs:
            yield models.emotion
        if Need.TOKEN_MATCHER in needs:
            yield models.token_matcher
        if Need.CROSS_ENCODER in needs:
            yield models.cross_encoder

    def _language_read_by(self, metric: Metric) -> str | None:
        """The one language for which the metric has values, or None if it takes any."""
        if metric.english_only:
            return "en"
        if Need.PARSER in metric.needs:
            return self._models.parser_language
        return self._classifier_language if Need.EMOTION in metric.needs else None

    @property
    def _classifier_language(self) -> str:
        """A classifier that the user names is taken to be for the main language."""
        settings = self._settings
        return "en" if settings.emotion_model == DEFAULTS.emotion_model else settings.main_language

    def _usable(self) -> dict[str, Metric]:
        return {column: metric for column, metric in self.columns.items() if column not in self.unavailable}

    def _guarded(self, column: str, compare: Compare) -> Compare:
        """A model that reads whole pairs is loaded only when the first of them is compared."""

        def attempt(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            if column not in self.unavailable:
                with self._attempt(column):
                    return compare(left, right)
            return np.full(len(left), np.nan)

        return attempt

    @contextmanager
    def _attempt(self, column: str) -> Iterator[None]:
        """Mark the column unavailable if its model fails to load, and let the other columns go on."""
        try:
            yield
        except WrongLanguage as error:
            self.unavailable[column] = str(error)
            self.signatures[column] = f"{column}|{DEFINITIONS}|not-for:{self._settings.main_language}"
        except Unavailable as error:
            self.unavailable[column] = str(error)
            self.signatures[column] = unavailable_signature(column)


def _needs_parse(metric: Metric) -> bool:
    return Need.PARSER in metric.needs or Need.SENTENCES in metric.needs
