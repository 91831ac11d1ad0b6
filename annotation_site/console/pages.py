"""What all researchers' pages share: the sign-in check, the access check, and the meaning of errors.

A page is a function that shows it, and a function for each of its forms. A form posts to its own page
and names its action in the field `do`. If the action is refused, the page is shown again with the
reason, and with the fields as they were filled in. An action that loses something calls `confirm` first.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ObjectDoesNotExist
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed, HttpResponseRedirect
from django.template.response import TemplateResponse
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from analysis.errors import InputError, UnclearFile
from analysis.limits import MAX_UPLOAD_BYTES
from annotation_site.studies.errors import Forbidden, NotFound, Refused, Throttled
from annotation_site.studies.services.accounts.access import find_study
from annotation_site.studies.services.fieldwork.status import refuse_imported

PAGE_SIZE = 25
# A study of ratings from elsewhere has no design or annotators, and so none of their pages.
PAGES_OF_IMPORTED = {"study", "data", "file", "job", "results", "report", "report_folder", "manage"}
STATUS: dict[type[InputError], int] = {Forbidden: 403, NotFound: 404, Refused: 409, Throttled: 429}

Show = Callable[..., HttpResponse]
# Returns a response, or else the message to show on the same page.
Action = Callable[..., HttpResponse | str]


class Request(HttpRequest):
    """A request from someone who has signed in."""

    user: User
    htmx: HtmxDetails


@dataclass
class Unconfirmed(Exception):
    """Leads to a page that lists the losses, and sends the same form again with these further fields."""

    deed: str
    losses: tuple[str, ...]
    fields: dict[str, str]


class OpenPage:
    """A page that needs no sign-in."""

    def __init__(self, show: Show, **actions: Action) -> None:
        self.show, self.actions = show, actions

    def __call__(self, request: Request, **route: Any) -> HttpResponse:
        methods = ["GET", "HEAD", "POST"] if self.actions else ["GET", "HEAD"]
        if request.method not in methods:
            return HttpResponseNotAllowed(methods)
        try:
            if any("\0" in text for fields in (request.GET, request.POST) for text in fields.dict().values()):
                raise InputError("A field holds a NUL character, which cannot be stored. Remove it.")
            arguments = self.arguments(request, route)
            if request.method == "POST":
                return self._act(request, arguments)
            return self.show(request, **arguments)
        except (NotFound, ObjectDoesNotExist):  # The second: deleted while this request ran.
            raise Http404 from None
        except InputError as error:
            return _refusal(page(request, "refused"), error)

    def arguments(self, request: Request, route: dict[str, Any]) -> dict[str, Any]:
        return route

    def _act(self, request: Request, arguments: dict[str, Any]) -> HttpResponse:
        if not (action := self.actions.get(request.POST.get("do", ""))):
            raise InputError("This page has no such action.")
        try:
            outcome = action(request, **arguments)
        except Unconfirmed as question:
            list(messages.get_messages(request))  # They tell of a change that was rolled back.
            return page(request, "confirm", question=question, **arguments)
        except InputError as error:
            return _refusal(self.show(request, **arguments), error)
        if isinstance(outcome, str):
            messages.success(request, outcome)
            return HttpResponseRedirect(request.get_full_path())
        return outcome


class PrivatePage(OpenPage):
    """A page for researchers. Where the address names a study, its functions are given the `Study`."""

    def __call__(self, request: Request, **route: Any) -> HttpResponse:
        if not request.user.is_authenticated:
            return HttpResponseClientRefresh() if request.htmx else redirect_to_login(request.get_full_path())
        return super().__call__(request, **route)

    def arguments(self, request: Request, route: dict[str, Any]) -> dict[str, Any]:
        if "study" not in route:
            return route
        study = find_study(route["study"], request.user)
        if request.resolver_match and request.resolver_match.url_name not in PAGES_OF_IMPORTED:
            refuse_imported(study)
        return route | {"study": study}


def page(request: Request, name: str, **context: Any) -> TemplateResponse:
    # A page that refreshes itself must not use up a message that nobody would see.
    notices = [] if request.htmx else messages.get_messages(request)
    context |= {"notices": notices, "upload_limit": MAX_UPLOAD_BYTES}
    return TemplateResponse(request, f"console/{name}.html", context)


def confirm(request: Request, deed: str, *losses: str, about: str = "", **fields: str) -> None:
    """Go on only once the sender has agreed to these very losses. `about` tells like-worded ones apart."""
    agreement = sha256(repr((losses, about)).encode()).hexdigest()[:16]
    if losses and agreement not in request.POST.getlist("confirmed"):
        raise Unconfirmed(deed, losses, fields | {"confirmed": agreement})


def paged(request: Request, rows: Any) -> Page:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def typed(request: Request, field: str) -> str:
    return request.POST.get(field, "").replace("\r\n", "\n").strip()


def typed_id(request: Request, field: str) -> int:
    """0, which no row has, for anything but a whole number."""
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text := typed(request, field)) else 0


def _refusal(response: HttpResponse, error: InputError) -> HttpResponse:
    if isinstance(response, TemplateResponse):
        # Only the Data page can take an answer, and a command's options would mean nothing here.
        problem = (
            f"{error.problem} Change the file to settle it." if isinstance(error, UnclearFile) else error
        )
        response.context_data = {**(response.context_data or {}), "problem": str(problem)}
        response.status_code = STATUS.get(type(error), 422)
    if isinstance(error, Throttled):
        response.headers["Retry-After"] = error.wait
    return response
