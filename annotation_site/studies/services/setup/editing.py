"""Editing one scale, round or practice pair.

Each edit is applied under the study's lock to the settings as they then are, and finds its entry by name or
content, never by position. So two people can edit one list at once.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from hashlib import sha256
from typing import Any

from django.db import transaction
from pydantic import ValidationError

from analysis.config.questions import TYPES, Scale
from analysis.config.settings import StudyConfig
from analysis.config.wording import PracticePair
from analysis.errors import InputError
from analysis.kinds import StudyKind
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Study
from annotation_site.studies.services.setup import drafts

Table = dict[str, Any]
# What a scale keeps under any type.
WORDING = ("name", "heading", "question", "guidance")


# Scales


def find_scale(config: StudyConfig, name: str) -> Scale:
    if found := next((scale for scale in config.scales if scale.name == name), None):
        return found
    raise Refused(f"The study has no scale {name!a:.100}. Someone may have renamed or removed it.")


def requested_scale(study: Study, name: str) -> Table:
    """What the researcher set for this scale."""
    return next((scale for scale in study.requested.get("scales", []) if scale["name"] == name), {})


def add_scale(study: Study, values: Mapping[str, Any]) -> None:
    """It comes last, in the last round."""
    with _editing(study) as settings:
        _scales(study, settings).append(drafts.merged({}, values))
        if settings.get("rounds"):
            settings["rounds"][-1]["scales"].append(values["name"])


def change_scale(study: Study, name: str, changes: Mapping[str, Any]) -> None:
    """None returns a setting to its default. Rounds, practice and gold items follow a new name."""
    with _editing(study) as settings:
        scales, shown = _scales(study, settings), find_scale(study.config, name)
        index = study.config.scales.index(shown)
        if (new_name := changes.get("name", name)) != name:
            # Default texts go by the scale's name, so they would be lost with it.
            scales[index] = shown.model_dump(exclude_defaults=True) | scales[index]
            _rename(study, settings, name, new_name)
        scales[index] = drafts.merged(scales[index], changes)
        if (model := TYPES.get(scales[index].get("type", "points"), type(shown))) is not type(shown):
            scales[index] = _retyped(scales[index], model, shown, changes)


def move_scale_up(study: Study, name: str) -> None:
    with _editing(study) as settings:
        scales = _scales(study, settings)
        _move_up(scales, study.config.scales.index(find_scale(study.config, name)))
        order = [scale["name"] for scale in scales]
        for round_ in settings.get("rounds", []):
            round_["scales"].sort(key=order.index)


def remove_scale(study: Study, name: str) -> None:
    with _editing(study) as settings:
        index = study.config.scales.index(find_scale(study.config, name))
        if len(study.config.scales) == 1:
            raise InputError("A study needs a scale. Add another first, or change this one's type.")
        del _scales(study, settings)[index]
        for round_ in settings.get("rounds", []):
            round_["scales"] = [each for each in round_["scales"] if each != name]
        _drop_empty_rounds(settings)
        for pair in settings.get("text", {}).get("practice", []):
            pair["feedback"].pop(name, None)
        for item in settings.get("gold", []):
            item["answers"].pop(name, None)


def _scales(study: Study, settings: Table) -> list[Table]:
    """A default scale is listed by its name alone, which brings its texts."""
    return settings.setdefault("scales", [{"name": scale.name} for scale in study.config.scales])


def _rename(study: Study, settings: Table, old: str, new: str) -> None:
    for round_ in settings.get("rounds", []):
        round_["scales"] = [new if name == old else name for name in round_["scales"]]
    for item in settings.get("gold", []):
        item["answers"] = {new if name == old else name: right for name, right in item["answers"].items()}
    # The other kinds' default practice has feedback for any scale.
    if study.config.kind == StudyKind.SIMILARITY or "practice" in settings.get("text", {}):
        for pair in _practice(study, settings):
            pair["feedback"] = {new if name == old else name: text for name, text in pair["feedback"].items()}


def _retyped(values: Table, model: type[Scale], shown: Scale, changes: Mapping[str, Any]) -> Table:
    """Keep as much of a scale as its new type accepts. What was typed with the change is never dropped."""
    fitting = {key: value for key, value in values.items() if key in model.model_fields}
    least = {key: value for key, value in fitting.items() if key in WORDING or key in changes}
    labelled = {key: fitting[key] for key in ("labels",) if key in fitting} | least
    for candidate in (fitting, labelled, least, {"labels": shown.labels} | least):
        try:
            model.model_validate(candidate)
        except ValidationError:
            continue
        return candidate
    return least  # The settings' own check says what is wrong with it.


# Rounds


def change_rounds(study: Study, moves: Mapping[str, str | None], changes: Mapping[str, Table]) -> None:
    """A round is named by any of its scales. `moves` sends scales to other rounds, or with None to a new one.

    A round that is left with no scale is removed.
    """
    with _editing(study) as settings:
        rounds = settings["rounds"] = _rounds(study, settings)
        for name, change in changes.items():
            index = _round_of(study.config, name)
            rounds[index] = drafts.merged(rounds[index], change)
        rounds.append({"scales": []})
        for name, to in moves.items():
            rounds[_round_of(study.config, name)]["scales"].remove(name)
            joined = rounds[_round_of(study.config, to) if to else -1]["scales"]
            joined[:] = [scale.name for scale in study.config.scales if scale.name in (*joined, name)]
        _drop_empty_rounds(settings)


def move_round_up(study: Study, scale: str) -> None:
    """The waits stay where they are, since none can come before the first round."""
    with _editing(study) as settings:
        rounds = settings["rounds"] = _rounds(study, settings)
        waits = [round_.get("wait_hours") for round_ in rounds]
        _move_up(rounds, _round_of(study.config, scale))
        rounds[:] = [
            drafts.merged(each, {"wait_hours": wait}) for each, wait in zip(rounds, waits, strict=True)
        ]


def _rounds(study: Study, settings: Table) -> list[Table]:
    return settings.get("rounds") or [{"scales": [scale.name for scale in study.config.scales]}]


def _round_of(config: StudyConfig, scale: str) -> int:
    name = find_scale(config, scale).name
    return next(index for index, round_ in enumerate(config.schedule) if name in round_.scales)


def _drop_empty_rounds(settings: Table) -> None:
    rounds = [round_ for round_ in settings.pop("rounds", []) if round_["scales"]]
    if rounds:
        rounds[0].pop("wait_hours", None)
    if len(rounds) > 1 or any(round_.get("instructions") for round_ in rounds):
        settings["rounds"] = rounds


# Practice


def practice_id(pair: PracticePair) -> str:
    return sha256(repr((pair.prompt, pair.response_a, pair.response_b)).encode()).hexdigest()[:12]


def find_practice(config: StudyConfig, pair_id: str) -> PracticePair:
    if found := next((pair for pair in config.text.practice if practice_id(pair) == pair_id), None):
        return found
    raise Refused("Someone has changed or removed this practice meanwhile. Open it again from Questions.")


def save_practice(study: Study, pair_id: str | None, changes: Mapping[str, Any]) -> None:
    """Change a practice pair, or with no `pair_id` add one."""
    with _editing(study) as settings:
        practice = _practice(study, settings)
        if pair_id is None:
            practice.append({"feedback": {}})
        index = -1 if pair_id is None else _practice_index(study, pair_id)
        pair = practice[index] = drafts.merged(practice[index], changes)
        sides = ["response_a"] if study.config.kind == StudyKind.SINGLE else ["response_a", "response_b"]
        if not all(pair.get(side) for side in sides):
            raise InputError("A response is empty. Fill it in.")
        if not pair["feedback"]:
            raise InputError(
                "Give feedback on a scale: practice is shown in the rounds of those that have it."
            )


def move_practice_up(study: Study, pair_id: str) -> None:
    with _editing(study) as settings:
        _move_up(_practice(study, settings), _practice_index(study, pair_id))


def remove_practice(study: Study, pair_id: str) -> None:
    with _editing(study) as settings:
        del _practice(study, settings)[_practice_index(study, pair_id)]


def restore_practice(study: Study) -> None:
    drafts.amend_settings(study, {"text": {"practice": None}})


def _practice(study: Study, settings: Table) -> list[Table]:
    shown = [pair.model_dump(exclude_unset=True) for pair in study.config.text.practice]
    return settings.setdefault("text", {}).setdefault("practice", shown)


def _practice_index(study: Study, pair_id: str) -> int:
    return study.config.text.practice.index(find_practice(study.config, pair_id))


@contextmanager
def _editing(study: Study) -> Iterator[Table]:
    """The block changes a copy of what the researcher set, which is then checked and stored."""
    with transaction.atomic():
        study.lock()
        settings = deepcopy(study.requested)
        yield settings
        drafts.change_settings(study, settings)


def _move_up(entries: list[Table], index: int) -> None:
    entries.insert(max(index - 1, 0), entries.pop(index))
