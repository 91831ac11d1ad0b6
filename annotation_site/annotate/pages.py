"""Each page that an annotator can see, from where they stand."""

import time
from collections.abc import Mapping
from functools import cache, lru_cache
from math import ceil
from typing import Any

from django.db.models import Max
from django.http import HttpResponse
from django.template.loader import get_template
from django.urls import reverse
from django.utils import timezone

from analysis.config.questions import Value
from analysis.config.recruiting import Ending
from analysis.config.settings import StudyConfig
from analysis.config.wording import fill
from analysis.design.planning import Assumptions
from analysis.kinds import SittingState
from analysis.markdown import render_markdown
from annotation_site.studies.models import Participant
from annotation_site.studies.services.fieldwork import answers, steps
from annotation_site.studies.services.fieldwork.progress import Showing, SittingProgress, Text, showing
from annotation_site.studies.services.fieldwork.seats import Arrival
from annotation_site.studies.services.fieldwork.steps import Stage, Step
from annotation_site.web.links import public_link

ASSUMED_SECONDS = Assumptions().seconds_per_pair
# The assumed pace weighs as much as this many of the person's own pairs.
ASSUMED_PAIRS = 2

_template = cache(get_template)
_address = lru_cache(maxsize=4096)(lambda token: reverse("annotate:sitting", args=[token]))


def consent_page(arrival: Arrival, secret: str, query: str) -> HttpResponse:
    config = arrival.study.config
    longest, rounds = arrival.study.seats.aggregate(size=Max("size"))["size"], len(config.schedule)
    minutes = ceil(Assumptions(rounds=rounds).minutes(longest))
    effort = config.text.effort if rounds == 1 else config.text.effort_in_rounds
    effort = fill(effort, pairs=longest, rounds=rounds, minutes=minutes)
    return _page("consent", config, secret=secret, query=query, browser=arrival.cookie, effort=effort)


def notice_page(config: StudyConfig, wording: str, outcome: Ending | None, recruiter_id: str) -> HttpResponse:
    """A dead end, with what to do next."""
    code, url = config.recruiting.way_back(outcome, recruiter_id) if outcome else ("", "")
    return _page("notice", config, message=getattr(config.text, wording), code=code, return_url=url)


def due_page(
    progress: SittingProgress,
    token: str,
    ratings: Mapping[str, Value] | None = None,
    notice: str = "",
    shown: str | None = None,
    status: int = 200,
) -> HttpResponse:
    """`notice` names a wording to show above the page."""
    config, step = progress.config, progress.step
    if progress.state != SittingState.RATING:
        return _ending(progress, token)
    context = _sitting_context(progress, token, step, ratings or {}, notice)
    if answers.is_waiting(progress):
        hours = ceil((progress.due_at - timezone.now()).total_seconds() / 3600)
        return _page("wait", config, **context, hours=hours, link=public_link("annotate:sitting", token))
    if step.stage == Stage.INSTRUCTIONS:
        return _page("instructions", config, **context)
    if step.stage == Stage.CHECK:
        return _page("check", config, status, **context, instructed=steps.instructed_answers(config, step))
    if step.stage == Stage.PAIR:
        pace = (progress.seconds + ASSUMED_PAIRS * ASSUMED_SECONDS) / (progress.answered + ASSUMED_PAIRS)
        context["minutes"] = ceil(pace * (progress.size - step.number + 1) / 60)
        context["correctable"] = answers.previous_step(progress)
        return _page(
            "pair", config, status, **context, pair=showing(progress, step.number), shown=shown or time.time()
        )
    practice = steps.practice_in(config, step.round)
    example = practice[step.number - 1]
    texts = (example.prompt, example.response_a, example.response_b)
    pair = Showing(*(Text(render_markdown(text), text) for text in texts))
    return _page("practice", config, **context, pair=pair, total=len(practice), feedback=example.feedback)


def correction_page(
    progress: SittingProgress,
    token: str,
    step: Step,
    ratings: Mapping[str, Value],
    notice: str = "",
    status: int = 200,
) -> HttpResponse:
    context = _sitting_context(progress, token, step, ratings, notice)
    return _page("correction", progress.config, status, **context, pair=showing(progress, step.number))


def _ending(progress: SittingProgress, token: str) -> HttpResponse:
    sitting = progress.sitting()
    recruiter_id = (
        Participant.objects.filter(sitting=sitting).values_list("recruiter_id", flat=True).first() or ""
    )
    if progress.state != SittingState.FINISHED:
        return notice_page(progress.config, "withdrawn", "no_consent", recruiter_id)
    code, url = progress.config.recruiting.way_back("complete", recruiter_id, sitting.completion_code)
    context = _sitting_context(progress, token, progress.step, {}, "")
    return _page("finished", progress.config, **context, sitting=sitting, code=code, return_url=url)


def _sitting_context(
    progress: SittingProgress, token: str, step: Step, ratings: Mapping[str, Value], notice: str
) -> dict[str, Any]:
    return {
        "progress": progress,
        "step": step,
        "address": _address(token),
        "scales": steps.scales_at(progress.config, step),
        "ratings": ratings,
        "notice": notice and getattr(progress.config.text, notice),
    }


def _page(name: str, config: StudyConfig, status: int = 200, **context: Any) -> HttpResponse:
    template = _template(f"annotate/{name}.html")
    return HttpResponse(template.render({"config": config, "text": config.text, **context}), status=status)
