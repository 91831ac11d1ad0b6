"""A study as a whole: who shares it, its settings file, copies of it, and its end."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.config.files import config_toml, read_config
from analysis.errors import InputError
from annotation_site.console.pages import Request, page, typed
from annotation_site.studies.models import Study
from annotation_site.studies.services.accounts import access, users
from annotation_site.studies.services.setup import drafts, lifecycle
from annotation_site.web.downloads import download
from annotation_site.web.links import sign_in_link
from annotation_site.web.uploads import accept_uploads


def show(request: Request, study: Study, link: str = "") -> HttpResponse:
    collaborators = study.collaborators.order_by("username")
    has_ratings = lifecycle.has_ratings(study)
    return page(
        request, "manage", study=study, collaborators=collaborators, has_ratings=has_ratings, link=link
    )


def share(request: Request, study: Study) -> str:
    access.add_collaborator(study, name := typed(request, "collaborator"), request.user)
    return f"{name} can now see and run this study."


def share_by_link(request: Request, study: Study) -> HttpResponse:
    return show(request, study, sign_in_link(users.collaborator_secret(study, request.user)))


def unshare(request: Request, study: Study) -> str:
    access.remove_collaborator(study, name := typed(request, "account"), request.user)
    return f"{name} no longer has this study."


def settings_file(request: Request, study: Study) -> HttpResponse:
    return download("study.toml", config_toml(study.config))


def load_settings(request: Request, study: Study) -> str:
    if len(files := accept_uploads(request.FILES.getlist("settings"), request.user)) != 1:
        raise InputError("Choose one study.toml.")
    drafts.change_settings(study, read_config(files[0]).model_dump(mode="json", exclude_unset=True))
    return "The settings are replaced." + ("" if study.seats.exists() else " Draw the pairs next.")


def clone(request: Request, study: Study) -> HttpResponse:
    copy = lifecycle.clone_study(study, typed(request, "name"), request.user)
    made = f"This is {copy.name}, a draft with the same pairs and no annotators."
    messages.success(request, f"{made} {lifecycle.clone_note(study)}".strip())
    return redirect("console:study", copy.name)


def delete(request: Request, study: Study) -> HttpResponse:
    notes = lifecycle.delete_study(study, request.user, typed(request, "confirmation"))
    messages.success(request, " ".join([f"{study.name} is deleted.", *notes]))
    return redirect("console:studies")
