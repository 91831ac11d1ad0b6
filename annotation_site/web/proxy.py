"""Fitting each request to PAIRJURY_PUBLIC_URL, so that a proxy needs no other setting."""

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.urls import is_valid_path

from annotation_site.studies.models import Study
from annotation_site.web.middleware import Handler

HEALTH = ("/health", "/health/")
REMEDY = "If this is your server, set that to the address that people type, and start it again."


def public_address(get_response: Handler) -> Handler:
    public = settings.PUBLIC_URL
    # With no public address set, requests for localhost or a forwarded port are served as they come.
    local = public.scheme == "http" and settings.ONLY_THIS_COMPUTER and not public.path

    def respond(request: HttpRequest) -> HttpResponse:
        if public.path:
            _remove_prefix(request, public.path)
        if request.path_info in HEALTH:  # Load balancers ask by IP address, so any host will do.
            return _health()
        if problem := _mismatch(request):
            return _text(f"{problem}, but PAIRJURY_PUBLIC_URL is {public.geturl()}.\n{REMEDY}", 400)
        if not local:
            request.META["HTTP_HOST"] = public.netloc
            request.META["wsgi.url_scheme"] = _forwarded(request, "PROTO") or public.scheme
        return get_response(request)

    return respond


def _remove_prefix(request: HttpRequest, prefix: str) -> None:
    """Some proxies pass the sub-path on and some strip it. It may also begin one of our own routes."""
    path = request.path_info
    if f"{path}/".startswith(f"{prefix}/"):
        inner = path.removeprefix(prefix) or "/"
        if is_valid_path(inner) or not is_valid_path(path):
            request.path_info, request.path = inner, prefix + inner


def _mismatch(request: HttpRequest) -> str:
    try:
        request.get_host()
    except DisallowedHost:
        return f"This request is for the host {request.META.get('HTTP_HOST', '')!a:.200}"
    host = _forwarded(request, "HOST")
    if host and split_domain_port(host)[0] not in settings.ALLOWED_HOSTS:
        return f"The proxy received this request for the host {host!a:.200}"
    if _forwarded(request, "PROTO") == "https" != settings.PUBLIC_URL.scheme:
        return "The proxy received this request over https"
    return ""


def _forwarded(request: HttpRequest, name: str) -> str:
    """What the outermost proxy saw."""
    return request.META.get(f"HTTP_X_FORWARDED_{name}", "").partition(",")[0].strip().lower()


def _health() -> HttpResponse:
    try:
        Study.objects.exists()
    except DatabaseError:
        return _text("The database does not answer.", 503)
    return _text("ok", 200)


def _text(message: str, status: int) -> HttpResponse:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return HttpResponse(f"{message}\n", "text/plain; charset=utf-8", status, headers=headers)
