"""A request's files for a study, for pages and API alike. A file's field says what it holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from analysis.errors import InputError
from analysis.tables.options import FileOptions, RatingOptions, TextOptions
from analysis.tables.reader import Upload
from annotation_site.studies.services.setup.files import parse_options
from annotation_site.web.uploads import accept_uploads

# The first field of each is the main one. Only its files take the `columns` that are given for all.
STUDY_FIELDS = {"files": TextOptions(), "prompts": TextOptions(holds_prompts=True)}
IMPORT_FIELDS = {"ratings": RatingOptions(), "scores": FileOptions(), "texts": TextOptions()}


def accept_study_files(
    sent: Mapping[str, Any], user: User, imported: bool = False, options: Mapping[str, Any] | None = None
) -> list[Upload]:
    """Each file with its own options. `options` are for all of them, as the readers take them."""
    fields: Mapping[str, FileOptions] = IMPORT_FIELDS if imported else STUDY_FIELDS
    if wrong := sent.keys() & (STUDY_FIELDS if imported else IMPORT_FIELDS).keys():
        raise InputError(f"This study takes no file as {min(wrong)}. Send {' or '.join(fields)}.")
    given: list[tuple[str, UploadedFile]] = []
    for name in fields:
        files = sent.get(name, [])
        files = files if isinstance(files, Sequence) else [files]
        if imported and len(files) > 1:
            raise InputError(f"Give one file as {name}.")
        given += [(name, file) for file in files]
    main = next(iter(fields))
    shared = parse_options(type(fields[main]), options or {})
    shared.check_file_names([file.name or "" for _, file in given])
    uploads = []
    for (name, _), file in zip(given, accept_uploads([file for _, file in given], user), strict=True):
        own = shared if name == main else shared.model_copy(update={"columns": {}})
        uploads.append(replace(file, options=fields[name].overridden(own.for_file(file.name))))
    return uploads
