"""A study's files: how each was read, the reader's questions, and each file's options."""

import re
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError, Remedy, plural
from annotation_site.console import pages
from annotation_site.console.losses import asks_before_discarding, lost_with_pairs, report_discarded
from annotation_site.console.pages import Request, page, typed, typed_id
from annotation_site.console.setup.file_options import option_changes, option_fields, worded
from annotation_site.studies import jobs
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Job, SourceFile, Study
from annotation_site.studies.services.setup import drafts, readings
from annotation_site.web.study_files import accept_study_files


def show(request: Request, study: Study) -> HttpResponse:
    files = list(study.files.all())
    # Reading the files takes as long as they are large, so a drawn study does it only when asked.
    wanted = files and ("reading" in request.GET or not study.seats.exists())
    inspection = readings.inspect_files(study) if wanted else None
    return page(
        request,
        "data",
        study=study,
        files=files,
        inspection=inspection,
        worded=worded,
        losses=lost_with_pairs(study),
    )


def add(request: Request, study: Study) -> str:
    if not (files := accept_study_files(dict(request.FILES.lists()), request.user, imported=study.imported)):
        raise InputError("Choose at least one file to add.")
    # A page cannot send files again, so this form has its confirmation in it.
    losses, was_open = lost_with_pairs(study), study.state == Study.State.OPEN
    if losses and not typed(request, "discard"):
        raise Refused(" ".join([*losses, "To go on, choose the files again and tick the box."]))
    drafts.add_files(study, files)
    if losses:
        report_discarded(request, was_open)
    return f"Added {plural(len(files), 'file')}."


@transaction.atomic
def remove(request: Request, study: Study) -> str:
    study.lock()
    file = readings.find_file(study, typed_id(request, "file"))
    losses, was_open = lost_with_pairs(study), study.state == Study.State.OPEN
    drafts.remove_file(study, file.pk)
    pages.confirm(request, "Remove the file", f"{file.name} and its options are deleted.", *losses)
    if losses:
        report_discarded(request, was_open)
    return f"{file.name} is removed."


@asks_before_discarding
def settle(request: Request, study: Study) -> str:
    # A header may end in a space, so these are not stripped.
    option, start, value, file = (request.POST.get(key, "") for key in ("option", "start", "value", "name"))
    readings.settle(study, Remedy(option, start + value, file))
    return "Your answer is saved."


def confirm(request: Request, study: Study) -> HttpResponse:
    """The page offers this only once the files can be read, and the job reads them again."""
    if study.imported:
        jobs.start_job(study, Job.Kind.REPORT)
    return redirect("console:results" if study.imported else "console:design", study.name)


def show_file(request: Request, study: Study, upload: int) -> HttpResponse:
    return page(request, "file", study=study, **_about(study, upload))


def save_file(request: Request, study: Study, upload: int) -> HttpResponse | str:
    file = readings.find_file(study, upload)
    return _store_options(request, study, file=file, changes=option_changes(study, file, request.POST))


@asks_before_discarding
def _store_options(request: Request, study: Study, file: SourceFile, changes: dict[str, Any]) -> HttpResponse:
    others = [int(each) for each in request.POST.getlist("also") if re.fullmatch(r"[0-9]{1,18}", each)]
    readings.change_options(study, [file.pk], changes)
    if "columns" in changes:
        readings.change_options(study, others, {"columns": changes["columns"]})
    messages.success(request, f"The options of {file.name} are saved.")
    return redirect("console:data", study.name)


def _about(study: Study, file_id: int) -> dict[str, Any]:
    file = readings.find_file(study, file_id)
    previews: dict[SourceFile, readings.FilePreview] = dict(
        zip(study.files.all(), readings.inspect_files(study).previews, strict=False)
    )
    preview = previews.pop(file, readings.FilePreview())
    alike = [
        other for other in previews if (other.role, previews[other].headers) == (file.role, preview.headers)
    ]
    return {"file": file, "preview": preview, "alike": alike, "groups": option_fields(study, file, preview)}
