"""Inline markup, read more strictly than CommonMark, which takes much literal text for markup."""

import re
import unicodedata
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

from analysis.markdown.maths import formula_at

_RUN = re.compile(r"\*+|_+|~+")
_IDENTIFIER = re.compile(
    r"""__(?:[a-z\d_]{1,80}|[A-Z\d_]{1,80})__ | _[^\W_]{1,80}_\w{1,80}_
    | (?:(?<=[^\W_]\()\*\*?\w++ | \*args | \*\*kwargs) (?=[,)])""",
    re.VERBOSE,
)
_ISSUE_NUMBER = re.compile(r"(?<=\d)\*\(\d+\)[,.]")  # As in a citation: *Nature, 10*(3), 1-9.
# Emphasis starts on a word or an emoji, perhaps after a little punctuation. `*.py` and `(*)` do not.
_WORD_AHEAD = re.compile(
    r"""(?![\s)\]},;:/=>^]|\.(?!\.|\w{1,20}\*\*))
    (?:["'“(_~]{1,3}\*{1,3})? (?:[^\w*]|_){0,8}?
    (?:[^\W_]|[\u2190-\u24ff\u2600-\u2bff\U0001f000-\U0001faff])""",
    re.VERBOSE,
)
# Any other backslash may belong to a path, a regular expression or LaTeX.
_ESCAPE = re.compile(r"(?<![^\s(*])(?:\\\$(?=\d)|\\\#|\\\*(?!\S)|(?:\\\*){1,2}\w[\w ]{0,200}(?:\\\*){1,2})")
_BACKSLASH = re.compile(r"\\[\\*_~`$\[]?")
_LINK = re.compile(
    r"""(?<![A-Za-z\d_\])]) (?P<image>!?) \[ (?P<label>[^\[\]\n]*+) \]
    \( (?P<target> (?P<address>(?:[^\s()\[\]]|\([^\s()\[\]]*+\))++) (?:\ +"[^"\n\[]*+")? ) \)""",
    re.VERBOSE,
)
_ADDRESS = re.compile(r"^[#/]|^[a-z]+:|\w\.[a-z]{2}|^(?:link|url)", re.IGNORECASE)
_AUTOLINK = re.compile(r"<(https?://[^\s<>]++)>")
_CELL_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_NEWLINE = re.compile(r"\n([ \t]*)")


def plugin(parser: MarkdownIt) -> None:
    parser.enable("strikethrough").disable(["entity", "image", "html_inline"])
    rules = parser.inline.ruler
    rules.before("escape", "maths", _maths)
    rules.at("newline", _newline)
    rules.at("escape", _backslash)
    rules.at("emphasis", _delimiters)
    rules.disable("strikethrough")  # `_delimiters` finds these too.
    parser.inline.ruler2.after("balance_pairs", "whole_runs", _keep_runs_whole)
    rules.at("link", _link)
    rules.at("autolink", _angle_bracket)
    parser.core.ruler.at("inline", _parse_lines)


def _parse_lines(state: StateCore) -> None:
    for opening, token in pairwise(state.tokens):
        if token.type == "inline":
            env = {"in_cell": opening.tag in ("th", "td")}
            token.children = state.md.inline.parse(token.content, state.md, env, [])


# These rules ignore `silent`: only markdown-it's link rule passes it, and that rule is replaced.


def _maths(state: StateInline, silent: bool) -> bool:
    if not (formula := formula_at(state.src, state.pos, state.posMax)):
        return False
    token = state.push("maths", "", 0)
    token.content, token.meta = state.src[state.pos : formula.end], {"formula": formula}
    state.pos = formula.end
    return True


def _newline(state: StateInline, silent: bool) -> bool:
    if not (match := _NEWLINE.match(state.src, state.pos, state.posMax)):
        return False
    state.pending = state.pending.rstrip(" ")
    state.push("hardbreak", "br", 0)
    if match[1] not in ("", " "):
        state.push("indent", "", 0).content = match[1]
    state.pos = match.end()
    return True


def _backslash(state: StateInline, silent: bool) -> bool:
    if match := _ESCAPE.match(state.src, state.pos, state.posMax):
        return _text(state, match[0].replace("\\", ""), match.end())
    if match := _BACKSLASH.match(state.src, state.pos, state.posMax):
        return _text(state, match[0], match.end())
    return False


def _delimiters(state: StateInline, silent: bool) -> bool:
    if not (run := _RUN.match(state.src, state.pos, state.posMax)):
        return False
    if name := _IDENTIFIER.match(state.src, state.pos, state.posMax):
        return _text(state, name[0], name.end())
    marks, before = run[0], state.src[state.pos - 1] if state.pos else " "
    after = state.src[run.end() : run.end() + 1] or " "
    if len(marks) > 3 or (marks[0] == "~" and marks != "~~"):
        return _text(state, marks, run.end())
    opens = _may_open(marks, before, after) and bool(_WORD_AHEAD.match(state.src, run.end()))
    closes = _may_close(marks, before, after) or bool(_ISSUE_NUMBER.match(state.src, state.pos))
    known = len(state.delimiters)
    (strikethrough if marks == "~~" else emphasis).tokenize(state, silent)
    for delimiter in state.delimiters[known:]:
        delimiter.open, delimiter.close = opens, closes
    return True


def _keep_runs_whole(state: StateInline) -> None:
    """A run of stars is markup as a whole or not at all: in `**uA8*` and `*so f***` they are content."""
    for delimiters in [state.delimiters, *(meta["delimiters"] for meta in state.tokens_meta if meta)]:
        run_of: list[range] = []
        while (first := len(run_of)) < len(delimiters):
            length = delimiters[first].length or 1  # `~~` is one delimiter, of length 0.
            run_of += [range(first, first + length)] * length
        partners = {index: opener.end for index, opener in enumerate(delimiters) if opener.end >= 0}
        partners |= {closer: opener for opener, closer in partners.items()}
        unpaired = [index for index in range(len(delimiters)) if index not in partners]
        while unpaired:
            for index in run_of[unpaired.pop()]:
                if (partner := partners.pop(index, None)) is not None:
                    delimiters[min(index, partner)].end = -1
                    unpaired.append(partner)


def _may_open(marks: str, before: str, after: str) -> bool:
    if _is_strong(marks):
        return _is_caseless(before) or not (before.isalnum() or before in ")]")
    if before == after:  # A quoted mark, as in "*".
        return False
    return before.isspace() or before in "([\"'-*_~" or (not before.isascii() and _is_punctuation(before))


def _may_close(marks: str, before: str, after: str) -> bool:
    if before.isspace() or before in "([{":
        return False
    if not _is_strong(marks):
        quoted = before == after and after in "\"'"
        return not (quoted or after.isalnum() or after in "([" or before in "/^")
    if after.isdigit():  # A power, unless it is `**Total:**5`.
        return before == ":" or not before.isascii()
    return not (after.isalpha() and before in ",=/")


def _is_strong(marks: str) -> bool:
    return marks.startswith(("**", "~~"))


def _is_caseless(character: str) -> bool:
    """A letter of Chinese, Japanese, Thai and the like, where no space comes before a bold word."""
    return unicodedata.category(character) in ("Lo", "Lm", "Mn", "Mc")


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P")


def _link(state: StateInline, silent: bool) -> bool:
    """Show a link as text with its address, not clickable, since a model may have invented it."""
    match = _LINK.match(state.src, state.pos, state.posMax)
    if not match or not (match["image"] or _ADDRESS.search(match["address"])):
        return False
    state.push("span_open", "span", 1).attrSet("class", "image" if match["image"] else "link")
    stop = state.posMax
    state.pos, state.posMax = match.span("label")
    if repeats := match["label"] == match["target"]:
        _text(state, match["label"], state.posMax)
    else:
        state.md.inline.tokenize(state)
    state.push("span_close", "span", -1)
    target = state.push("target", "", 0)
    target.content, target.hidden = match["target"], repeats
    state.pos, state.posMax = match.end(), stop
    return True


def _angle_bracket(state: StateInline, silent: bool) -> bool:
    if match := _AUTOLINK.match(state.src, state.pos, state.posMax):
        state.push("span_open", "span", 1).attrSet("class", "link")
        _text(state, match[1], match.end())
        state.push("span_close", "span", -1)
        return True
    # A table's cell has no other way to break a line. Elsewhere the tag is literal text.
    if state.env.get("in_cell") and (match := _CELL_BREAK.match(state.src, state.pos, state.posMax)):
        state.push("hardbreak", "br", 0).content = match[0]
        state.pos = match.end()
        return True
    return False


def _text(state: StateInline, text: str, end: int) -> bool:
    state.push("text", "", 0).content = text
    state.pos = end
    return True
