"""Sentences, tags and grammatical relations from spaCy, block by block."""

import json
import re
from collections import Counter
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from analysis.metrics.arrays import runs
from analysis.metrics.cache import Cache
from analysis.metrics.hub import ModelSource, Unavailable
from analysis.metrics.response import Parse
from analysis.metrics.views import Views

UNUSED_COMPONENTS = ["ner", "lemmatizer", "senter"]
BATCH_CHARACTERS = 15_000
ARTICLES = {"a", "an", "the"}
# spaCy's memory grows with the length of a block, and its time with the square of a run without spaces.
PIECE = re.compile(r".{1,10000}$|.{1,10000}[.!?] |.{1,10000} |.{1,10000}", re.DOTALL)
NEEDS_SPACE = re.compile(r"\S{100}(?=\S)|[。！？](?=\w)")


class Parser:
    """A trained pipeline; or, when `absence` says why there is none, rules that only split sentences."""

    def __init__(self, name: str, language: str, cache: Cache) -> None:
        self._name, self._language = name, language
        self._source: ModelSource | None = None
        self.absence = ""
        try:
            identity = self._locate(cache)
        except Unavailable as error:
            identity, self.absence = f"rules-{language}", str(error)
        self.signature = f"parser:{identity},spacy-{version('spacy')}"

    def _locate(self, cache: Cache) -> str:
        name = self._name
        if _language_of(name) != self._language:
            raise Unavailable(
                f"'{name}' is not a spaCy pipeline for the language '{self._language}'. Install one "
                "and name it, or its folder, with --parser or metrics.parser."
            )
        if "/" in name or Path(name).is_dir():
            self._source = ModelSource(name, "parser", cache, "meta.json")
            return self._source.identity
        try:
            return f"{name}-{version(name)}"
        except PackageNotFoundError:
            pass
        try:
            self._source = ModelSource(f"spacy/{name}", "parser", cache, "meta.json")
        except Unavailable as error:
            raise Unavailable(f"{error} Or install it: python -m spacy download {name}") from error
        return self._source.identity

    @cached_property
    def _pipeline(self) -> Any:
        import spacy
        from huggingface_hub import snapshot_download
        from thinc.api import use_ops

        if self.absence:
            return _rule_pipeline(self._language)
        source = self._source

        def load(name: str, **where: Any) -> Any:
            path = snapshot_download(name, **where) if source and not source.is_folder else name
            # NumPy's matrix products are several times faster than those spaCy brings.
            with use_ops("numpy", use_blis=False):
                return spacy.load(path, exclude=UNUSED_COMPONENTS)

        return source.load(load) if source else load(self._name)

    def parse(self, responses: list[Views]) -> list[Parse]:
        running = [_pieces(views.running) for views in responses]
        prose = [_pieces(views.prose) for views in responses]
        distinct = list(dict.fromkeys(piece for pieces in running + prose for piece in pieces))
        sentences: dict[str, list[str]] = {}
        tokens: dict[str, list[tuple[str, str, bool]]] = {}
        pipeline = self._pipeline
        # The matrices are too small to gain from threads, which stall when another program wants a core.
        with threadpool_limits(1, "blas"):
            for part in runs(list(map(len, distinct)), BATCH_CHARACTERS):
                for piece, doc in zip(distinct[part], pipeline.pipe(distinct[part]), strict=True):
                    sentences[piece] = [text for sentence in doc.sents if (text := sentence.text.strip())]
                    words = (token for token in doc if token.pos and not (token.is_space or token.is_punct))
                    tokens[piece] = [(word.pos_, word.dep_, word.lower_ in ARTICLES) for word in words]

        def gather(running: list[str], prose: list[str]) -> Parse:
            words = [word for piece in prose for word in tokens[piece]]
            return Parse(
                sentences=[sentence for piece in running for sentence in sentences[piece]],
                prose_sentences=[sentence for piece in prose for sentence in sentences[piece]],
                tags=Counter(tag for tag, _, _ in words),
                relations=Counter(relation for _, relation, _ in words),
                articles=Counter(tag for tag, _, is_article in words if is_article),
            )

        return list(map(gather, running, prose))


def _pieces(blocks: list[str]) -> list[str]:
    """The blocks, with only the enormous ones cut."""
    return [piece for block in blocks for piece in PIECE.findall(NEEDS_SPACE.sub(r"\g<0> ", block))]


def _language_of(name: str) -> str:
    """A pipeline's folder states its language, and a pipeline's name starts with it."""
    try:
        return json.loads((Path(name).expanduser() / "meta.json").read_bytes())["lang"]
    except (OSError, ValueError, KeyError):
        return Path(name).name.split("_")[0]


def _rule_pipeline(language: str) -> Any:
    import spacy

    try:
        pipeline = spacy.blank(language)
    except ImportError:  # spaCy lacks the language, or needs another package for it.
        pipeline = spacy.blank("xx")
    pipeline.add_pipe("sentencizer")
    return pipeline
