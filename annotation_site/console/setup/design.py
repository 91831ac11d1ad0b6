"""The design, with its consequences."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from pydantic import ValidationError

from analysis.config.files import PAPER_ROUNDS
from analysis.config.settings import DEFAULT_SCALES, DesignSettings, QualitySettings, Round, StudyConfig
from analysis.design.comparison_plan import Spending, comparison_forecasts
from analysis.design.planning import Assumptions, forecast, ranking_forecast
from analysis.design.sizes import expected_design, with_all_shared, with_few_shared
from analysis.errors import InputError
from analysis.kinds import StudyKind
from analysis.limits import MAX_COMPARED_MODELS
from analysis.metrics.catalog import METRICS
from annotation_site.console.losses import asks_before_discarding
from annotation_site.console.pages import Request, confirm, page
from annotation_site.console.setup.fields import (
    Field,
    Widget,
    changed,
    changes_to_save,
    names_in,
    setting_fields,
)
from annotation_site.console.setup.questions import lost_instructions
from annotation_site.studies.models import Study
from annotation_site.studies.services.results import overview
from annotation_site.studies.services.setup import drafts

SIZE = ["design.annotators", "design.main_pairs", "design.raters_per_pair"]
SPENDING = ["design.shared_pairs", "design.compare"]
CONTROLS = ["design.halo_pairs", "design.repeats", "design.catch_pairs"]
DISPLAY = ["design.show", "design.swap_sides"]
# Hidden unless they are set, in which case the researcher may need to empty them.
NOT_FOR_KIND = {
    StudyKind.PREFERENCE: {"halo_pairs", "stratify_by", "trim"},
    StudyKind.SINGLE: {"halo_pairs", "stratify_by", "trim", "catch_pairs", "swap_sides"},
}
LABELS = {"metrics.language": "Language of the responses"}
# The settings are named and described for pairs.
FOR_SINGLE = {
    "design.main_pairs": ("Main responses", "Responses that give the results"),
    "design.raters_per_pair": ("Raters per response", "Ratings of each main response"),
    "design.repeats": ("Repeats", "Main responses shown again"),
    "design.shared_pairs": ("Shared responses", "Only so many get all their raters, and the others one"),
    "design.compare": ("Compare", "Your metric and a baseline: responses come from where they disagree"),
    "design.repeat_gap": ("Repeat gap", "Items between a response and its repeat"),
    "quality.max_words_per_minute": ("Max words per minute", "fast: the median response was passed faster"),
}
SCHEDULES: dict[str, list[Any]] = {"one": [], "paper": PAPER_ROUNDS}


def show(request: Request, study: Study) -> HttpResponse:
    return page(
        request,
        "design",
        study=study,
        groups=_design_fields(study),
        metrics=list(dict.fromkeys([*METRICS, *_included(study)])),
        included=request.POST.getlist("include") if request.POST else _included(study),
        initially_included=_initially_included(study, request.POST),
        assumptions=Assumptions(models=_models(study)),
        **_consequences(study, request.POST),
    )


def show_forecast(request: Request, study: Study) -> HttpResponse:
    return page(request, "forecast", study=study, **_consequences(study, request.GET))


@asks_before_discarding
def save(request: Request, study: Study) -> HttpResponse:
    before, edited = study.config, changes_to_save(request, _all_fields(study))
    changes = _design_changes(study, edited, request.POST)
    if drafts.calls_for_redraw(study, wanted := drafts.amended(study, changes)):
        expected_design(wanted.design, [])  # Refuses now what no data could seat.
    drafts.amend_settings(study, changes)
    if [Round(**each) for each in PAPER_ROUNDS] != before.rounds:
        confirm(request, "Change the rounds", *lost_instructions(before, study.config))
    return redirect("console:wording", study.name)


def _design_fields(study: Study) -> dict[str, list[Field]]:
    unused = NOT_FOR_KIND.get(study.config.kind, set()) - study.requested.get("design", {}).keys()
    hidden = {f"design.{key}" for key in unused}
    if study.config.kind == StudyKind.SINGLE and "catch_distance" not in study.requested.get("quality", {}):
        hidden.add("quality.catch_distance")
    groups = {
        "size": SIZE,
        "spending": SPENDING,
        "controls": CONTROLS,
        "display": DISPLAY,
        "sampling": names_in("design", DesignSettings, without=SIZE + SPENDING + CONTROLS + DISPLAY),
        "metrics": ["metrics.language", "metrics.encoder"],
        "quality": names_in("quality", QualitySettings),
    }
    return {
        group: [
            _worded(field, study.config.kind)
            for field in setting_fields(study, [name for name in names if name not in hidden])
        ]
        for group, names in groups.items()
    } | {"schedule": _schedule_fields(study.config), "sharing": [_sharing_field(study)]}


def _sharing_field(study: Study) -> Field:
    """A short way to few shared pairs and back, at the same cost."""
    unit = "response" if study.config.kind == StudyKind.SINGLE else "pair"
    options = (
        (Spending.ALL_SHARED, f"Several people rate every {unit}"),
        (Spending.FEW_SHARED, f"Most {unit}s are rated once, so the same people cover more"),
    )
    few = study.requested.get("design", {}).get("shared_pairs") is not None
    current = Spending.FEW_SHARED if few else Spending.ALL_SHARED
    return Field("sharing", "Who rates what", Widget.MENU, current, options=options)


def _sharing_changes(study: Study, changes: dict[str, Any], sharing: str) -> dict[str, Any]:
    config = drafts.amended(study, changes)
    design = expected_design(config.design, [], config.kind, _models(study))
    if sharing == Spending.ALL_SHARED:
        design = with_all_shared(design)
    elif design.shared_pairs is None:  # Or else a number was typed beside the menu, and stands.
        design = with_few_shared(design)
    is_default = design.main_pairs == DesignSettings().main_pairs
    return {"shared_pairs": design.shared_pairs, "main_pairs": None if is_default else design.main_pairs}


def _all_fields(study: Study) -> list[Field]:
    return [field for group in _design_fields(study).values() for field in group]


def _worded(field: Field, kind: StudyKind) -> Field:
    if kind == StudyKind.SINGLE and field.name in FOR_SINGLE:
        label, help_text = FOR_SINGLE[field.name]
        return replace(field, label=label, help=help_text)
    return replace(field, label=LABELS.get(field.name, field.label))


def _schedule_fields(config: StudyConfig) -> list[Field]:
    """A short way to the paper's two rounds, for a study with its scales."""
    if {scale.name for scale in config.scales} != {scale.name for scale in DEFAULT_SCALES}:
        return []
    known = (
        name for name, rounds in SCHEDULES.items() if config.rounds == [Round(**each) for each in rounds]
    )
    options = [
        ("one", "One round with every scale"),
        ("paper", "Overall first, then meaning and form a day later"),
    ]
    if (current := next(known, "custom")) == "custom":
        options.append(("custom", "As set under Questions"))
    return [Field("rounds", "Rounds", Widget.MENU, current, options=tuple(options))]


def _design_changes(study: Study, changes: dict[str, Any], sent: QueryDict) -> dict[str, Any]:
    """The fields' `changes` as settings, with the ticked metrics."""
    if (schedule := changes.pop("rounds", None)) in SCHEDULES:
        changes["rounds"] = SCHEDULES[schedule] or None
    if (sharing := changes.pop("sharing", None)) in list(Spending):
        changes["design"] = changes.get("design", {}) | _sharing_changes(study, changes, sharing)
    # A browser sends nothing for unticked boxes, so the hidden list shows that the form was sent.
    before, ticked = set(_initially_included(study, sent)), sent.getlist("include")
    if "initial-include" in sent and set(ticked) != before:
        kept = [name for name in _included(study) if name in ticked or name not in before]
        added = [name for name in ticked if name not in before and name not in kept]
        changes.setdefault("metrics", {})["include"] = kept + added or None
    return changes


def _included(study: Study) -> list[str]:
    return study.config.metrics.include or []


def _initially_included(study: Study, sent: QueryDict) -> list[str]:
    return list(filter(None, sent.getlist("initial-include", _included(study))))


def _consequences(study: Study, sent: QueryDict) -> dict[str, Any]:
    notes: list[str] = []
    try:
        config = drafts.amended(study, _design_changes(study, changed(_all_fields(study), sent), sent))
        as_drawn = study.seats.exists() and not drafts.calls_for_redraw(study, config)
        assumed, kind = _assumptions(study, config, sent), config.kind
        design = (
            study.config.design if as_drawn else expected_design(config.design, notes, kind, assumed.models)
        )
    except InputError as error:
        return {"forecast": None, "notes": [str(error)]}
    found = (
        forecast(design, assumed) if kind == StudyKind.SIMILARITY else ranking_forecast(design, kind, assumed)
    )
    designs = comparison_forecasts(design, assumed) if kind == StudyKind.SIMILARITY else []
    return {
        "forecast": found,
        "designs": designs,
        "assumed": assumed,
        "kind": kind,
        "models": assumed.models,
        "as_drawn": as_drawn,
        "notes": notes,
    }


def _assumptions(study: Study, config: StudyConfig, sent: QueryDict) -> Assumptions:
    given = {name: sent[name] for name in ("seconds_per_pair", "hourly_rate", "models") if sent.get(name)}
    try:
        assumed = Assumptions.model_validate(
            {"models": _models(study), **given, "rounds": len(config.schedule)}
        )
    except ValidationError:
        raise InputError(
            "Give the seconds and the hourly rate as positive numbers, "
            f"and up to {MAX_COMPARED_MODELS} models."
        ) from None
    if config.kind == StudyKind.PREFERENCE and assumed.models < 2:
        raise InputError("A ranking by preference needs two models or more.")
    return assumed


def _models(study: Study) -> int:
    """Those of the pairs, once they are drawn. Counting them in the files would take too long."""
    named = overview.model_count(study) if study.config.kind != StudyKind.SIMILARITY else 0
    return named if 0 < named <= MAX_COMPARED_MODELS else Assumptions().models
