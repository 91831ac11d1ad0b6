"""Lists, headings, quotations and formulas, as models write them."""

import re
from bisect import bisect_left

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from analysis.markdown.maths import DISPLAY_OPENER, formula_at

INTERRUPTS = ["paragraph", "blockquote"]
# The lines on which each of markdown-it's rules may start. Others, such as `>= 5`, `1969.`, `# of days`
# and `* * * * * backup`, stay text.
FENCE = re.compile(r"`{3,}+[^`]*$|~~~\w*\s*$")
LIST_ITEM = re.compile(r"[-+*][ \t]++(?!\*\s)\S|\d{1,3}[.)][ \t]++\S")
_QUOTATION = re.compile(r"(?!>>> )>++(?:\s|$|[^\W\d_]{2}|[*\"“])")
_HEADING = re.compile(r"#++[ \t]++(?!of |#)\S")
_TITLE = re.compile(r"(?=.*[^\W\d_]{3})[^=+^\\|$]*[^=+^\\|$.,;]")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_MARKER = re.compile(r"(?:\d{1,9}[.)]|[-+*]) {1,4}$")


def plugin(parser: MarkdownIt) -> None:
    rules = parser.block.ruler
    rules.before("table", "shallow_nesting", _allow_shallow_nesting)
    rules.at("fence", _only_at(FENCE, rules_block.fence), {"alt": [*INTERRUPTS, "list"]})
    rules.at("blockquote", _only_at(_QUOTATION, rules_block.blockquote), {"alt": [*INTERRUPTS, "list"]})
    rules.at("heading", _only_at(_HEADING, rules_block.heading), {"alt": INTERRUPTS})
    rules.at("list", _list, {"alt": INTERRUPTS})
    rules.at("lheading", _underlined_heading)
    rules.before("lheading", "formula", formula_lines, {"alt": ["paragraph"]})
    parser.core.ruler.after("block", "list_numbers", _keep_list_numbers)
    parser.core.ruler.after("block", "list_signs", _keep_list_signs)


def line_at(state: StateBlock, line: int) -> str:
    """The line without its indentation or the markers of the lists and quotations around it."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def _only_at(opening: re.Pattern[str], rule: RuleFuncBlockType) -> RuleFuncBlockType:
    def guarded(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        return bool(opening.match(line_at(state, start))) and rule(state, start, end, silent)

    return guarded


def _list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not LIST_ITEM.match(line_at(state, start)):
        return False
    # In CommonMark only a list that starts at 1 may follow a line of text.
    parent, state.parentType = state.parentType, "list"
    found = rules_block.list_block(state, start, end, silent)
    state.parentType = parent
    return found


def _allow_shallow_nesting(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Two spaces put a line inside the item above, though CommonMark wants three after `1.`."""
    if state.tokens and state.tokens[-1].type == "list_item_open":
        text_start = state.bMarks[start] + state.tShift[start]
        if marker := _MARKER.search(state.src[max(state.bMarks[start], text_start - 14) : text_start]):
            least = state.blkIndent - min(len(marker[0]) - 2, 3)
            for line in range(start + 1, end):
                if not state.isEmpty(line):
                    if state.sCount[line] < least:
                        break
                    state.blkIndent = min(state.blkIndent, state.sCount[line])
    return False


def _underlined_heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Accept a setext heading only over one line of words: otherwise `---` may be a fraction bar."""
    return (
        start + 1 < end
        and bool(_UNDERLINE.fullmatch(line_at(state, start + 1)) and _TITLE.fullmatch(line_at(state, start)))
        and rules_block.lheading(state, start, start + 2, silent)
    )


def formula_lines(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps a formula of several lines in one paragraph, where `- b` or `=` starts no list or heading."""
    position, line_end = state.bMarks[start] + state.tShift[start], state.eMarks[start]
    last = start
    while opener := DISPLAY_OPENER.search(state.src, position, line_end):
        formula = formula_at(state.src, opener.start(), state.eMarks[end - 1])
        position = formula.end if formula else opener.end()
        last = bisect_left(state.eMarks, position, start, end)
    if last == start or any(FENCE.match(line_at(state, line)) for line in range(start, last + 1)):
        return False
    if not silent:
        state.push("paragraph_open", "p", 1).map = [start, last + 1]
        state.push("inline", "", 0).content = state.getLines(start, last + 1, state.blkIndent, False).strip()
        state.push("paragraph_close", "p", -1)
        state.line = last + 1
    return True


def _keep_list_numbers(state: StateCore) -> None:
    due = {}  # By level, the number that a browser would give the next item.
    for token in state.tokens:
        if token.type == "ordered_list_open":
            due[token.level + 1] = int(token.attrs.get("start", 1))
            if token.markup == ")":
                token.attrSet("class", "parenthesis")
        elif token.type == "list_item_open" and token.info:
            if int(token.info) != due[token.level]:
                token.attrSet("value", int(token.info))
            due[token.level] = int(token.info) + 1


def _keep_list_signs(state: StateCore) -> None:
    """The markers of `+ fast` and `- costly` are signs, which a bullet would hide."""
    latest: dict[int, Token] = {}  # By level, the list that was opened last.
    for index, token in enumerate(state.tokens):
        if token.type == "bullet_list_open":
            if token.markup == "+":
                token.attrSet("class", "plus")
            before = state.tokens[max(index - 1, 0)]
            if before.type == "bullet_list_close" and {before.markup, token.markup} == {"+", "-"}:
                (token if token.markup == "-" else latest[token.level]).attrSet("class", "minus")
            latest[token.level] = token
