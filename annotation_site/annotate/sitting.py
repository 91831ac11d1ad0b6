"""The one address of a sitting. GET shows the page that is due; POST completes it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.gzip import gzip_page

from analysis.config.recruiting import Ending
from annotation_site.annotate.pages import due_page, notice_page, refusal_page
from annotation_site.annotate.requests import annotator_view, posted_ratings, posted_step, seconds_on_screen
from annotation_site.studies.services.fieldwork import answers, payments, remarks
from annotation_site.studies.services.fieldwork.progress import SittingProgress, find_progress
from annotation_site.studies.services.fieldwork.seats import TurnedAway
from annotation_site.studies.services.fieldwork.steps import Stage


@annotator_view("GET", "POST")
def sitting(request: HttpRequest, token: str) -> HttpResponse:
    progress = find_progress(token)
    if progress.preview and "declined" in request.GET:
        return notice_page(progress.config, "declined", Ending.NO_CONSENT)
    if request.method != "POST":
        return _whole_page(request, progress, token)

    step, ratings = posted_step(request), posted_ratings(request, progress)
    if reason := request.POST.get("unsent-report"):  # The script adds a report that failed to arrive.
        remarks.report_pair(progress, step.number, reason)
    try:
        progress = answers.advance(progress, step, ratings, seconds_on_screen(request, progress))
    except answers.Incomplete:
        return due_page(
            progress, token, ratings, notice="unanswered", shown=request.POST.get("shown"), status=422
        )
    except TurnedAway as refusal:
        return refusal_page(progress.config, refusal.reason, payments.recruiter_id(progress.sitting()))
    except answers.Stale:
        progress = find_progress(token)
        # A resent form needs no remark. Other answers from an old tab do, since they were not kept.
        if step.stage == Stage.PAIR and answers.stored_ratings(progress, step) not in (ratings, {}):
            return due_page(progress, token, notice="already_answered")
    if progress.step.stage == Stage.FEEDBACK:
        return due_page(progress, token, ratings)
    return onward(request, progress, token)


def onward(request: HttpRequest, progress: SittingProgress, token: str, notice: str = "") -> HttpResponse:
    """The next page at once for htmx; otherwise by a redirect, so that reloading sends nothing again."""
    if request.htmx:  # type: ignore[attr-defined]
        return due_page(progress, token, notice=notice)
    return redirect(reverse("annotate:sitting", args=[token], query={notice: 1} if notice else {}))


@gzip_page  # Replies to answers are smaller, and sent as they are to spare the server.
def _whole_page(request: HttpRequest, progress: SittingProgress, token: str) -> HttpResponse:
    notice = "corrected" if "corrected" in request.GET else ""
    return due_page(progress, token, notice=notice, no_cookies="no-cookies" in request.GET)
