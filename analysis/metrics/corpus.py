"""The work that metrics share on a list of distinct texts: each step runs once, when first needed."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cache as memoize
from functools import cached_property
from hashlib import blake2b
from heapq import nsmallest
from struct import Struct
from time import monotonic
from typing import NamedTuple
from unicodedata import normalize
from zlib import crc32

import numpy as np

from analysis.config.settings import MetricSettings
from analysis.helpers import Helper
from analysis.metrics.arrays import Compare, Sequences
from analysis.metrics.cache import Cache
from analysis.metrics.catalog import DEFINITIONS
from analysis.metrics.models.cross_encoder import CrossEncoder
from analysis.metrics.models.emotion import EmotionClassifier
from analysis.metrics.models.encoder import Encoder
from analysis.metrics.models.hub import Unavailable
from analysis.metrics.models.parser import Parser, pipeline_language
from analysis.metrics.models.token_matcher import TokenMatcher
from analysis.metrics.text.language import DETECTOR, Guess, guess_language, leaves_no_doubt, usual_language
from analysis.metrics.text.response import Parse, has_accents, tokens
from analysis.metrics.text.views import Views, read_views
from analysis.progress import silent

# The second sample is read only if the first leaves any doubt.
LANGUAGE_SAMPLES = (100, 1000)
# A run that is killed loses about this much work on pairs.
SAVE_SECONDS = 1
STORED_SCORE = Struct("<d")


class TextPair(NamedTuple):
    """Two responses as they were given, and the first one's prompt."""

    a: str
    b: str
    prompt: str


class Models:
    """Each model is looked for when first asked for, and loaded only when the cache lacks a result."""

    def __init__(self, settings: MetricSettings, cache: Cache) -> None:
        self.settings, self.cache = settings, cache
        self.parser_for = memoize(lambda language: Parser(settings.parser, language, cache))
        self.encoder = memoize(lambda name: Encoder(name, settings.prefix_for(name), settings.device, cache))

    @cached_property
    def parser_language(self) -> str:
        settings = self.settings
        own = pipeline_language(settings.parser) if settings.detects_language else None
        return own or settings.main_language

    @property
    def parser(self) -> Parser:
        return self.parser_for(self.parser_language)

    @cached_property
    def emotion(self) -> EmotionClassifier:
        return EmotionClassifier(self.settings.emotion_model, self.settings.device, self.cache)

    @cached_property
    def token_matcher(self) -> TokenMatcher:
        settings = self.settings
        return TokenMatcher(settings.bertscore_model, settings.bertscore_layer, settings.device, self.cache)

    @cached_property
    def cross_encoder(self) -> CrossEncoder:
        return CrossEncoder(self.settings.cross_encoder, self.settings.device, self.cache)


def settle_language(settings: MetricSettings, texts: Iterable[str]) -> MetricSettings:
    """The settings with the usual language of these responses, so that every batch uses the same one."""
    if not settings.detects_language or settings.usual_language:
        return settings
    # Chosen by checksum, so that the order of the rows makes no difference.
    sample = nsmallest(
        LANGUAGE_SAMPLES[-1], set(texts), key=lambda text: crc32(text.encode(errors="replace"))
    )
    for size in LANGUAGE_SAMPLES:
        guesses = Corpus(sample[:size], Models(settings, Cache(silent))).guesses
        if leaves_no_doubt(guesses):
            break
    return settings.model_copy(update={"usual_language": usual_language(guesses)})


class Corpus:
    def __init__(self, texts: list[str], models: Models, prompts: list[str] | None = None) -> None:
        self.given, self.prompts = texts, prompts or [""] * len(texts)
        # NFC, so that composed and decomposed accents compare equal.
        self.texts = [normalize("NFC", text) for text in texts]
        self.models, self._settings = models, models.settings
        self._fetch = models.cache.fetch_json

    def by_pair(
        self,
        name: str,
        key: str | None,
        score: Callable[[list[TextPair]], Iterable[float]],
        batch: int,
        with_prompt: bool = False,
    ) -> Compare:
        """A comparison by a function of whole pairs. Its results are cached under `key` as they come."""
        cache, texts = self.models.cache, self.given
        prompts = self.prompts if with_prompt else [""] * len(texts)
        text_digests, prompt_digests = (list(map(_digest, each)) for each in (texts, prompts))

        def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            rows = list(zip(left.tolist(), right.tolist(), strict=True))
            ids = [text_digests[a] + text_digests[b] + prompt_digests[a] for a, b in rows]
            found = cache.read(key, ids) if key else {}
            missing = list({id_: row for id_, row in zip(ids, rows, strict=True) if id_ not in found}.items())
            done = 0
            while done < len(missing):
                cache.progress(f"Scoring by {name}", done, len(missing))
                fresh, deadline = dict[str, bytes](), monotonic() + SAVE_SECONDS
                try:
                    while monotonic() < deadline and (part := dict(missing[done : done + batch])):
                        values = score([TextPair(texts[a], texts[b], prompts[a]) for a, b in part.values()])
                        fresh.update(zip(part, map(STORED_SCORE.pack, values), strict=True))
                        done += len(part)
                finally:
                    if key:
                        cache.write(key, fresh)
                found |= fresh
            if missing:
                cache.progress(f"Scoring by {name}", done, done)
            return np.frombuffer(b"".join(map(found.__getitem__, ids)), STORED_SCORE.format)

        return compare

    @cached_property
    def views(self) -> list[Views]:
        def compute(batch: list[str]) -> list[dict]:
            return [vars(read_views(text)) for text in batch]

        stored = self._fetch("Reading Markdown", f"{DEFINITIONS}|views", self.texts, compute)
        return [Views(**fields) for fields in stored]

    @cached_property
    def guesses(self) -> list[Guess]:
        views = dict(zip(self.texts, self.views, strict=True))

        def compute(batch: list[str]) -> list[dict]:
            return [vars(guess_language(views[text])) for text in batch]

        stored = self._fetch("Detecting languages", f"{DEFINITIONS}|{DETECTOR}", self.texts, compute)
        return [Guess(**fields) for fields in stored]

    @cached_property
    def languages(self) -> list[str]:
        main = self._settings.main_language
        if not self._settings.detects_language:
            return [main] * len(self.texts)
        return [guess.language(main) for guess in self.guesses]

    @cached_property
    def tokens(self) -> Sequences:
        """A row for each text, with accented words whole; then one for each of `_cut_texts`, split."""
        rows = [*((views, "") for views in self.views), *((self.views[row], "en") for row in self._cut_texts)]
        return Sequences(tokens(views.content, language) for views, language in rows)

    def on_token_rows(self, compare: Compare) -> Compare:
        """Wrap a comparison of rows of `tokens` so that it takes the positions of texts.

        English words are split at accented letters, as in `rouge_score`. Both sides of a pair need the same
        tokenizer, so neither is split if one has accents and may be in another language.
        """
        cut_rows = np.arange(len(self.texts))
        cut_rows[self._cut_texts] = len(self.texts) + np.arange(len(self._cut_texts))
        stays_whole = self._accented.copy()
        stays_whole[self._cut_texts] = False

        def compare_texts(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            whole = stays_whole[left] | stays_whole[right]
            return compare(np.where(whole, left, cut_rows[left]), np.where(whole, right, cut_rows[right]))

        return compare_texts

    @cached_property
    def _accented(self) -> np.ndarray:
        return np.array([has_accents(views.content) for views in self.views], dtype=bool)

    @cached_property
    def _cut_texts(self) -> np.ndarray:
        """The positions of the texts that have accents and are known to be English."""
        accented = np.flatnonzero(self._accented)
        if not self._settings.detects_language:
            return accented if self._settings.language == "en" else accented[:0]
        guesses = Corpus([self.texts[row] for row in accented], self.models).guesses
        return accented[np.array([guess.surely_english for guess in guesses], dtype=bool)]

    @cached_property
    def parses(self) -> list[Parse]:
        """By the trained pipeline for the texts in its language, and by rules for the others."""
        found: dict[str, Parse] = {}
        for language, texts in self._by_language().items():
            found |= zip(texts, self._parse(texts, self.models.parser_for(language)), strict=True)
        return [found[text] for text in self.texts]

    def _parse(self, texts: list[str], parser: Parser) -> list[Parse]:
        views = dict(zip(self.texts, self.views, strict=True))

        def fetch() -> list[Parse]:
            signature = f"{DEFINITIONS}|{parser.signature}"
            with ExitStack() as running:

                @memoize
                def helpers() -> list[Helper]:
                    missing = set(texts).difference(self.models.cache.read(signature, texts))
                    return running.enter_context(parser.helpers_for(sum(map(len, missing))))

                def compute(batch: list[str]) -> list[dict]:
                    return list(map(vars, parser.parse([views[text] for text in batch], helpers())))

                return [Parse(**fields) for fields in self._fetch("Parsing", signature, texts, compute)]

        with suppress(Unavailable):
            return fetch()
        return fetch()  # The pipeline did not load, so fall back on rules, cached under their signature.

    def emotions(self, language: str) -> list[dict[str, float]]:
        """The classifier's scores for the texts in this language; none for the others."""
        classifier, parses = self.models.emotion, dict(zip(self.texts, self.parses, strict=True))

        def compute(batch: list[str]) -> list[dict]:
            return classifier.classify([parses[text].prose_sentences for text in batch])

        texts = self._by_language().get(language, [])
        signature = f"{DEFINITIONS}|{classifier.signature}|{self.models.parser_for(language).signature}"
        found = dict(zip(texts, self._fetch("Classifying emotions", signature, texts, compute), strict=True))
        return [found.get(text, {}) for text in self.texts]

    def _by_language(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for text, language in zip(self.texts, self.languages, strict=True):
            groups.setdefault(language, []).append(text)
        return groups


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
