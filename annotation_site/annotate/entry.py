"""The study's link: consent, or the reason why there is no place."""

import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from analysis.config.recruiting import Ending
from annotation_site.annotate.pages import consent_page, notice_page
from annotation_site.annotate.requests import annotator_view
from annotation_site.studies.services.fieldwork import seats
from annotation_site.studies.tokens import TOKEN_LENGTH, new_token

COOKIE = "pairjury_place"
COOKIE_SECONDS = 180 * 24 * 3600


@annotator_view("GET", "POST")
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    arrival = _arrival(request, secret)
    try:
        if request.method == "POST":
            response: HttpResponse = redirect("annotate:sitting", seats.admit(arrival))
        elif sitting := seats.own_sitting(arrival):
            response = redirect("annotate:sitting", sitting.token)
        else:
            seats.check_admissible(arrival)
            response = consent_page(arrival, secret, request.GET.urlencode())
    except seats.TurnedAway as refusal:
        outcome: Ending | None = "full" if refusal.reason in ("full", "closed") else None
        return notice_page(arrival.study.config, refusal.reason, outcome, arrival.recruiter_id)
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
    return notice_page(arrival.study.config, "declined", "no_consent", arrival.recruiter_id)


def _arrival(request: HttpRequest, secret: str) -> seats.Arrival:
    # The form repeats the cookie, so a double click takes one seat even where cookies are refused.
    cookie = request.COOKIES.get(COOKIE) or request.POST.get("browser", "")
    known = re.fullmatch(rf"[A-Za-z0-9]{{{TOKEN_LENGTH}}}", cookie)
    return seats.arrive(secret, cookie if known else new_token(), request.GET.dict() | request.POST.dict())
