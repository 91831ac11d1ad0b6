"""Markdown as safe HTML, for pages and reports: raw HTML stays text and nothing remote loads.

The rule for prompts and responses: **rendering may consume markup, and never content.** `inline`, `blocks`,
`tables` and `maths` treat a character as markup only where that is unambiguous. `verbatim` shows code,
drawings, and any block that would still lose content, exactly as written.
"""

from html import escape

from markdown_it import MarkdownIt

from analysis.limits import MAX_MARKDOWN_NESTING, MAX_MARKUP_MARKS
from analysis.markdown import blocks, inline, tables, verbatim
from analysis.markdown.renderers import ResponseRenderer, WordingRenderer

# Each list level is two parser levels: the list and its item.
PARSER_DEPTH = 2 * MAX_MARKDOWN_NESTING + 2
_OPTIONS = {"html": False, "maxNesting": PARSER_DEPTH}

# A line such as `[1]: Smith` would vanish as a link reference.
_WORDING = MarkdownIt("commonmark", _OPTIONS, renderer_cls=WordingRenderer).disable("reference")
_WORDING.enable(["table", "strikethrough"])

_RESPONSES = MarkdownIt("commonmark", _OPTIONS, renderer_cls=ResponseRenderer).disable("reference")
_RESPONSES.use(inline.plugin).use(blocks.plugin).use(tables.plugin).use(verbatim.plugin)


def render_markdown(text: str) -> str:
    """A prompt or response. Single line breaks stay, as poems and letters need."""
    return _render(_RESPONSES, text)


def render_wording(text: str) -> str:
    """The researcher's own text: plain CommonMark with tables, whose links work."""
    return _render(_WORDING, text)


def _render(parser: MarkdownIt, text: str) -> str:
    if sum(map(text.count, "[]*_`<&~|$\\\n")) <= MAX_MARKUP_MARKS:
        tokens = parser.parse(text)
        # At its depth limit the parser silently drops text.
        if all(token.level < PARSER_DEPTH - 1 for token in tokens):
            return parser.renderer.render(tokens, parser.options, {})
    return f'<p class="verbatim" dir="auto">{escape(text)}</p>'
