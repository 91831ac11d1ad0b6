"""What all annotators' views share: their wrapper, and reading a form."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from analysis.config.questions import Value
from annotation_site.studies.errors import NotFound
from annotation_site.studies.services.fieldwork.progress import SittingProgress, find_progress
from annotation_site.studies.services.fieldwork.seats import arrive
from annotation_site.studies.services.fieldwork.steps import SURVEYS, Step
from annotation_site.web.annotator_errors import annotator_error

View = Callable[..., HttpResponse]


def annotator_view(*methods: str) -> Callable[[View], View]:
    """The secret in the address does a CSRF token's work, so these pages need no cookie and never expire."""

    def decorate(view: View) -> View:
        @csrf_exempt
        @require_http_methods([*methods, "HEAD"] if "GET" in methods else list(methods))
        @wraps(view)
        def respond(request: HttpRequest, **route: Any) -> HttpResponse:
            try:
                return view(request, **route)
            except (NotFound, ObjectDoesNotExist):  # The second: deleted while this request ran.
                return annotator_error(request, 404)
            except DatabaseError:
                logging.getLogger(__name__).exception("The database refused an annotator's request")
                return annotator_error(
                    request, 503, study_language(route.get("token") or route.get("secret", ""))
                )

        return respond

    return decorate


def study_language(link: str) -> str:
    """That of the study to which this sitting's token or study's secret leads, if it can be read."""
    with suppress(NotFound, DatabaseError):
        return find_progress(link).config.text.language
    with suppress(NotFound, DatabaseError):
        return arrive(link, "", {}).study.config.text.language
    return ""


def whole_number(text: str | None) -> int:
    """0, which is no round or position, for anything else."""
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 8 else 0


def posted_step(request: HttpRequest) -> Step:
    """`step` is `ROUND-STAGE-NUMBER`, except that a real pair's number is its `position`."""
    round_, stage, number, *_ = [*request.POST.get("step", "").split("-"), "", ""]
    return Step(whole_number(round_), stage, whole_number(request.POST.get("position", number)))


def posted_ratings(request: HttpRequest, progress: SittingProgress) -> dict[str, Value]:
    """A scale that was sent twice has no answer."""
    questions = progress.config.survey if posted_step(request).stage in SURVEYS else progress.config.scales
    sent = ((scale, request.POST.getlist(scale.name)) for scale in questions)
    parsed = {scale.name: scale.parse(texts[0]) for scale, texts in sent if len(texts) == 1}
    return {name: value for name, value in parsed.items() if value is not None}


def seconds_on_screen(request: HttpRequest, progress: SittingProgress) -> float:
    """Since the page was sent, so that a break before reopening the link is not reading time."""
    now, due = time.time(), progress.due_at.timestamp()
    try:
        shown = float(request.POST.get("shown", ""))
    except ValueError:
        shown = due
    return max(0.0, now - (shown if due < shown < now else due))
