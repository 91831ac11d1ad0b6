"""The Jinja environment of every page."""

from collections.abc import Callable, Hashable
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
    jinja.globals["kept"] = _kept
    jinja.filters |= {"fill": fill, "wording": lru_cache(maxsize=512)(_wording)}
    return jinja


def _kept(*key: Hashable, unless: object = False, caller: Callable[[], str]) -> str:
    """`{% call kept(...) %}` renders its body once for each key, which must name all that it depends on."""
    slot = [] if unless else _slot(key)
    if not slot:
        slot.append(caller())
    return slot[0]


@lru_cache(maxsize=1024)
def _slot(key: Hashable) -> list[str]:
    return []


def _wording(markdown: str) -> Markup:
    return Markup(render_wording(markdown))
