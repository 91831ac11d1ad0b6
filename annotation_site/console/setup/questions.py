"""What annotators are asked: the scales, their rounds, and the practice pairs."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, HttpResponseRedirect
from django.urls import reverse

from analysis.config.questions import TYPES, Scale
from analysis.config.settings import Round, StudyConfig
from analysis.config.wording import PracticePair
from analysis.kinds import StudyKind
from annotation_site.console.losses import asks_before_discarding
from annotation_site.console.pages import Request, confirm, page, typed
from annotation_site.console.setup.fields import Field, Widget, changes_to_save, entry_fields
from annotation_site.studies.models import Study
from annotation_site.studies.services.setup import editing

TYPE_NAMES = {model: name for name, model in TYPES.items()}
NEW_ROUND = "+"  # No scale can have this name.
PRACTICE_LABELS = {"prompt": "Prompt", "response_a": "Response A", "response_b": "Response B"}


def show(request: Request, study: Study) -> HttpResponse:
    return page(
        request,
        "questions",
        study=study,
        types=list(TYPES),
        round_menus=_round_menus(study.config),
        rounds=_round_fields(study.config),
        practice_id=editing.practice_id,
        own_practice="practice" in study.requested.get("text", {}),
    )


# Scales


def show_scale(request: Request, study: Study) -> HttpResponse:
    scale = _scale(request, study)
    return page(request, "scale", study=study, scale=scale, fields=_scale_fields(request, study, scale))


@asks_before_discarding
def save_scale(request: Request, study: Study) -> HttpResponse:
    scale = _scale(request, study)
    fields = _scale_fields(request, study, scale)
    changes = changes_to_save(request, fields.values())
    if not scale:
        editing.add_scale(study, {"name": "", "type": fields["type"].value} | changes)
        return _back(request, study, "The scale is added.")
    editing.change_scale(study, scale.name, changes)
    saved = editing.find_scale(study.config, changes.get("name", scale.name))
    if type(saved) is type(scale):
        return _back(request, study, "The scale is saved.")
    return _back(request, study, "The type is changed. Check its settings.", "scale", name=saved.name)


def move_scale(request: Request, study: Study) -> str:
    editing.move_scale_up(study, name := typed(request, "scale"))
    return f"{name} is moved up."


@asks_before_discarding
def remove_scale(request: Request, study: Study) -> HttpResponse:
    before = study.config
    editing.remove_scale(study, name := request.GET.get("name", ""))
    loss = f"The question, labels, guidance and practice feedback of {name} are lost."
    confirm(request, "Remove the scale", loss, *lost_instructions(before, study.config))
    return _back(request, study, f"{name} is removed.")


def _scale(request: Request, study: Study) -> Scale | None:
    return editing.find_scale(study.config, request.GET["name"]) if "name" in request.GET else None


def _scale_fields(request: Request, study: Study, scale: Scale | None) -> dict[str, Field]:
    """The fields of the type that the form asks for, which a refused save may have changed."""
    options = [(name, name) for name in TYPES]
    if not scale:
        current = request.GET.get("type", "points")
    elif "type" in editing.requested_scale(study, scale.name):
        current = TYPE_NAMES[type(scale)]
    else:
        # Choosing "points" outright is the remedy for labels that only look like a preference's.
        current, options = "", [("", "Default (points)"), *options]
    model = TYPES.get(request.POST.get("type", current), TYPES["points"])
    fields = entry_fields(model, dict(scale or {}))
    if not scale:  # The defaults depend on the name, which is still to come.
        fields = {
            key: replace(field, value="", default=" / ".join(field.value.splitlines()))
            for key, field in fields.items()
        }
    return fields | {"type": Field("type", "Type", Widget.MENU, current, options=tuple(options))}


# Rounds


def save_rounds(request: Request, study: Study) -> str:
    shown = [*_round_menus(study.config), *(f for each in _round_fields(study.config) for f in each)]
    changes = changes_to_save(request, shown)
    moves = {name: None if to == NEW_ROUND else to for name, to in changes.get("joins", {}).items()}
    with transaction.atomic():
        before = study.config
        editing.change_rounds(study, moves, changes.get("round", {}))
        if len(study.config.schedule) < len(before.schedule):
            confirm(request, "Remove the round", *lost_instructions(before, study.config))
    return "The rounds are saved."


def move_round(request: Request, study: Study) -> str:
    editing.move_round_up(study, typed(request, "round"))
    return "The round is moved up."


def lost_instructions(before: StudyConfig, after: StudyConfig) -> list[str]:
    kept = {"", *(each.instructions for each in after.schedule)}
    return [
        f"The instructions of round {number} are lost:\n{each.instructions}"
        for number, each in enumerate(before.schedule, 1)
        if each.instructions not in kept
    ]


def _round_menus(config: StudyConfig) -> list[Field]:
    """A round goes by its first scale, since someone else may change the rounds' numbers meanwhile."""
    options = [(each.scales[0], f"Round {number}") for number, each in enumerate(config.schedule, 1)]
    options.append((NEW_ROUND, "A new round"))
    rounds = {name: each.scales[0] for each in config.schedule for name in each.scales}
    return [
        Field(f"joins.{scale.name}", scale.title, Widget.MENU, rounds[scale.name], options=tuple(options))
        for scale in config.scales
    ]


def _round_fields(config: StudyConfig) -> list[list[Field]]:
    fields = [entry_fields(Round, dict(each), f"round.{each.scales[0]}.") for each in config.schedule]
    return [
        [
            replace(each["instructions"], help="Markdown. In this round, it replaces those under Wording."),
            *([replace(each["wait_hours"], label="Hours to wait before it", help="")] if index else []),
        ]
        for index, each in enumerate(fields)
    ]


# Practice


def show_practice(request: Request, study: Study) -> HttpResponse:
    pair = _practice(request, study)
    return page(request, "practice", study=study, pair=pair, **_practice_fields(study.config, pair))


def save_practice(request: Request, study: Study) -> HttpResponse:
    fields = _practice_fields(study.config, _practice(request, study))
    changes = changes_to_save(request, fields["texts"] + fields["feedback"])
    editing.save_practice(study, request.GET.get("id"), changes)
    return _back(request, study, "The practice is saved.")


def move_practice(request: Request, study: Study) -> str:
    editing.move_practice_up(study, typed(request, "practice"))
    return "The practice is reordered."


@transaction.atomic
def remove_practice(request: Request, study: Study) -> HttpResponse:
    editing.remove_practice(study, request.GET.get("id", ""))
    confirm(request, "Remove this practice", "Its texts and feedback are lost.")
    return _back(request, study, "It is removed from the practice.")


@transaction.atomic
def restore_practice(request: Request, study: Study) -> str:
    editing.restore_practice(study)
    confirm(request, "Restore the default practice", "The practice that you wrote or translated is lost.")
    return "The default practice is back."


def _practice(request: Request, study: Study) -> PracticePair | None:
    return editing.find_practice(study.config, request.GET["id"]) if "id" in request.GET else None


def _practice_fields(config: StudyConfig, pair: PracticePair | None) -> dict[str, Any]:
    single = config.kind == StudyKind.SINGLE
    labels = {"prompt": "Prompt", "response_a": "Response"} if single else PRACTICE_LABELS
    feedback = pair.feedback if pair else {}
    return {
        "texts": [
            Field(key, label, Widget.PASSAGE, getattr(pair, key, ""), emptied="")
            for key, label in labels.items()
        ],
        "feedback": [
            Field(f"feedback.{scale.name}", scale.title, Widget.PASSAGE, feedback.get(scale.name, ""))
            for scale in config.scales
        ],
    }


def _back(request: Request, study: Study, message: str, to: str = "questions", **query: str) -> HttpResponse:
    messages.success(request, message)
    address = reverse(f"console:{to}", args=[study.name])
    return HttpResponseRedirect(f"{address}?{urlencode(query)}".rstrip("?"))
