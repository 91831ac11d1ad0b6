"""Each page that an annotator can see, from where they stand."""

import time
from collections.abc import Mapping
from functools import cache, lru_cache
from math import ceil
from typing import Any
from urllib.parse import urljoin

from django.conf import settings
from django.db.models import Max
from django.http import HttpResponse
from django.template.loader import get_template
from django.urls import reverse
from django.utils import timezone

from analysis.config.questions import Value
from analysis.config.recruiting import Ending, WayBack
from analysis.config.settings import StudyConfig
from analysis.config.wording import fill
from analysis.design.planning import Assumptions
from analysis.kinds import SittingState
from analysis.markdown import render_markdown
from annotation_site.studies.models import Study
from annotation_site.studies.services.fieldwork import answers, payments, steps
from annotation_site.studies.services.fieldwork.progress import Showing, SittingProgress, Text, showing
from annotation_site.studies.services.fieldwork.seats import Arrival, Refusal
from annotation_site.studies.services.fieldwork.steps import Stage, Step
from annotation_site.web.links import public_link

ASSUMED_SECONDS = Assumptions().seconds_per_pair
# The assumed pace weighs as much as this many of the person's own pairs.
ASSUMED_PAIRS = 2
# A shorter wait is given in minutes.
LONG_WAIT_MINUTES = 90

_template = cache(get_template)
_address = lru_cache(maxsize=4096)(lambda token: reverse("annotate:sitting", args=[token]))


def consent_page(arrival: Arrival, secret: str, query: str, proof: str, status: int) -> HttpResponse:
    form = {"secret": secret, "query": query, "browser": arrival.cookie, "proof": proof}
    return _page("consent", arrival.study.config, status, **form, **_terms(arrival.study))


def _terms(study: Study) -> dict[str, Any]:
    config = study.config
    longest, rounds = study.seats.aggregate(size=Max("size"))["size"], len(config.schedule)
    minutes = ceil(Assumptions(rounds=rounds).minutes(longest + len(config.qualification) / rounds))
    effort = config.text.effort if rounds == 1 else config.text.effort_in_rounds
    effort = fill(effort, pairs=longest, rounds=rounds, minutes=minutes)
    waits = [
        fill(config.text.later_round, number=number, total=rounds, hours=f"{round_.wait_hours:g}")
        for number, round_ in enumerate(config.schedule, 1)
        if round_.wait_hours and config.text.later_round
    ]
    return {"effort": effort, "waits": waits}


def welcome_back_page(config: StudyConfig, address: str) -> HttpResponse:
    return _page("welcome_back", config, address=address)


def wait_page_by_id(progress: SittingProgress, address: str) -> HttpResponse:
    """With no code, and no address but the one that was asked for."""
    link = urljoin(settings.PUBLIC_URL.geturl(), address)
    return _page("wait", progress.config, **_wait(progress), address=address, link=link, way_back=WayBack())


def refusal_page(config: StudyConfig, reason: Refusal, recruiter_id: str) -> HttpResponse:
    no_place = reason in (Refusal.FULL, Refusal.CLOSED, Refusal.PAUSED)
    page = notice_page(config, reason, Ending.FULL if no_place else None, recruiter_id)
    page.status_code = 404 if reason == Refusal.LINK_REVOKED else 200
    return page


def notice_page(
    config: StudyConfig,
    wording: str,
    ending: Ending | None = None,
    recruiter_id: str = "",
    pseudonym: str = "",
) -> HttpResponse:
    """A dead end, with what to do next."""
    way_back = config.recruiting.way_back(ending, recruiter_id) if ending else WayBack()
    message = getattr(config.text, wording)
    return _page("notice", config, message=message, way_back=way_back, pseudonym=pseudonym)


def due_page(
    progress: SittingProgress,
    token: str,
    ratings: Mapping[str, Value] | None = None,
    notice: str = "",
    shown: str | None = None,
    status: int = 200,
    no_cookies: bool = False,
) -> HttpResponse:
    """`notice` names a wording to show above the page."""
    config, step = progress.config, progress.step
    context = _sitting_context(progress, token, step, ratings or {}, notice)
    context["correctable"] = answers.previous_step(progress)
    context["link_to_keep"] = no_cookies and public_link("annotate:sitting", token)
    if progress.state != SittingState.RATING or step.stage == Stage.SCREENED_OUT:
        return _ending(progress, context)
    if step.stage == Stage.CONSENT:
        return _page("consent", config, **context, **_terms(progress.sitting().study))
    if step.stage == Stage.INSTRUCTIONS:
        context["way_back"] = WayBack()
        if step.round - 1 in config.paid_rounds:
            sitting = progress.sitting()
            context["way_back"] = payments.earned(sitting.study, sitting, step.round - 1)
        if answers.is_waiting(progress):
            return _page(
                "wait", config, **context, **_wait(progress), link=public_link("annotate:sitting", token)
            )
        return _page("instructions", config, **context)
    if step.stage == Stage.CHECK:
        return _page("check", config, status, **context, instructed=steps.instructed_answers(config, step))
    if step.stage == Stage.PAIR:
        pace = (progress.seconds + ASSUMED_PAIRS * ASSUMED_SECONDS) / (progress.answered + ASSUMED_PAIRS)
        context["minutes"] = ceil(pace * (progress.size - step.number + 1) / 60)
        return _page(
            "pair", config, status, **context, pair=showing(progress, step.number), shown=shown or time.time()
        )
    if step.stage in steps.SURVEYS:
        return _page("survey", config, status, **context)
    if step.stage == Stage.QUALIFIED:
        return _page("qualified", config, **context)
    if step.stage == Stage.TEST:
        item = config.qualification[step.number - 1]
        pair = _rendered(item.prompt, item.response_a, item.response_b, item.source, item.reference)
        return _page("test", config, status, **context, pair=pair)
    practice = steps.practice_in(config, step.round)
    example = practice[step.number - 1]
    pair = _rendered(example.prompt, example.response_a, example.response_b)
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


def _rendered(*texts: str) -> Showing:
    return Showing(*(Text(render_markdown(text), text) for text in texts))


def _ending(progress: SittingProgress, context: dict[str, Any]) -> HttpResponse:
    sitting, config = progress.sitting(), progress.config
    pseudonym = "" if progress.guest or progress.preview else sitting.pseudonym
    recruiter_id = payments.recruiter_id(sitting)
    if progress.step.stage == Stage.SCREENED_OUT:
        return notice_page(config, "screened_out", Ending.SCREENED_OUT, recruiter_id, pseudonym)
    if progress.state != SittingState.FINISHED:
        return notice_page(config, "withdrawn", Ending.NO_CONSENT, recruiter_id, pseudonym)
    way_back = payments.earned(sitting.study, sitting, len(config.schedule))
    return _page("finished", config, **context, sitting=sitting, way_back=way_back, pseudonym=pseudonym)


def _wait(progress: SittingProgress) -> dict[str, Any]:
    seconds, text = (progress.due_at - timezone.now()).total_seconds(), progress.config.text
    if (minutes := ceil(seconds / 60)) < LONG_WAIT_MINUTES:
        sentence = fill(text.wait_minutes, minutes=minutes, hours=f"{minutes / 60:.2g}")
    else:
        sentence = fill(text.wait, hours=round(minutes / 60))
    return {"sentence": sentence, "opens_at": progress.due_at, "seconds_left": ceil(seconds)}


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
