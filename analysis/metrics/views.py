"""One Markdown parse of a response, reduced to the views of it that the metrics read."""

import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token

from analysis.limits import MAX_MARKDOWN_NESTING

BULLETS = tuple("•▪◦●·‣")
URL = re.compile(r"(?:https?://|\bwww\.)[^\s<>]*[^\s<>.,;:!?)\]'\"]")
SPACE_BEFORE_MARK = re.compile(r" (?=[,.;:!?])")
LINE_END = re.compile(r"\r\n?|\n")


@dataclass
class Views:
    """Each list holds blocks: paragraphs, headings, list items or table cells, without markup or URLs."""

    content: list[str] = field(default_factory=list)  # All but code blocks
    running: list[str] = field(default_factory=list)  # Content without tables: what sentences come from
    prose: list[str] = field(default_factory=list)  # Nor inline code
    paragraphs: int = 0
    headings: int = 0
    list_items: int = 0
    bullet_lines: int = 0
    emphases: int = 0


class _Tangled(Exception):
    """Parsing has taken more work than any real text of its length needs."""


def _guard(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A block rule that runs before the others, on every line that the parser looks at.

    Left alone, markdown-it drops all text nested past its limit, pads short table rows into millions
    of cells, and can rescan the rest of the text for each quotation.
    """
    state.env["steps"] += 1
    if max(state.env["steps"], len(state.tokens) // 2) > 5000 + len(state.src) // 2:
        raise _Tangled
    return not silent and state.level >= MAX_MARKDOWN_NESTING and paragraph(state, start, end, silent)


# One list adds two levels, so markdown-it's own limit lies just out of reach.
_OPTIONS = {"html": False, "maxNesting": MAX_MARKDOWN_NESTING + 2}
_PARSER = MarkdownIt("commonmark", _OPTIONS).enable("table")
_PARSER.block.ruler.before("table", "guard", _guard, {"alt": ["paragraph", "reference", "blockquote"]})
_FLAT_PARSER = MarkdownIt("commonmark", _OPTIONS).disable(["blockquote", "list", "reference"])


def _parse(text: str) -> list[Token]:
    try:
        return _PARSER.parse(text, {"steps": 0})
    except _Tangled:
        return _FLAT_PARSER.parse(text)


def read_views(text: str) -> Views:
    views = Views()
    layout: list[str | None] = list(LINE_END.split(text))
    in_table = False
    for token in _parse(text):
        if token.type in ("fence", "code_block", "hr") and token.map:
            start, end = token.map
            layout[start:end] = [None if token.type == "hr" else "code"] + [None] * (end - start - 1)
        elif token.type in ("table_open", "table_close"):
            in_table = token.type == "table_open"
        elif token.type == "heading_open":
            views.headings += 1
        elif token.type == "list_item_open":
            views.list_items += 1
        elif token.children:
            views.emphases += _outermost_emphases(token.children)
            blocks = _blocks(_plain_text(token.children, code=True))
            views.content += blocks
            if not in_table:
                views.running += blocks
                views.prose += _blocks(_plain_text(token.children, code=False))
    lines = [line.strip() for line in layout if line is not None]
    views.paragraphs = sum(
        1 for before, line in zip(["", *lines], lines, strict=False) if line and not before
    )
    views.bullet_lines = sum(line.startswith(BULLETS) for line in lines)
    return views


def _plain_text(tokens: list[Token], code: bool) -> str:
    parts = []
    for token in tokens:
        if token.type in ("text", "text_special"):
            parts.append(token.content)
        elif token.type == "code_inline":
            parts.append(token.content if code else " ")
        elif token.type in ("softbreak", "hardbreak"):
            parts.append("\n")
        elif token.type == "image":
            parts.append(_plain_text(token.children or [], code))
    return "".join(parts)


def _blocks(text: str) -> list[str]:
    """One block; or one for each line, where typed bullets make a list that Markdown does not see."""
    lines = [line.strip() for line in URL.sub("", text).split("\n")]
    if any(line.startswith(BULLETS) for line in lines):
        parts = [line[1:] if line.startswith(BULLETS) else line for line in lines]
    else:
        parts = [" ".join(lines)]
    return [SPACE_BEFORE_MARK.sub("", " ".join(part.split())) for part in parts if part.strip()]


def _outermost_emphases(tokens: list[Token]) -> int:
    count = depth = 0
    for token in tokens:
        if token.tag in ("em", "strong"):
            count += depth == 0
            depth += token.nesting
    return count
