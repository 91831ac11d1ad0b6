"""Signing in, by password or by a one-time link, and a researcher's own account."""

from datetime import timedelta

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.models import User
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from analysis.errors import InputError
from annotation_site.console.pages import Request, confirm, page, typed
from annotation_site.studies.errors import Forbidden, NotFound
from annotation_site.studies.services.accounts import access, users
from annotation_site.studies.tokens import new_token

# Signed for one account, it marks a browser that has signed in to it before.
KNOWN_BROWSER = "pairjury_browser"


def show_sign_in(request: Request) -> HttpResponse:
    return page(request, "sign_in")


def sign_in(request: Request) -> HttpResponse:
    name = access.account_name(typed(request, "name"))
    browser = request.get_signed_cookie(KNOWN_BROWSER, default="", salt=name) or ""
    return _signed_in(request, users.check_password(name, request.POST.get("password", ""), browser))


def show_link(request: Request, secret: str) -> HttpResponse:
    try:
        return page(request, "enter", link=users.find_link(secret))
    except NotFound:
        response = page(request, "link_spent")
        response.status_code = 404
        return response


def enter(request: Request, secret: str) -> HttpResponse:
    return _signed_in(request, users.use_link(secret, typed(request, "name"), _new_password(request)))


def join(request: Request, secret: str) -> HttpResponse:
    if not request.user.is_authenticated:
        raise Forbidden("Sign in first.")
    users.join_study(secret, request.user)
    return redirect("console:studies")


def show(request: Request) -> HttpResponse:
    return page(request, "account", token=users.api_token(request.user) if "token" in request.GET else "")


def token(request: Request) -> HttpResponse:
    if typed(request, "new"):
        loss = "Every script that uses your present token stops working."
        confirm(request, "Replace the token", loss, about=users.api_token(request.user))
        users.replace_api_token(request.user)
        messages.success(request, "Your token is replaced.")
    return redirect(reverse("console:account", query={"token": 1}))


def change_password(request: Request) -> str:
    users.change_password(request.user, request.POST.get("current", ""), _new_password(request))
    auth.update_session_auth_hash(request, request.user)
    return "Your password is changed, and your other browsers are signed out."


def sign_out(request: Request) -> HttpResponse:
    auth.logout(request)
    return redirect("console:sign_in")


def _new_password(request: Request) -> str:
    if (password := request.POST.get("password", "")) != request.POST.get("again", ""):
        raise InputError("The two passwords differ. Type the same one twice.")
    return password


def _signed_in(request: Request, user: User) -> HttpResponse:
    auth.login(request, user)
    wanted = request.GET.get("next", "")
    on_this_site = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    response = HttpResponseRedirect(wanted if on_this_site else reverse("console:studies"))
    response.set_signed_cookie(
        KNOWN_BROWSER,
        new_token(),
        salt=user.get_username(),
        max_age=timedelta(days=365),
        path=reverse("console:sign_in"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response
