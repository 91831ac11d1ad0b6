"""Correcting the previous pair, reporting a pair, commenting and withdrawing."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import escape

from annotation_site.annotate.pages import correction_page, due_page
from annotation_site.annotate.requests import annotator_view, posted_ratings, posted_step, whole_number
from annotation_site.annotate.sitting import onward
from annotation_site.studies.services.fieldwork import answers, remarks
from annotation_site.studies.services.fieldwork.progress import find_progress


@annotator_view("GET", "POST")
def previous(request: HttpRequest, token: str) -> HttpResponse:
    progress = find_progress(token)
    step = answers.previous_step(progress)
    if request.method != "POST":
        if step is None:
            return redirect("annotate:sitting", token)
        return correction_page(progress, token, step, answers.stored_ratings(progress, step))

    step, ratings = posted_step(request), posted_ratings(request, progress)
    try:
        answers.correct(progress, step, ratings)
    except answers.Incomplete:
        return correction_page(progress, token, step, ratings, notice="unanswered", status=422)
    except answers.Stale:
        return due_page(find_progress(token), token, notice="already_answered")
    return onward(request, progress, token, notice="corrected")


@annotator_view("POST")
def report(request: HttpRequest, token: str) -> HttpResponse:
    progress = find_progress(token)
    position, reason = whole_number(request.POST.get("pair")), request.POST.get("reason", "")
    kept = remarks.report_pair(progress, position, reason)
    notice, status = ("reported", 200) if kept else ("report_question", 422)
    if request.htmx:  # type: ignore[attr-defined]
        return HttpResponse(escape(getattr(progress.config.text, notice)), status=status)
    return due_page(progress, token, notice=notice, status=status)


@annotator_view("POST")
def comment(request: HttpRequest, token: str) -> HttpResponse:
    remarks.leave_comment(find_progress(token), request.POST.get("comment", ""))
    return redirect("annotate:sitting", token)


@annotator_view("POST")
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    remarks.withdraw(find_progress(token))
    return redirect("annotate:sitting", token)
