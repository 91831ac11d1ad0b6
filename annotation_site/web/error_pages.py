"""The site's error pages. They use neither the database nor the session, which may be what failed."""

from http import HTTPStatus

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from annotation_site.web.annotator_errors import annotator_error
from annotation_site.web.uploads import TooLarge


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _from_annotator(request):
        return annotator_error(request, 400)
    if isinstance(exception, TooLarge):
        return _page(413, "That upload is too large", str(exception))
    return _page(
        400, "That request could not be read", "It is malformed or too large. Go back and try again."
    )


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(403, "That is not allowed", "Your account may not do this.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "Nothing was changed. Go back, reload the page and send it again. Cookies must be allowed."
    return _page(403, "That form was not accepted", advice, mention_address=True)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = "Check the address. A study is shown only to its owner and collaborators."
    # If a route matched, the site's address is not the problem, so do not mention it.
    return _page(404, "There is no such page", advice, mention_address=not request.resolver_match)


def server_error(request: HttpRequest) -> HttpResponse:
    if _from_annotator(request):
        return annotator_error(request, 500)
    return _page(
        500, "Something went wrong", "The fault is ours, and the server's log has the details. Try again."
    )


def _from_annotator(request: HttpRequest) -> bool:
    return bool(request.resolver_match and request.resolver_match.app_name == "annotate")


def _page(status: int, title: str, advice: str, mention_address: bool = False) -> HttpResponse:
    address = settings.PUBLIC_URL.geturl() if mention_address else ""
    context = {"status": HTTPStatus(status), "title": title, "advice": advice, "address": address}
    return HttpResponse(render_to_string("error.html", context), status=status)
