"""Blocks that are shown as written: code without a fence, drawings, and whatever would lose content."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from analysis.markdown.blocks import FENCE, LIST_ITEM, formula_lines, line_at
from analysis.markdown.tables import table

# Longer lines are prose, and are not worth matching.
LONGEST_CODE_LINE = 200
_SURELY_CODE = re.compile(
    r"""(?:async\ )?(?:def|class)\ \w+(?:\(.*)?[:(,]
    | (?:if|elif|for|while|with|except)\ .*[=<>(\[_.].*:
    | for\ \w+\ in\ \w+: | (?:else|try|finally|while\ True):
    | import\ [\w.]+(?:\ as\ \w+|(?:,\ [\w.]+)*);? | from\ [\w.]+\ import\ .+
    | \#include\ ?[<"].+ | \#!/.+ | >>>\ .+ | /\*.* | .*[^\\]\{ | \{ | \}[)\],;]* | [a-z].*[\w\]]\(.*\);""",
    re.VERBOSE,
)
_MAYBE_CODE = re.compile(
    r"""[A-Za-z_][\w.\[\]'"]*(?:,\ \w+)*\ ?[-+*/:]?=.+ | [\w.]+\(.*[(),];? | [a-z_][\w-]*:(?:\ \S+)? | .*;
    | @[\w.]+.* | //.* | [)\]]+[,;]? | </?\w.*>
    | (?:return|print|const|let|var|echo|export|sudo|pip3?|npm|apt|apt-get|brew|git|cd|ls|rm|mkdir|curl|docker
        |conda|python3?|\$|SELECT|FROM|WHERE|RUN)\ .+""",
    re.VERBOSE,
)
_COMMENT = re.compile(r"# .*")
# A stroke is a punctuation or box-drawing character.
_STROKE = re.compile(r"[!-/:-@\[-`{-~¯\u2500-\u259f]")
_ONLY_MARKUP = re.compile(
    r"[> ]+|\.{3}|\$\$|\\[\[\]]|(?:[-*+] |\d+[.)] )?(?:\*\*)?[`$\\].*\w.*[`$)\]](?:\*\*)?"
)
# Punctuation that is no part of a drawing: list, heading and bold markers, code, and blanks to fill in.
_NO_STROKES = re.compile(
    r"^(?:[-*+>]|#+) +(?=`|[*\"\[(]*\w)|\*\*(?=\w)|(?<=[\w:.)])\*\*"
    r"|`(?=[^`]*[^\W_])[^`]+`|(?<=[^\W_][:?.]) *_+|\s"
)
_RULE = re.compile(r"[-=*_ ]{3,}")
_TERM = re.compile(r"[-+*x×] *[\d., ]+")
_FIGURE = re.compile(r"[\d., ]*\d")
# The only markup that rendering may remove. The rules of `inline`, `blocks` and `tables` say when.
_MARKUP = re.compile(r"[\s*_~`#>|+=:.!<()\[\]\\-]+")


def plugin(parser: MarkdownIt) -> None:
    parser.block.ruler.before("table", "code_or_drawing", _code_or_drawing)
    parser.core.ruler.push("keep_content", _keep_content)


def _code_or_drawing(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    # Skip lines already found to be Markdown, or each block among them would rescan the rest.
    read_until = state.env.setdefault("read_until", {})
    if start < read_until.get(state.level, 0) or re.match(r"#{2,6} \w", line_at(state, start)):
        return False
    stop = _run_end(state, start, end)
    lines = [line_at(state, line) for line in range(start, stop)]
    if _is_code(state, start, stop):
        stop = _code_end(state, stop, end)
    elif not _is_drawing(lines):
        read_until[state.level] = stop
        return False
    token = state.push("verbatim", "pre", 0)
    token.content, token.map = state.getLines(start, stop, state.blkIndent, False), [start, stop]
    state.line = stop
    return True


def _run_end(state: StateBlock, start: int, end: int) -> int:
    """The end of this run of lines: the first blank line, fence, table or formula."""
    for line in range(start, end):
        if (
            state.isEmpty(line)
            or state.sCount[line] < state.blkIndent
            or FENCE.match(line_at(state, line))
            or table(state, line, end, True)
            or formula_lines(state, line, end, True)
        ):
            return line
    return end


def _is_code(state: StateBlock, start: int, stop: int, continued: bool = False) -> bool:
    lines = [line_at(state, line)[:LONGEST_CODE_LINE] for line in range(start, stop)]
    if not lines or LIST_ITEM.match(lines[0]) or lines[0].startswith("> "):
        return False
    sure = comments = fitting = 0
    for line, text in enumerate(lines, start):
        indented = state.sCount[line] > state.blkIndent + 1
        if LIST_ITEM.match(text) and not (sure or comments):
            return False
        if _SURELY_CODE.fullmatch(text):
            sure += 1
        elif _COMMENT.fullmatch(text):
            comments += 1
        elif _MAYBE_CODE.fullmatch(text) or (indented and (sure or continued)):
            fitting += 1
    if sure:
        return 2 * (sure + comments + fitting) >= len(lines)
    return bool(fitting and (comments or continued)) and comments + fitting == len(lines)


def _code_end(state: StateBlock, stop: int, end: int) -> int:
    """Code goes on past blank lines, and past comments that stand alone, while more code follows."""
    start = stop
    while (start := state.skipEmptyLines(start)) < end:
        following = _run_end(state, start, end)
        if _is_code(state, start, following, continued=True):
            stop = following
        elif following == start or not all(
            _COMMENT.match(line_at(state, n)) for n in range(start, following)
        ):
            break
        start = following
    return stop


def _is_drawing(lines: list[str]) -> bool:
    """ASCII art, a sum in columns, or a fraction drawn with a line."""
    if any(_FIGURE.fullmatch(above) and _TERM.fullmatch(below) for above, below in pairwise(lines)):
        return True
    for above, stroke, below in zip(lines, lines[1:], lines[2:], strict=False):
        if stroke.startswith("---") and not re.search(r"[^\W\d_]{4}", f"{above} {below}"):
            return True
    drawn = [line for line in lines if _is_mostly_strokes(line)]
    rules = sum(1 for line in drawn if _RULE.fullmatch(line))
    return len(drawn) >= max(2, len(lines) / 3) and (rules < len(drawn) or rules == len(lines))


def _is_mostly_strokes(line: str) -> bool:
    if len(line) > LONGEST_CODE_LINE or _ONLY_MARKUP.fullmatch(line):
        return False
    text = _NO_STROKES.sub("", line)
    return len(_STROKE.findall(text)) > 0.6 * len(text) or (len(line) > 2 and line[0] == line[-1] == "|")


def _keep_content(state: StateCore) -> None:
    """The last guard: a block whose tokens lack any of its content is replaced by its source."""
    lines, kept = state.src.split("\n"), []
    for block in _top_blocks(state.tokens):
        source = "\n".join(lines[slice(*block[0].map or ())])
        if _MARKUP.sub("", source) == _MARKUP.sub("", "".join(_shown(block))):
            kept += block
        else:
            # Keep the deepest level: the caller uses it to detect text that is nested too deeply.
            kept.append(Token("verbatim", "pre", 0, content=source, level=max(t.level for t in block)))
    state.tokens = kept


def _top_blocks(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for index, token in enumerate(tokens, 1):
        if token.level == 0 and token.nesting <= 0:
            yield tokens[start:index]
            start = index


def _shown(tokens: Iterable[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type == "inline":
            yield from _shown(token.children or ())
        elif token.type == "list_item_open":
            yield token.info and str(int(token.info))  # A browser would show 007 as 7.
        else:
            yield token.info + token.content if token.type == "fence" else token.content
