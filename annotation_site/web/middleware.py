"""What every request passes through."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseNotFound
from django.middleware.gzip import GZipMiddleware
from whitenoise.middleware import WhiteNoiseMiddleware

Handler = Callable[[HttpRequest], HttpResponse]

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def static_files(get_response: Handler) -> Handler:
    """Serve static files straight from the packages, compressed, so that there is no collect step."""
    files: Any = GZipMiddleware(WhiteNoiseMiddleware(lambda request: HttpResponseNotFound()))
    prefix = str(settings.STATIC_URL)
    return lambda request: (files if request.path.startswith(prefix) else get_response)(request)


def private_pages(get_response: Handler) -> Handler:
    """No page is cached or indexed, and none runs or loads anything but our own files."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers["Cache-Control"] = "no-store"
        response.headers["X-Robots-Tag"] = "noindex"
        response.headers["X-Pairjury"] = "1"  # Lets the rating page tell our reply from a proxy's.
        return response

    return respond
