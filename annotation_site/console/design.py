"""The design with its consequences, and the wording that annotators read."""

from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from pydantic import ValidationError

from analysis.config.files import PAPER_ROUNDS
from analysis.config.questions import Scale
from analysis.config.settings import DesignSettings, QualitySettings, Round, StudyConfig
from analysis.config.wording import Wording
from analysis.design.planning import Assumptions, forecast
from analysis.design.sizes import expected_design
from analysis.errors import InputError
from analysis.metrics.catalog import METRICS
from annotation_site.console.fields import Field, changed, fields
from annotation_site.console.pages import Request, page, typed
from annotation_site.studies import jobs
from annotation_site.studies.models import Job, Study
from annotation_site.studies.services.setup import drafts

SIZE = ["annotators", "main_pairs", "raters_per_pair"]
CONTROLS = ["halo_pairs", "repeats", "catch_pairs"]
SCHEDULES: dict[str, list[Any]] = {"one": [], "paper": PAPER_ROUNDS}
PASSAGES = ["consent", "instructions", "contact"]
PHRASES = [key for key in Wording.model_fields if key not in (*PASSAGES, "practice")]


def show(request: Request, study: Study) -> HttpResponse:
    rounds = study.config.rounds
    schedules = (name for name, known in SCHEDULES.items() if rounds == [Round(**each) for each in known])
    return page(
        request,
        "design",
        study=study,
        groups=_design_fields(study),
        schedule=next(schedules, "custom"),
        metrics=list(dict.fromkeys([*METRICS, *_included(study)])),
        included=request.POST.getlist("include") if request.POST else _included(study),
        assumptions=Assumptions(),
        **_consequences(study, request.POST),
    )


def show_forecast(request: Request, study: Study) -> HttpResponse:
    return page(request, "forecast", **_consequences(study, request.GET))


def save(request: Request, study: Study) -> HttpResponse:
    changes = _design_changes(study, request.POST)
    if drafts.calls_for_redraw(study, wanted := drafts.amended(study, changes)):
        expected_design(wanted.design, [])  # Refuses now what no data could seat.
    drafts.amend_settings(study, changes)
    return redirect("console:wording", study.name)


def show_wording(request: Request, study: Study) -> HttpResponse:
    passages, phrases = (fields(study.requested, "text", keys) for keys in (PASSAGES, PHRASES))
    return page(request, "wording", study=study, passages=passages, phrases=phrases)


def save_wording(request: Request, study: Study) -> HttpResponse | str:
    changes = changed(fields(study.requested, "text", PASSAGES + PHRASES), request.POST)
    if (title := typed(request, "title")) != study.config.title:
        changes["title"] = title or None
    scales = [_reworded(scale, request) for scale in study.config.scales]
    if scales != [scale.model_dump() for scale in study.config.scales]:
        changes["scales"] = scales
    drafts.amend_settings(study, changes)
    if study.state != Study.State.DRAFT:
        return "The wording is saved."
    if study.files.exists() and not study.seats.exists():
        jobs.start_job(study, Job.Kind.BUILD)
    return redirect("console:pairs", study.name)


def _design_fields(study: Study) -> dict[str, list[Field]]:
    sampling = [key for key in DesignSettings.model_fields if key not in SIZE + CONTROLS]
    groups = {
        "size": ("design", SIZE),
        "controls": ("design", CONTROLS),
        "sampling": ("design", sampling),
        "metrics": ("metrics", ["language", "encoder"]),
        "quality": ("quality", list(QualitySettings.model_fields)),
    }
    return {name: fields(study.requested, *group) for name, group in groups.items()}


def _design_changes(study: Study, sent: QueryDict) -> dict[str, Any]:
    changes = changed((field for group in _design_fields(study).values() for field in group), sent)
    if (schedule := str(sent.get("rounds"))) in SCHEDULES:
        changes["rounds"] = SCHEDULES[schedule] or None
    # No ticked box means every metric. `rounds` is always in this form, so it shows that the form was sent.
    if "rounds" in sent and set(sent.getlist("include")) != set(_included(study)):
        changes.setdefault("metrics", {})["include"] = sent.getlist("include") or None
    return changes


def _included(study: Study) -> list[str]:
    return study.config.metrics.include or []


def _consequences(study: Study, sent: QueryDict) -> dict[str, Any]:
    notes: list[str] = []
    try:
        config = drafts.amended(study, _design_changes(study, sent))
        as_drawn = study.seats.exists() and not drafts.calls_for_redraw(study, config)
        design = study.config.design if as_drawn else expected_design(config.design, notes)
        assumed = _assumptions(config, sent)
        return {"forecast": forecast(design, assumed), "as_drawn": as_drawn, "notes": notes}
    except InputError as error:
        return {"forecast": None, "notes": [str(error)]}


def _assumptions(config: StudyConfig, sent: QueryDict) -> Assumptions:
    given = {name: sent[name] for name in ("seconds_per_pair", "hourly_rate") if sent.get(name)}
    try:
        return Assumptions.model_validate({**given, "rounds": len(config.schedule)})
    except ValidationError:
        raise InputError("Give the seconds per pair and the hourly rate as positive numbers.") from None


def _reworded(scale: Scale, request: Request) -> dict[str, Any]:
    def sent(key: object, current: str) -> str:
        name = f"scales.{scale.name}.{key}"
        unchanged = name not in request.POST or typed(request, name) == current.strip()
        return current if unchanged else typed(request, name)

    texts = {key: sent(key, getattr(scale, key)) for key in ("heading", "question", "guidance")}
    labels = [sent(point, label) for point, label in enumerate(scale.labels, 1)]
    return scale.model_dump() | texts | {"labels": labels}
