"""A study's files, and which of their columns is which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.http import HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError, UnclearFile, plural
from analysis.tables.columns.spellings import TEXT_SPELLINGS
from analysis.tables.columns.texts import COLUMNS, Holds, detect_columns
from analysis.tables.importers.registry import import_responses
from analysis.tables.options import TextOptions
from analysis.tables.reader import Upload, options_for
from analysis.tables.texts import read_text_table
from annotation_site.console.pages import Request, page, typed
from annotation_site.studies.models import Study
from annotation_site.studies.services.setup import drafts
from annotation_site.studies.services.setup.files import read_apart, source_files
from annotation_site.web.uploads import accept_uploads

PREVIEW_ROWS, PREVIEW_COLUMNS = 3, 12


@dataclass
class Preview:
    name: str
    rows: int = 0
    headers: list[str] = field(default_factory=list)
    sample: list[dict[str, str]] = field(default_factory=list)
    kind: Holds = Holds.RESPONSES
    found: dict[str, str] = field(default_factory=dict)  # The file's header for each of our columns.
    problem: str = ""

    @property
    def shown(self) -> dict[str, str]:
        """The headers to show, those in use first, each with our name for it."""
        used = {header: name for name, header in self.found.items()}
        unused = {header: "" for header in self.headers if header not in used}
        return dict(list((used | unused).items())[:PREVIEW_COLUMNS])


def show(request: Request, study: Study) -> HttpResponse:
    # Reading the files takes as long as they are large, so a drawn study does it only when asked.
    choosing = not study.frozen_at and ("columns" in request.GET or not study.seats.exists())
    previews = read_apart(_previews, source_files(study), study.columns) if choosing else []
    ours = COLUMNS[previews[0].kind if previews else Holds.RESPONSES]
    return page(
        request,
        "data",
        study=study,
        files=study.files.values("id", "name", "size"),
        previews=previews,
        headers=list(dict.fromkeys(header for preview in previews for header in preview.headers)),
        usual_columns=ours,
        other_columns=[name for name in TEXT_SPELLINGS if name not in ours],
    )


def add(request: Request, study: Study) -> str:
    if not (files := accept_uploads(request.FILES.getlist("files"), request.user)):
        raise InputError("Choose at least one file to add.")
    drafts.add_files(study, files)
    return f"Added {plural(len(files), 'file')}."


def remove(request: Request, study: Study) -> str:
    file_id = typed(request, "file")
    drafts.remove_file(study, int(file_id) if re.fullmatch(r"[0-9]{1,18}", file_id) else 0)
    return "The file is removed."


def confirm(request: Request, study: Study) -> HttpResponse:
    try:
        drafts.set_columns(
            study, {name: request.POST[name] for name in TEXT_SPELLINGS if typed(request, name)}
        )
    except UnclearFile as error:
        raise InputError(_for_this_page(error)) from None
    return redirect("console:design", study.name)


def _previews(files: Sequence[Upload], columns: dict[str, str]) -> list[Preview]:
    return [_preview(file, columns) for file in files]


def _preview(file: Upload, columns: dict[str, str]) -> Preview:
    preview = Preview(file.name)
    try:
        options = options_for(file, TextOptions.of(columns=columns))
        imported = import_responses(read_text_table(file, options), options)
        table = imported.table
        preview.rows, preview.headers = len(table.frame), list(table.frame.columns)
        preview.sample = table.frame.head(PREVIEW_ROWS).map(str).to_dict("records")
        found = detect_columns(imported, options)
        preview.kind, preview.found = found.holds, found.headers
    except InputError as error:
        preview.problem = _for_this_page(error)
    return preview


def _for_this_page(error: InputError) -> str:
    return f"{error.problem} Choose the column below." if isinstance(error, UnclearFile) else str(error)
