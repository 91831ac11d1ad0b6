"""Letting annotators in: the preview, the link, the recruiting service and personal invitations."""

import pandas as pd
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.config.recruiting import Recruiting
from analysis.errors import plural
from analysis.tables.formats.writer import csv_text
from annotation_site.console.pages import Request, confirm, page, paged, typed, typed_id
from annotation_site.console.setup.fields import Field, changes_to_save, names_in, setting_fields
from annotation_site.console.setup.translation import still_english
from annotation_site.studies.models import Study
from annotation_site.studies.services.fieldwork import payments, recruiting, seats
from annotation_site.studies.services.fieldwork.status import study_status
from annotation_site.studies.services.setup import drafts, lifecycle
from annotation_site.web.downloads import download
from annotation_site.web.links import invitation_link, study_link


def show(request: Request, study: Study) -> HttpResponse:
    return page(
        request,
        "launch",
        study=study,
        status=study_status(study),
        english=still_english(study),
        link=study_link(study),
        code_notes=payments.code_notes(study),
        only_this_computer=settings.ONLY_THIS_COMPUTER,
        fields={field.name.removeprefix("recruiting."): field for field in _fields(study)},
        invitations=paged(request, recruiting.valid_invitations(study).select_related("sitting")),
        invitation_link=invitation_link,
    )


def save(request: Request, study: Study) -> str:
    drafts.amend_settings(study, changes_to_save(request, _fields(study)))
    return "The recruiting settings are saved. Check the link, which depends on the service."


def preview(request: Request, study: Study) -> HttpResponse:
    return redirect("annotate:sitting", seats.start_preview(study))


def open_study(request: Request, study: Study) -> str:
    lifecycle.open_study(study)
    return "The study is open."


def close_study(request: Request, study: Study) -> str:
    lifecycle.close_study(study)
    return "The study is closed. Whoever has started may finish."


def invite(request: Request, study: Study) -> str:
    labels = [line.strip() for line in typed(request, "labels").splitlines() if line.strip()]
    return f"Made {plural(len(recruiting.invite(study, labels)), 'personal link')}."


def revoke(request: Request, study: Study) -> str:
    invitation = recruiting.valid_invitations(study).get(pk=typed_id(request, "invitation"))
    confirm(request, "Revoke the link", f"The personal link of {invitation.label} stops working for good.")
    return recruiting.revoke(invitation)


def replace_link(request: Request, study: Study) -> str:
    confirm(
        request,
        "Replace the link",
        "The present link admits nobody new, wherever you have posted it.",
        about=study.secret,
    )
    recruiting.replace_link(study)
    return "The link is replaced, and the old one admits nobody. Whoever has started may finish."


def invitations(request: Request, study: Study) -> HttpResponse:
    rows = [(each.label, invitation_link(each)) for each in recruiting.valid_invitations(study)]
    table = pd.DataFrame(rows, columns=["label", "link"])
    return download(f"{study.name}-invitations.csv", csv_text(table))


def _fields(study: Study) -> list[Field]:
    return setting_fields(study, names_in("recruiting", Recruiting))
