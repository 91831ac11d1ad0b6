"""One response as the scalar, profile and binary metrics see it, and what counts as a word."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import regex

from analysis.metrics.text.views import Views

# These scripts put no spaces between words, so each character stands for one.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\p{M}*")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’]\p{L}[\p{L}\p{M}]*)?")
_TOKEN = regex.compile(r"[\p{L}\p{Nd}][\p{L}\p{M}\p{Nd}]*")
_ENGLISH_TOKEN = regex.compile(r"[a-z0-9]+|(?:(?![0-9\p{Latin}])[\p{L}\p{Nd}]\p{M}*)+")
_ASCII_TOKEN = re.compile("[a-z0-9]+")  # What both of those find in ASCII, and quicker.
_ACCENTED = regex.compile(r"(?![A-Za-z])\p{Latin}|[A-Za-z]\p{M}")
_LATIN = regex.compile(r"\p{Latin}")


def spaced_lower(blocks: list[str]) -> str:
    """The blocks as one lower-case text with a space between all its words, in any script."""
    text = " ".join(blocks).lower()
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def tokens(blocks: list[str], language: str) -> list[str]:
    """Runs of letters and digits. In English an accented letter ends a run, as it does in `rouge_score`."""
    text = spaced_lower(blocks)
    return (_ASCII_TOKEN if text.isascii() else _ENGLISH_TOKEN if language == "en" else _TOKEN).findall(text)


def has_accents(blocks: list[str]) -> bool:
    """Whether the tokens depend on the language."""
    return any(not block.isascii() and _ACCENTED.search(block) for block in blocks)


def words(blocks: list[str]) -> list[str]:
    return _WORD.findall(spaced_lower(blocks))


@dataclass
class Parse:
    """What spaCy finds in a response. The counts are of the prose, and empty when only rules split it."""

    sentences: list[str] = field(default_factory=list)
    prose_sentences: list[str] = field(default_factory=list)
    tags: dict[str, int] = field(default_factory=dict)
    relations: dict[str, int] = field(default_factory=dict)
    articles: dict[str, int] = field(default_factory=dict)  # a, an and the, by their tag


@dataclass
class Response:
    """`parse` and `emotions` are filled in only for the metrics whose catalog entry asks for them."""

    text: str
    views: Views
    language: str = "en"
    parse: Parse = field(default_factory=Parse)
    emotions: dict[str, float] = field(default_factory=dict)

    @cached_property
    def words(self) -> list[str]:
        return words(self.views.prose)

    @cached_property
    def in_another_script(self) -> bool:
        """Whether most words cannot be English, whatever the `language` setting says."""
        foreign = sum(not word.isascii() and not _LATIN.match(word) for word in self.words)
        return foreign > len(self.words) / 2

    def density(self, count: float) -> float | None:
        return 100 * count / len(self.words) if self.words else None
