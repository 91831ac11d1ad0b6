"""Tokens to HTML."""

from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from analysis.markdown.mathml import typeset

TEXT_BLOCKS = {"paragraph_open", "heading_open", "bullet_list_open", "ordered_list_open", "blockquote_open"}


class _Renderer(RendererHTML):
    def renderToken(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        if token.type in TEXT_BLOCKS or token.type == "table_open":
            token.attrSet("dir", "auto")
        if token.tag in ("th", "td") and (style := token.attrs.pop("style", None)):
            token.attrSet("class", str(style).replace("text-align:", "align-"))  # The CSP forbids styles.
        return super().renderToken(tokens, idx, options, env)


class WordingRenderer(_Renderer):
    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        tokens[idx].attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
        return self.renderToken(tokens, idx, options, env)

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        description = self.renderInlineAsText(tokens[idx].children, options, env)
        return f'<span class="image">{escape(description or str(tokens[idx].attrs["src"]))}</span>'


class ResponseRenderer(_Renderer):
    def verbatim(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f'<pre class="verbatim">{escape(tokens[idx].content)}</pre>\n'

    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        info = tokens[idx].info.strip()
        label = f'<p class="fence-info">{escape(info)}</p>\n' if info else ""
        return f"{label}<pre><code>{escape(tokens[idx].content)}</code></pre>\n"

    def indent(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f'<span class="indent">{tokens[idx].content}</span>'

    def target(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        return "" if token.hidden else f' <span class="target">({escape(token.content)})</span>'

    def maths(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        shown = typeset(token.meta["formula"]) or f'<code class="tex">{escape(token.content)}</code>'
        return f'<span class="formula">{shown}</span>' if token.meta["formula"].display else shown
