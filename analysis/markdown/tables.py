"""Tables that keep every cell. GitHub's rule cuts a row at each `|`, and drops what its header lacks."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from analysis.markdown.blocks import FENCE, LIST_ITEM, line_at

_DELIMITER_ROW = re.compile(r"(?=.*\|)(?!- )\|?+(?:\s*+:?-++:?\s*+(?:\||$))++")
# A bar inside one of these belongs to the cell: code, maths, `P(A|B)`, `{x|x>0}`, or an escaped bar.
_ENCLOSED = r"""
    `[^`]++` | \\\((?:[^\\]|\\[^()])++\\\) | (?<![\w$])\$(?![\s\d|]*+\|\s)[^\s$][^$]*+(?<!\s)\$(?![\w$])
    | (?<=\w)\([^()]*+\) | \([^()\s]*+\) | \{[^{}]*+\} | \[[^\[\]\s]*+\] | \\\|
"""
_ANY_BAR = re.compile(rf"{_ENCLOSED} | (?P<bar>\|)", re.VERBOSE)
_SPACED_BAR = re.compile(rf"{_ENCLOSED} | (?P<bar>^\||\|$|(?<=\s)\|(?=\s))", re.VERBOSE)
# Maths is skipped, since `\|` is a norm there.
_ESCAPED_BAR = re.compile(r"(\\\((?:[^\\]|\\[^()])++\\\)|\$[^\s\d$][^$]*+\$)|\\(\|)")
ALIGNMENTS = {(True, False): "align-left", (True, True): "align-center", (False, True): "align-right"}


def plugin(parser: MarkdownIt) -> None:
    parser.block.ruler.at("table", table, {"alt": ["paragraph"]})
    parser.enable("table")


def table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not (_is_row(state, start, end) and _is_row(state, start + 1, end)):
        return False
    if not _DELIMITER_ROW.fullmatch(delimiters := line_at(state, start + 1)):
        return False
    columns = [ALIGNMENTS.get((cell[0] == ":", cell[-1] == ":")) for cell in _split(delimiters, _ANY_BAR)]
    header = _cells(line_at(state, start), len(columns))
    if len(header) != len(columns):
        return False
    if silent:
        return True
    opening = state.push("table_open", "table", 1)
    state.push("thead_open", "thead", 1)
    _push_row(state, "th", header, columns)
    state.push("thead_close", "thead", -1)
    state.push("tbody_open", "tbody", 1)
    state.line = start + 2
    while _is_row(state, state.line, end):
        _push_row(state, "td", _cells(line_at(state, state.line), len(columns)), columns)
        state.line += 1
    state.push("tbody_close", "tbody", -1)
    state.push("table_close", "table", -1)
    opening.map = [start, state.line]
    return True


def _is_row(state: StateBlock, line: int, end: int) -> bool:
    if line >= end or not 0 <= state.sCount[line] - state.blkIndent < 4:
        return False
    text = line_at(state, line)
    return "|" in text and not (FENCE.match(text) or LIST_ITEM.match(text) or text.startswith("> "))


def _cells(row: str, expected: int) -> list[str]:
    cells = _split(row, _ANY_BAR)
    # With too many cells, a bar that lacks spaces around it is taken for text, as in `|x|` or `a||b`.
    if len(cells) > expected and len(spaced := _split(row, _SPACED_BAR)) >= expected:
        cells = spaced
    return [_ESCAPED_BAR.sub(r"\1\2", cell) for cell in cells]


def _split(row: str, bars: re.Pattern[str]) -> list[str]:
    cuts = [-1, *(match.start() for match in bars.finditer(row) if match["bar"]), len(row)]
    cells = [row[left + 1 : right] for left, right in pairwise(cuts)]
    return [cell.strip() for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]


def _push_row(state: StateBlock, tag: str, cells: list[str], columns: list[str | None]) -> None:
    state.push("tr_open", "tr", 1)
    for index, cell in enumerate(cells):
        opening = state.push(f"{tag}_open", tag, 1)
        if index < len(columns) and (alignment := columns[index]):
            opening.attrSet("class", alignment)
        state.push("inline", "", 0).content = cell
        state.push(f"{tag}_close", tag, -1)
    state.push("tr_close", "tr", -1)
