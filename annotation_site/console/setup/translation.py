"""Which of the English default texts a study in another language would still show."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.urls import reverse

from analysis.config.files import PAPER_ROUNDS
from analysis.config.questions import SIMILARITY_LABELS, Preference
from analysis.config.settings import StudyConfig
from analysis.config.wording import DEFAULT_TEXTS, Wording
from analysis.kinds import StudyKind
from annotation_site.studies.models import Study
from annotation_site.studies.services.fieldwork.steps import practice_in
from annotation_site.studies.services.setup.editing import practice_id


class Place(NamedTuple):
    name: str
    address: str
    parts: list[str]


def still_english(study: Study) -> list[Place]:
    """Nothing for a study in English, or one whose wording is frozen."""
    config = study.config
    if study.frozen_at or config.text.language.lower().partition("-")[0] == "en":
        return []
    english = set(
        _texts([DEFAULT_TEXTS, PAPER_ROUNDS, SIMILARITY_LABELS, dict(Preference(name="preference"))])
    )
    english |= {StudyConfig().title, *(scale.capitalize() for scale in _default_scale_names())}

    def place(name: str, page: str, parts: dict[str, Any], /, **query: str) -> Place:
        found = [part for part, value in parts.items() if english.intersection(_texts(value)) - {""}]
        return Place(name, reverse(f"console:{page}", args=[study.name], query=query), found)

    places = [place("Wording", "wording", {"title": config.title})]
    places[0].parts.extend(key.replace("_", " ") for key in _unset_wording(study))
    for scale in config.scales:
        parts = {"heading": scale.title} | scale.model_dump(include={"question", "labels", "guidance"})
        places.append(place(f"The scale {scale.name}", "scale", parts, name=scale.name))
    for number, round_ in enumerate(config.schedule, 1):
        places.append(
            place(f"Round {number}", "questions", {"instructions": round_.instructions}, rounds="1")
        )
    shown = [pair for round_ in range(len(config.schedule)) for pair in practice_in(config, round_ + 1)]
    for number, pair in enumerate(config.text.practice, 1):
        feedback = [pair.feedback.get(scale.name) for scale in config.scales]
        parts = {"texts": [pair.prompt, pair.response_a, pair.response_b], "feedback": feedback}
        if pair in shown:
            places.append(place(f"Practice {number}", "practice", parts, id=practice_id(pair)))
    return [each for each in places if each.parts]


def _unset_wording(study: Study) -> list[str]:
    unused = {"response_a", "response_b"} if study.config.kind == StudyKind.SINGLE else set()
    done = {"practice", "contact", *unused, *study.requested.get("text", {})}
    return [key for key in Wording.model_fields if key not in done]


def _default_scale_names() -> list[str]:
    return [name for kind in StudyKind for name in DEFAULT_TEXTS.get(kind, DEFAULT_TEXTS)["scales"]]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value.strip()
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
