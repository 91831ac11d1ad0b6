"""A study as a whole: who shares it, its settings file, copies of it, and its end."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from analysis.config.files import config_toml, parse_config, read_settings
from analysis.errors import InputError, plural
from analysis.tables.formats.decoding import decode
from analysis.tables.reader import Upload
from annotation_site.console.losses import asks_before_discarding
from annotation_site.console.pages import Request, Unconfirmed, confirm, page, typed, typed_id
from annotation_site.studies.models import Study
from annotation_site.studies.services.accounts import access, users
from annotation_site.studies.services.setup import drafts, lifecycle
from annotation_site.web.downloads import download
from annotation_site.web.links import sign_in_link
from annotation_site.web.uploads import accept_uploads

NEW_LINK = "new_collaborator_link"
LONGEST_QUOTE = 200


def show(request: Request, study: Study) -> HttpResponse:
    return page(
        request,
        "manage",
        study=study,
        collaborators=study.collaborators.order_by("username"),
        links=users.collaborator_links(study),
        link=request.session.pop(f"{NEW_LINK}-{study.pk}", ""),
        losses=lifecycle.lost_with_study(study),
    )


def share(request: Request, study: Study) -> str:
    access.add_collaborator(study, name := typed(request, "collaborator"), request.user)
    return f"{name} can now see and run this study."


def share_by_link(request: Request, study: Study) -> str:
    secret = users.collaborator_secret(study, request.user, typed(request, "label"))
    request.session[f"{NEW_LINK}-{study.pk}"] = sign_in_link(secret)  # So that reloading makes no other.
    return "The link is made."


def revoke_link(request: Request, study: Study) -> str:
    users.revoke_collaborator_link(study, typed_id(request, "link"), request.user)
    return "The link is revoked."


def unshare(request: Request, study: Study) -> str:
    access.require_owner(study, request.user)
    losses = [f"{(name := typed(request, 'account'))} loses access to this study."]
    if links := users.collaborator_links(study).count():
        losses.append(f"This also revokes {plural(links, 'unused link')}, since {name} may hold one.")
    confirm(request, "Remove the collaborator", *losses)
    access.remove_collaborator(study, name, request.user)
    return f"{name} no longer has this study."


def settings_file(request: Request, study: Study) -> HttpResponse:
    return download("study.toml", config_toml(study.requested, study.config))


def load_settings(request: Request, study: Study) -> HttpResponse | str:
    """A page cannot send a file again, so the confirmations carry its text."""
    if "toml" in request.POST:
        return _apply_settings(request, study, file=Upload("study.toml", request.POST["toml"].encode()))
    if len(files := accept_uploads(request.FILES.getlist("settings"), request.user)) != 1:
        raise InputError("Choose one study.toml.")
    try:
        return _apply_settings(request, study, file=files[0])
    except Unconfirmed as question:
        question.fields["toml"] = decode(files[0].name, files[0].content)
        raise


@asks_before_discarding
def _apply_settings(request: Request, study: Study, file: Upload) -> str:
    before, given = study.requested, read_settings(file)
    wanted = given if typed(request, "reset") else drafts.merged(before, given)
    drafts.change_settings(study, parse_config(wanted, file.name).model_dump(mode="json", exclude_unset=True))
    confirm(request, "Replace these settings", *_overwritten(before, study.requested))
    return "The file's settings are saved." + ("" if study.seats.exists() else " Draw the pairs next.")


def _overwritten(before: Mapping[str, Any], after: Mapping[str, Any], table: str = "") -> Iterator[str]:
    for key, value in before.items():
        if isinstance(value, dict) and isinstance(after.get(key, {}), dict):
            yield from _overwritten(value, after.get(key, {}), f"{table}{key}.")
        elif after.get(key) != value:
            fate = "is replaced" if key in after else "returns to its default"
            quoted = Truncator(json.dumps(value, ensure_ascii=False)).chars(LONGEST_QUOTE)
            yield f"{table}{key} {fate}. It is {quoted}"


def clone(request: Request, study: Study) -> HttpResponse:
    copy = lifecycle.clone_apart(study, typed(request, "name"), request.user)
    made = f"This is {copy.name}, a draft with the same pairs and no annotators."
    messages.success(request, f"{made} {lifecycle.clone_note(study)}".strip())
    return redirect("console:study", copy.name)


def delete(request: Request, study: Study) -> HttpResponse:
    access.require_owner(study, request.user)
    if not study.frozen_at:  # Otherwise its name must be typed.
        confirm(request, "Delete the study", lifecycle.lost_with_study(study))
    notes = lifecycle.delete_study(study, request.user, typed(request, "confirmation"))
    messages.success(request, " ".join([f"{study.name} is deleted.", *notes]))
    return redirect("console:studies")
