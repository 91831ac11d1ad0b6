"""Templates for reports. A page extends `base.html`, and draws with the macros of `parts.html`."""

import re
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from analysis import __version__
from analysis.errors import plural
from analysis.markdown import render_markdown, render_wording
from analysis.rendering.display import coefficient, number, percent, series


def _one_line(value: object) -> str:
    return " ".join(str(value).split())


def _as_markdown_text(value: object) -> str:
    """A user's words on one line of a Markdown file, with no markup left active."""
    return re.sub(r"[\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(value))


_TEMPLATES = Environment(
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.globals["version"] = __version__
_TEMPLATES.filters |= {
    "markdown": lambda text: Markup(render_markdown(text)),
    "wording": lambda text: Markup(render_wording(text)),
    "text": _as_markdown_text,
    "one_line": _one_line,
    "number": number,
    "coefficient": coefficient,
    "percent": percent,
    "plural": plural,
    "series": series,
}


def render_template(package: str, name: str, **context: Any) -> str:
    """Fill a file of the package's `templates` folder. Values are escaped in any `.html` one."""
    return _environment(package).get_template(name).render(context)


@cache
def _environment(package: str) -> Environment:
    shared = [PackageLoader("analysis.rendering"), PackageLoader("analysis.markdown", "static")]
    return _TEMPLATES.overlay(loader=ChoiceLoader([PackageLoader(package), *shared]))
