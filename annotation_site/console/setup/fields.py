"""Settings as form fields. The settings' own models give each field its default, help and checks.

Each field is sent with the value that its page showed. A save then changes only what its sender changed,
and leaves alone what someone else has saved since. Where both changed one field, it asks.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import reduce
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from analysis.config.files import parse_config
from analysis.config.section import Section
from annotation_site.console.pages import Request, confirm
from annotation_site.studies.models import Study

# A longer default would be cut off in a one-line field.
LONGEST_HINT = 40


class Widget(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    TICK = "tick"
    MENU = "menu"
    PASSAGE = "passage"
    LINES = "lines"  # A list, with one entry to a line.


@dataclass(frozen=True)
class Field:
    name: str  # Such as design.seed.
    label: str
    widget: Widget = Widget.TEXT
    value: str = ""
    help: str = ""
    default: str = ""
    options: tuple[tuple[str, str], ...] = ()
    several: bool = False  # Commas make the text a list.
    emptied: str | None = None  # What an emptied field sets. None restores the default.

    @property
    def initial_name(self) -> str:
        return f"initial-{self.name}"

    def parse(self, text: str) -> Any:
        # Text that equals its default stays unset. A typed number is always set, so that it cannot shrink.
        if not text or (text == self.default and self.widget != Widget.NUMBER):
            return self.emptied
        if self.widget == Widget.LINES:
            return [line.strip() for line in text.splitlines() if line.strip()]
        return [part.strip() for part in text.split(",")] if self.several and "," in text else text


def setting_fields(study: Study, names: Iterable[str]) -> list[Field]:
    """Fields for settings such as `design.seed`, with the defaults of the study's kind.

    A default shrinks to fit the data, whereas a number that the researcher set is strict. So a field shows
    its default only as a hint, except for wording, which is easier to edit than to write anew.
    """
    deciding = ("scales", "recruiting", "gold", "survey")  # Other settings' defaults depend on these.
    of_its_kind = {key: study.requested[key] for key in deciding if key in study.requested}
    defaults = parse_config(of_its_kind | {"design": {"show": study.config.design.show}})
    found = []
    for name in names:
        *path, key = name.split(".")
        section = reduce(getattr, path, defaults)
        about = type(section).model_fields[key]
        chosen = reduce(lambda table, part: table.get(part, {}), path, study.requested).get(key)
        field = replace(_field(name, about, chosen), default=as_text(getattr(section, key)))
        if field.widget == Widget.PASSAGE or (path == ["text"] and key != "language"):
            long = field.widget == Widget.PASSAGE or len(field.default) > LONGEST_HINT
            widget = Widget.PASSAGE if long else field.widget
            field = replace(field, widget=widget, value=field.value or field.default)
        elif field.widget == Widget.MENU:
            field = replace(field, value=field.value or field.default, default=as_text(about.default))
        elif field.widget == Widget.TICK and getattr(section, key):
            options = (("", "Default (yes)"), ("true", "Yes"), ("false", "No"))
            field = replace(field, widget=Widget.MENU, value=as_text(chosen), default="", options=options)
        found.append(field)
    return found


def names_in(section: str, model: type[Section], without: Iterable[str] = ()) -> list[str]:
    return [name for key in model.model_fields if (name := f"{section}.{key}") not in without]


def entry_fields(model: type[Section], values: Mapping[str, Any], prefix: str = "") -> dict[str, Field]:
    """Fields for one scale, round or practice pair, by key. They show its values, defaults included."""
    return {
        key: replace(
            _field(prefix + key, about, values.get(key, None if about.is_required() else about.default)),
            emptied="" if about.annotation is str else None,
        )
        for key, about in model.model_fields.items()
        if not about.exclude
    }


def changed(shown: Iterable[Field], sent: Mapping[str, Any]) -> dict[str, Any]:
    """What a form's sender changed, nested as the names are. A field that was not sent is unchanged."""
    changes: dict[str, Any] = {}
    for field in shown:
        initial = as_text(sent.get(field.initial_name, field.value))
        if (text := as_text(sent.get(field.name, initial))) != initial:
            *path, key = field.name.split(".")
            reduce(lambda table, part: table.setdefault(part, {}), path, changes)[key] = field.parse(text)
    return changes


def changes_to_save(request: Request, shown: Iterable[Field]) -> dict[str, Any]:
    """As `changed`, but asks before replacing what someone else has saved since the page was opened."""
    fields, sent = list(shown), request.POST
    overwritten = []
    for field in fields:
        initial, stored = as_text(sent.get(field.initial_name, field.value)), as_text(field.value)
        if stored != initial and as_text(sent.get(field.name, initial)) not in (initial, stored):
            theirs = dict(field.options).get(stored, stored) or "(empty)"
            overwritten.append(f"{field.label} was changed after you opened the page. It reads:\n{theirs}")
    confirm(request, "Replace it with yours", *overwritten)
    return changed(fields, sent)


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else str(value).replace("\r\n", "\n").strip()


def _field(name: str, about: FieldInfo, value: Any) -> Field:
    kind, help_text = about.annotation, (about.description or "").replace("`", "")
    label = name.rpartition(".")[2].replace("_", " ").capitalize().replace(" url", " URL")
    field = Field(name, label, value=as_text(value), help=help_text, several=list[str] in get_args(kind))
    if kind is bool:
        return replace(field, widget=Widget.TICK, value="true" if value else "")
    if kind in (int, float, int | None):
        return replace(field, widget=Widget.NUMBER)
    if kind == list[str]:
        return replace(field, widget=Widget.LINES, value="\n".join(value or []))
    if get_origin(kind) is Literal:
        return replace(field, widget=Widget.MENU, options=tuple((each, each) for each in get_args(kind)))
    # Markdown has line breaks, and a one-line input would drop those of any other text.
    is_passage = help_text.startswith("Markdown") or "\n" in field.value
    return replace(field, widget=Widget.PASSAGE) if is_passage else field
