"""The one address of a sitting. GET shows the page that is due; POST completes it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation_site.annotate.pages import due_page
from annotation_site.annotate.requests import annotator_view, posted_ratings, posted_step, seconds_on_screen
from annotation_site.studies.services.fieldwork import answers
from annotation_site.studies.services.fieldwork.progress import Place, find_place


@annotator_view("GET", "POST")
def sitting(request: HttpRequest, token: str) -> HttpResponse:
    place = find_place(token)
    if request.method != "POST":
        return due_page(place, token)

    step, ratings = posted_step(request), posted_ratings(request, place)
    try:
        place = answers.advance(place, step, ratings, seconds_on_screen(request, place))
    except answers.Incomplete:
        return due_page(
            place, token, ratings, notice="unanswered", shown=request.POST.get("shown"), status=422
        )
    except answers.Stale:
        place = find_place(token)
        # A resent form needs no remark. Other answers from an old tab do, since they were not kept.
        if step.stage == "pair" and answers.stored_ratings(place, step) not in (ratings, {}):
            return due_page(place, token, notice="already_answered")
    if place.step.stage == "feedback":
        return due_page(place, token, ratings)
    return onward(request, place, token)


def onward(request: HttpRequest, place: Place, token: str) -> HttpResponse:
    """The next page at once for htmx; otherwise by a redirect, so that reloading sends nothing again."""
    if request.htmx:  # type: ignore[attr-defined]
        return due_page(place, token)
    return redirect("annotate:sitting", token)
