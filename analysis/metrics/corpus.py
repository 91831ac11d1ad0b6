"""The work that metrics share on a list of distinct texts: each step runs once, when first needed."""

from functools import cached_property

from analysis.config.settings import MetricSettings
from analysis.metrics.arrays import Sequences
from analysis.metrics.cache import Cache
from analysis.metrics.catalog import DEFINITIONS
from analysis.metrics.emotion import EmotionClassifier
from analysis.metrics.encoder import Encoder
from analysis.metrics.parser import Parser
from analysis.metrics.response import Parse, tokens
from analysis.metrics.views import Views, read_views


class Models:
    """Each model is looked for when first asked for, and loaded only when the cache lacks a result."""

    def __init__(self, settings: MetricSettings, cache: Cache) -> None:
        self.settings, self.cache = settings, cache
        self._encoders: dict[str, Encoder] = {}

    @cached_property
    def parser(self) -> Parser:
        return Parser(self.settings.parser, self.settings.language, self.cache)

    @cached_property
    def emotion(self) -> EmotionClassifier:
        return EmotionClassifier(self.settings.emotion_model, self.cache)

    def encoder(self, name: str) -> Encoder:
        if name not in self._encoders:
            self._encoders[name] = Encoder(name, self.cache)
        return self._encoders[name]


class Corpus:
    def __init__(self, texts: list[str], models: Models) -> None:
        self.texts, self._models = texts, models
        self._fetch = models.cache.fetch_json

    @cached_property
    def views(self) -> list[Views]:
        def compute(batch: list[str]) -> list[dict]:
            return [vars(read_views(text)) for text in batch]

        stored = self._fetch("Reading Markdown", f"{DEFINITIONS}|views", self.texts, compute)
        return [Views(**fields) for fields in stored]

    @cached_property
    def tokens(self) -> Sequences:
        return Sequences(tokens(views.content, self._models.settings.language) for views in self.views)

    @cached_property
    def parses(self) -> list[Parse]:
        parser, views = self._models.parser, dict(zip(self.texts, self.views, strict=True))

        def compute(batch: list[str]) -> list[dict]:
            return [vars(parse) for parse in parser.parse([views[text] for text in batch])]

        stored = self._fetch("Parsing", f"{DEFINITIONS}|{parser.signature}", self.texts, compute)
        return [Parse(**fields) for fields in stored]

    @cached_property
    def emotions(self) -> list[dict[str, float]]:
        classifier, parses = self._models.emotion, dict(zip(self.texts, self.parses, strict=True))

        def compute(batch: list[str]) -> list[dict]:
            return classifier.classify([parses[text].prose_sentences for text in batch])

        signature = f"{DEFINITIONS}|{classifier.signature}|{self._models.parser.signature}"
        return list(self._fetch("Classifying emotions", signature, self.texts, compute))
