"""Markdown as safe HTML, for pages and reports: raw HTML stays text and nothing remote loads."""

from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from analysis.limits import MAX_MARKDOWN_NESTING, MAX_MARKUP_MARKS

# A list level costs the parser two of its own levels.
PARSER_DEPTH = 2 * MAX_MARKDOWN_NESTING + 2
TEXT_BLOCKS = {"paragraph_open", "heading_open", "bullet_list_open", "ordered_list_open", "blockquote_open"}


class _Renderer(RendererHTML):
    def renderToken(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        if token.type in TEXT_BLOCKS or token.type == "table_open":
            token.attrSet("dir", "auto")
        if token.tag in ("th", "td") and (style := token.attrs.pop("style", None)):
            token.attrSet("class", str(style).replace("text-align:", "align-"))  # The CSP forbids styles.
        if token.type == "link_open":
            token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
        return super().renderToken(tokens, idx, options, env)

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        description = self.renderInlineAsText(tokens[idx].children, options, env)
        return f'<span class="image">{escape(description or str(tokens[idx].attrs["src"]))}</span>'


class _ResponseRenderer(_Renderer):
    """A response's links look like links but lead nowhere: a model may have made them up."""

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f'<span class="link" title="{escape(str(tokens[idx].attrs["href"]))}">'

    def link_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</span>"


def _parser(renderer: type[RendererHTML], breaks: bool) -> MarkdownIt:
    options = {"html": False, "breaks": breaks, "maxNesting": PARSER_DEPTH}
    # A line such as `[1]: Smith` would vanish as a link reference.
    parser = MarkdownIt("commonmark", options, renderer_cls=renderer).disable("reference")
    return parser.enable(["table", "strikethrough"])


_RESPONSES = _parser(_ResponseRenderer, breaks=True)
_WORDING = _parser(_Renderer, breaks=False)


def render_markdown(text: str) -> str:
    """A prompt or response. Single line breaks stay, as poems and letters need."""
    return _render(_RESPONSES, text)


def render_wording(text: str) -> str:
    """The researcher's own text, whose links work."""
    return _render(_WORDING, text)


def _render(parser: MarkdownIt, text: str) -> str:
    if sum(map(text.count, "[]*_`<&~|\n")) <= MAX_MARKUP_MARKS:
        tokens = parser.parse(text)
        # At its depth limit the parser drops text without a word.
        if all(token.level < PARSER_DEPTH - 1 for token in tokens):
            return parser.renderer.render(tokens, parser.options, {})
    return f'<p class="verbatim" dir="auto">{escape(text)}</p>'
