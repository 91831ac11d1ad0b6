"""A study's files: how each was read, the reader's questions, and each file's options."""

import re
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError, Remedy, plural
from annotation_site.console.pages import Request, page, typed
from annotation_site.console.setup.file_options import option_changes, option_fields, worded
from annotation_site.studies import jobs
from annotation_site.studies.models import Job, SourceFile, Study
from annotation_site.studies.services.setup import drafts, readings
from annotation_site.web.study_files import accept_study_files


def show(request: Request, study: Study) -> HttpResponse:
    files = list(study.files.all())
    # Reading the files takes as long as they are large, so a drawn study does it only when asked.
    wanted = files and ("reading" in request.GET or not study.seats.exists())
    inspection = readings.inspect_files(study) if wanted else None
    return page(request, "data", study=study, files=files, inspection=inspection, worded=worded)


def add(request: Request, study: Study) -> str:
    if not (files := accept_study_files(dict(request.FILES.lists()), request.user, imported=study.imported)):
        raise InputError("Choose at least one file to add.")
    drafts.add_files(study, files)
    return f"Added {plural(len(files), 'file')}."


def remove(request: Request, study: Study) -> str:
    file_id = typed(request, "file")
    drafts.remove_file(study, int(file_id) if re.fullmatch(r"[0-9]{1,18}", file_id) else 0)
    return "The file is removed."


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


def save_file(request: Request, study: Study, upload: int) -> HttpResponse:
    file = readings.find_file(study, upload)
    changes = option_changes(study, file, request.POST)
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
