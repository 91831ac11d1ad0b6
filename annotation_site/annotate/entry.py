"""The study's link: consent, the way back to one's place, or the reason why there is none."""

import re

from django.conf import settings
from django.core.signing import Signer
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare

from analysis.config.recruiting import Ending
from analysis.kinds import SittingState
from annotation_site.annotate import pages
from annotation_site.annotate.requests import annotator_view, study_language
from annotation_site.studies.models import Sitting
from annotation_site.studies.services.fieldwork import answers, seats
from annotation_site.studies.services.fieldwork.progress import find_progress
from annotation_site.studies.services.fieldwork.steps import Stage
from annotation_site.studies.tokens import TOKEN_LENGTH, new_token
from annotation_site.web.annotator_errors import annotator_error

COOKIE = "pairjury_place"
COOKIE_SECONDS = 180 * 24 * 3600


@annotator_view("GET", "POST")
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    arrival = _arrival(request, secret)
    try:
        response = _returning(request, arrival) or _newcomer(request, arrival, secret)
    except seats.TurnedAway as refusal:
        return pages.refusal_page(arrival.study.config, refusal.reason, arrival.recruiter_id)
    response.set_cookie(
        COOKIE,
        arrival.cookie,
        max_age=COOKIE_SECONDS,
        path=request.path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


@annotator_view("POST")
def decline(request: HttpRequest, secret: str) -> HttpResponse:
    arrival = _arrival(request, secret)
    if seats.own_sitting(arrival) or seats.named_sitting(arrival):  # They have consented in another tab.
        return redirect(reverse("annotate:welcome", args=[secret], query=request.GET))
    return pages.notice_page(arrival.study.config, "declined", Ending.NO_CONSENT, arrival.recruiter_id)


@annotator_view("GET")
def add_slash(request: HttpRequest, **route: str) -> HttpResponse:
    """Mail programs and people drop a link's last slash."""
    name = "annotate:welcome" if "secret" in route else "annotate:sitting"
    return redirect(reverse(name, kwargs=route, query=request.GET))


@annotator_view("GET")
def garbled(request: HttpRequest, rest: str) -> HttpResponse:
    return annotator_error(request, 404, study_language(rest[:TOKEN_LENGTH].replace("\0", "")))


def _returning(request: HttpRequest, arrival: seats.Arrival) -> HttpResponse | None:
    if sitting := seats.own_sitting(arrival):
        return _to_sitting(request, arrival, sitting.token)
    if sitting := seats.named_sitting(arrival):
        return _by_id_alone(request, arrival, sitting)
    return None


def _by_id_alone(request: HttpRequest, arrival: seats.Arrival, sitting: Sitting) -> HttpResponse:
    """An id lets its bearer carry on, but shows no code that someone else may have earned."""
    progress = find_progress(sitting.guest_token)
    if progress.state == SittingState.FINISHED:
        return pages.notice_page(progress.config, "already_finished")
    if progress.step.stage == Stage.SCREENED_OUT:
        return pages.notice_page(progress.config, "screened_out")
    if answers.is_waiting(progress):
        return pages.wait_page_by_id(progress, request.get_full_path())
    if progress.state == SittingState.RATING and request.method != "POST":
        return pages.welcome_back_page(progress.config, request.get_full_path())
    return redirect("annotate:sitting", sitting.guest_token)


def _newcomer(request: HttpRequest, arrival: seats.Arrival, secret: str) -> HttpResponse:
    # Only the consent page has this value, so a request that did not come from its form takes no seat.
    proof = Signer(salt="consent").signature(secret)
    if constant_time_compare(request.POST.get("consent", ""), proof):
        return _to_sitting(request, arrival, seats.admit(arrival))
    seats.check_admissible(arrival)
    status = 422 if request.method == "POST" else 200
    return pages.consent_page(arrival, secret, request.GET.urlencode(), proof, status)


def _to_sitting(request: HttpRequest, arrival: seats.Arrival, token: str) -> HttpResponse:
    recognised = COOKIE in request.COOKIES or arrival.invitation or arrival.recruiter_id
    return redirect(reverse("annotate:sitting", args=[token], query={} if recognised else {"no-cookies": 1}))


def _arrival(request: HttpRequest, secret: str) -> seats.Arrival:
    # The form repeats the cookie, so a double click takes one seat even where cookies are refused.
    cookie = request.COOKIES.get(COOKIE) or request.POST.get("browser", "")
    known = re.fullmatch(rf"[A-Za-z0-9]{{{TOKEN_LENGTH}}}", cookie)
    return seats.arrive(secret, cookie if known else new_token(), request.GET.dict() | request.POST.dict())
