"""One Markdown parse of a response, reduced to the views of it that the metrics read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from analysis.limits import MAX_MARKDOWN_NESTING

BULLETS = tuple("•▪◦●·‣")
URL = re.compile(r"(?:https?://|\bwww\.)[^\s<>]*[^\s<>.,;:!?)\]'\"]")
SPACE_BEFORE_MARK = re.compile(r" (?=[,.;:!?])")
# Stars between two operands, as in 2*3, a*b and x**2. Two between letters are bold within a word.
OPERATOR = re.compile(r"(?<=[A-Za-z0-9)])(?:\*(?=[A-Za-z0-9(])|\*\*(?=[0-9(]))")
LINE_BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)
LINE_END = re.compile(r"\r\n?|\n")


@dataclass
class Views:
    """Each list holds blocks: paragraphs, headings, list items or table cells, without markup or URLs."""

    content: list[str] = field(default_factory=list)  # All but code blocks
    running: list[str] = field(default_factory=list)  # Content without tables: what sentences come from
    prose: list[str] = field(default_factory=list)  # `running` without inline code
    paragraphs: int = 0
    headings: int = 0
    list_items: int = 0
    bullet_lines: int = 0
    emphases: int = 0


class _TooComplex(Exception):
    """Parsing has taken more work than any real text of its length needs."""


def _guard(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A block rule that runs before the others, on every line that the parser looks at.

    Left alone, markdown-it drops all text nested past its limit, pads short table rows into millions
    of cells, and can rescan the rest of the text for each quotation.
    """
    state.env["steps"] += 1
    if max(state.env["steps"], len(state.tokens) // 2) > 5000 + len(state.src) // 2:
        raise _TooComplex
    return not silent and state.level >= MAX_MARKDOWN_NESTING and paragraph(state, start, end, silent)


def _operator(state: StateInline, silent: bool) -> bool:
    """An inline rule that keeps the stars of arithmetic from being read as emphasis."""
    if not (stars := OPERATOR.match(state.src, state.pos, state.posMax)):
        return False
    # They may still close an emphasis, as in **A**1 or *Titanic*(1997), unless they stand between digits.
    if not (state.src[state.pos - 1].isdigit() and state.src[stars.end()].isdigit()) and _in_emphasis(state):
        return False
    if not silent:
        state.pending += stars[0]
    state.pos = stars.end()
    return True


def _in_emphasis(state: StateInline) -> bool:
    last = state.delimiters[-1] if state.delimiters else None
    return bool(last and last.marker == ord("*") and last.open and not last.close)


# One list adds two levels, so our guard always acts before markdown-it's own limit.
_OPTIONS = {"html": False, "maxNesting": MAX_MARKDOWN_NESTING + 2}
_PARSER = MarkdownIt("commonmark", _OPTIONS).enable("table")
_PARSER.block.ruler.before("table", "guard", _guard, {"alt": ["paragraph", "reference", "blockquote"]})
_FLAT_PARSER = MarkdownIt("commonmark", _OPTIONS).disable(["blockquote", "list", "reference"])
for _parser in (_PARSER, _FLAT_PARSER):
    _parser.inline.ruler.before("emphasis", "operator", _operator)


def _parse(text: str) -> list[Token]:
    try:
        return _PARSER.parse(text, {"steps": 0})
    except _TooComplex:
        return _FLAT_PARSER.parse(text)


def read_views(text: str) -> Views:
    views = Views()
    layout: list[str | None] = list(LINE_END.split(text))
    in_table = False
    for token in _with_numbers_as_text(_parse(text)):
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


def _with_numbers_as_text(tokens: list[Token]) -> Iterator[Token]:
    """Markdown reads the answers "1969." and "1969. That was the year." as lists, and drops the number.

    A number stays text unless another item has the next or previous one, or it starts a non-empty list.
    """
    numbers = [int(token.info) for token in tokens if token.type == "list_item_open" and token.info]
    known, waiting = set(numbers), ""
    for position, token in enumerate(tokens):
        if token.type == "list_item_open" and token.info:
            number = int(token.info)
            starts_list = number <= 1 and tokens[position + 1].type != "list_item_close"
            if not starts_list and not known & {number - 1, number + 1}:
                waiting = f"{token.info}{token.markup} "
                if len(numbers) == 1:
                    continue
        elif waiting and token.type != "paragraph_open":
            number_text = Token("text", "", 0, content=waiting)
            waiting = ""
            if token.children:
                token.children.insert(0, number_text)
            else:
                yield Token("inline", "", 0, children=[number_text])
        yield token


def _plain_text(tokens: list[Token], code: bool) -> str:
    parts = []
    for token in tokens:
        if token.type in ("text", "text_special"):
            parts.append(LINE_BREAK_TAG.sub("\n", token.content))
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
