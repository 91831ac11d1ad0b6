"""The Jinja environment of every page."""

from functools import cache, lru_cache
from typing import Any

from django.templatetags.static import static
from django.urls import reverse
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from analysis.config.wording import fill
from analysis.markdown import render_wording


def environment(**options: Any) -> Environment:
    options.update(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja = Environment(**options)
    jinja.globals |= {"static": cache(static), "url": lambda name, *args: reverse(name, args=args)}
    widgets = cache(lambda name: jinja.get_template(f"annotate/widgets/{name}.html").module)
    jinja.globals["widget"] = lambda scale: widgets(scale.widget)
    jinja.filters |= {"fill": fill, "wording": lru_cache(maxsize=512)(_wording)}
    return jinja


def _wording(markdown: str) -> Markup:
    return Markup(render_wording(markdown))
