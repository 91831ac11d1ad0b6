"""Settings as form fields. The settings' own models give each field its default, help and checks.

A default shrinks to fit the data, whereas a number that the researcher set is strict. So a field shows
its default only as a hint, and one that is left empty or unchanged sets nothing.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from analysis.config.settings import StudyConfig

DEFAULTS = StudyConfig()
NUMBERS = {"int": "1", "float": "any"}


@dataclass(frozen=True)
class Field:
    name: str  # Such as design.seed.
    label: str
    help: str
    default: str
    value: str  # Empty while the default holds.
    type: str

    @property
    def takes_list(self) -> bool:
        return "list" in self.type

    @property
    def step(self) -> str | None:
        return NUMBERS.get(self.type)


def fields(requested: Mapping[str, Any], section: str, keys: Iterable[str]) -> list[Field]:
    defaults = getattr(DEFAULTS, section)
    found = []
    for key in keys:
        about = type(defaults).model_fields[key]
        found.append(
            Field(
                name=f"{section}.{key}",
                label=key.replace("_", " ").capitalize().replace(" url", " URL"),
                help=(about.description or "").replace("`", ""),
                default=_as_text(getattr(defaults, key)),
                value=_as_text(requested.get(section, {}).get(key, "")),
                type=getattr(about.annotation, "__name__", str(about.annotation)),
            )
        )
    return found


def changed(shown: Iterable[Field], sent: Mapping[str, Any]) -> dict[str, Any]:
    """What a form changed, as `drafts.amend_settings` takes it. A field that was not sent is unchanged."""
    changes: dict[str, Any] = {}
    for field in shown:
        text = _as_text(sent.get(field.name, field.value))
        # Text that equals its default stays unset. A typed number is always set, so that it cannot shrink.
        wanted = "" if text == field.default and not field.step else text
        if field.value not in (text, wanted):
            section, key = field.name.split(".")
            several = field.takes_list and "," in wanted
            value = [part.strip() for part in wanted.split(",")] if several else wanted
            changes.setdefault(section, {})[key] = value or None
    return changes


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else ""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return ", ".join(value) if isinstance(value, list) else str(value).replace("\r\n", "\n").strip()
