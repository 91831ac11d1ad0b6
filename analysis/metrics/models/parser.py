"""Sentences, tags and grammatical relations from spaCy, block by block."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache as memoize
from functools import cached_property, partial
from importlib.metadata import PackageNotFoundError, version
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from analysis.helpers import Helper, share, start_helpers
from analysis.metrics.arrays import runs
from analysis.metrics.cache import Cache
from analysis.metrics.models.hub import ModelSource, Unavailable, first_line
from analysis.metrics.text.response import Parse
from analysis.metrics.text.views import Views

UNUSED_COMPONENTS = ["ner", "lemmatizer", "senter"]
BATCH_CHARACTERS = 15_000
# This process parses about this much text in the time that a helper needs to start.
CHARACTERS_PER_HELPER = 200_000
# Each helper holds its own copy of spaCy and the pipeline.
MOST_HELPERS = 7
ARTICLES = {"a", "an", "the"}
# spaCy's memory grows with the length of a block, and its time with the square of a run without spaces.
PIECE = re.compile(r".{1,10000}$|.{1,10000}[.!?] |.{1,10000} |.{1,10000}", re.DOTALL)
NEEDS_SPACE = re.compile(r"\S{100}(?=\S)|[。！？](?=\w)")


class ParsedPiece(NamedTuple):
    sentences: list[str]
    words: list[tuple[str, str, bool]]  # The tag, the relation, and whether it is an article


class Parser:
    """A trained pipeline for one language. Without one, rules split the sentences and `absence` says why."""

    def __init__(self, name: str, language: str, cache: Cache) -> None:
        self._name, self._language = name, language
        self._source: ModelSource | None = None
        self.fits_language = pipeline_language(name) in (language, None)
        self.absence = ""
        try:
            self._identity = self._locate(cache)
        except Unavailable as error:
            self.absence = str(error)

    @property
    def signature(self) -> str:
        identity = f"rules-{self._language}" if self.absence else self._identity
        return f"parser:{identity},spacy-{version('spacy')}"

    @property
    def _is_package(self) -> bool:
        return "/" not in self._name and not Path(self._name).is_dir()

    def _locate(self, cache: Cache) -> str:
        name = self._name
        if pipeline_language(name) != self._language:
            raise Unavailable(
                f"'{name}' is not a spaCy pipeline for the language '{self._language}'. Install one "
                "and name it, or its folder, with --parser or metrics.parser."
            )
        if not self._is_package:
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
        """Raises Unavailable once if the trained pipeline does not load. Later calls get the rules."""
        if self.absence:
            return _rule_pipeline(self._language)
        try:
            return self._source.load(self._load) if self._source else self._load(self._name)
        except Exception as error:  # spaCy has no one error for a pipeline that it cannot use.
            self.absence = str(error)
            if not self._source:
                self.absence = f"The parser '{self._name}' could not be loaded ({first_line(error)})."
            if self._is_package:
                self.absence += f" To install it: python -m spacy download {self._name}"
            raise Unavailable(self.absence) from error

    def _load(self, name: str, **where: Any) -> Any:
        import spacy
        from huggingface_hub import snapshot_download

        path = snapshot_download(name, **where) if self._source and not self._source.is_folder else name
        pipeline = _load_pipeline(path)
        # A pipeline made for another spaCy version would change most syntactic scores, so it is refused.
        made_for, ours = pipeline.meta["spacy_version"], version("spacy")
        if self._is_package and not spacy.util.is_compatible_version(ours, made_for):
            raise ValueError(f"it was made for spaCy {made_for}, and this is {ours}")
        if not pipeline("One. Two.").has_annotation("SENT_START", require_complete=True):
            raise ValueError("it does not split sentences")
        return pipeline

    def helpers_for(self, characters: int) -> AbstractContextManager[list[Helper]]:
        """As many helpers for `parse` as this much text is worth."""
        wanted = min(MOST_HELPERS, characters // CHARACTERS_PER_HELPER)
        # Installed packages only: one in a folder may need components that only this process has registered.
        if not wanted or self.absence or self._source:
            return nullcontext([])
        return start_helpers(wanted, partial(_BatchParser(None, self._name), []))

    def parse(self, responses: list[Views], helpers: Sequence[Helper] = ()) -> list[Parse]:
        running = [_pieces(views.running) for views in responses]
        prose = [_pieces(views.prose) for views in responses]
        distinct = list(dict.fromkeys(piece for pieces in running + prose for piece in pieces))
        batches = [distinct[part] for part in runs(list(map(len, distinct)), BATCH_CHARACTERS)]
        results = chain.from_iterable(share(helpers, _BatchParser(self._pipeline, self._name), batches))
        parsed = dict(zip(distinct, results, strict=True))

        def gather(running: list[str], prose: list[str]) -> Parse:
            words = [word for piece in prose for word in parsed[piece].words]
            return Parse(
                sentences=[sentence for piece in running for sentence in parsed[piece].sentences],
                prose_sentences=[sentence for piece in prose for sentence in parsed[piece].sentences],
                tags=Counter(tag for tag, _, _ in words),
                relations=Counter(relation for _, relation, _ in words),
                articles=Counter(tag for tag, _, is_article in words if is_article),
            )

        return list(map(gather, running, prose))


def _load_pipeline(path: str) -> Any:
    import spacy
    from thinc.api import use_ops

    # NumPy's matrix products are several times faster than those spaCy brings.
    with use_ops("numpy", use_blis=False):
        return spacy.load(path, exclude=UNUSED_COMPONENTS)


@dataclass
class _BatchParser:
    """Parses a batch of pieces. A helper is sent only the path, and loads the pipeline once."""

    pipeline: Any
    path: str

    def __call__(self, pieces: list[str]) -> list[ParsedPiece]:
        return _parse_pieces(self.pipeline, pieces)

    def __reduce__(self) -> tuple[Callable[[str], "_BatchParser"], tuple[str]]:
        return _batch_parser_at, (self.path,)


@memoize
def _batch_parser_at(path: str) -> _BatchParser:
    return _BatchParser(_load_pipeline(path), path)


def _parse_pieces(pipeline: Any, pieces: list[str]) -> list[ParsedPiece]:
    parsed = []
    # The matrices are too small to gain from threads, which stall when another program wants a core.
    with threadpool_limits(1, "blas"):
        for doc in pipeline.pipe(pieces):
            sentences = [text for sentence in doc.sents if (text := sentence.text.strip())]
            tokens = (token for token in doc if token.pos and not (token.is_space or token.is_punct))
            words = [(token.pos_, token.dep_, token.lower_ in ARTICLES) for token in tokens]
            parsed.append(ParsedPiece(sentences, words))
    return parsed


def _pieces(blocks: list[str]) -> list[str]:
    """The blocks, with only the enormous ones cut."""
    return [piece for block in blocks for piece in PIECE.findall(NEEDS_SPACE.sub(r"\g<0> ", block))]


def pipeline_language(name: str) -> str | None:
    """A pipeline's folder states its language, and a pipeline's name starts with it."""
    try:
        return json.loads((Path(name).expanduser() / "meta.json").read_bytes())["lang"]
    except (OSError, ValueError, KeyError):
        prefix = re.match("([a-z]{2,3})_", Path(name).name)
        return prefix[1] if prefix else None


def _rule_pipeline(language: str) -> Any:
    import spacy

    try:
        pipeline = spacy.blank(language)
    except ImportError:  # spaCy lacks the language, or needs another package for it.
        pipeline = spacy.blank("xx")
    pipeline.add_pipe("sentencizer")
    return pipeline
