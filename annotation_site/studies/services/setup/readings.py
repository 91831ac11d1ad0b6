"""How a study's files are read, the reader's open question, and the researcher's answers."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

from django.db import transaction

from analysis.config.settings import StudyConfig
from analysis.errors import InputError, Remedy, UnclearFile
from analysis.tables.options import FileOptions, RatingOptions
from analysis.tables.reader import Upload
from analysis.tables.reading import Reading
from annotation_site.studies.errors import NotFound
from annotation_site.studies.models import SourceFile, Study
from annotation_site.studies.services.setup import drafts
from annotation_site.studies.services.setup.files import (
    Role,
    file_options,
    parse_options,
    read_apart,
    read_file_table,
    read_study_texts,
    role_of,
    source_files,
)

SAMPLE_ROWS, SAMPLE_CHARACTERS = 3, 200


@dataclass
class FilePreview:
    """The start of a file as it is, and what was made of it."""

    headers: list[str] = field(default_factory=list)
    sample: list[dict[str, str]] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)  # Only of a workbook that has several.
    reading: Reading | None = None  # None until all files can be read.


@dataclass
class Inspection:
    previews: list[FilePreview]  # In the order of `study.files`.
    notes: list[str] = field(default_factory=list)
    problem: str = ""
    remedies: list[Remedy] = field(default_factory=list)  # Any one of them settles the problem.

    @property
    def readings(self) -> list[Reading]:
        return [preview.reading for preview in self.previews if preview.reading]


def inspect_files(study: Study) -> Inspection:
    """Read every row, as the build or the report will."""
    return read_apart(_inspect, source_files(study), study.columns, study.imported, study.config)


def analysis_inputs(files: Sequence[Upload]) -> tuple[Upload, Upload | None, Upload | None, RatingOptions]:
    """An imported study's ratings, scores and texts, and the options that `analyze` takes for them all."""
    by_role = {role_of(file): file for file in files}
    ratings = by_role[Role.RATINGS]
    shared = RatingOptions().overridden(ratings.options).model_copy(update={"sheet": "", "encoding": ""})
    return ratings, by_role.get(Role.SCORES), by_role.get(Role.TEXTS), shared


def find_file(study: Study, file_id: int) -> SourceFile:
    if file := study.files.filter(pk=file_id).first():
        return file
    raise NotFound("The study has no such file.")


def change_options(study: Study, file_ids: Sequence[int], changes: Mapping[str, Any]) -> None:
    """Change some options of these files, and keep the rest. None returns an option to its default."""
    with transaction.atomic():
        study.lock()
        files = [find_file(study, file_id) for file_id in file_ids]
        _store(study, files, lambda options: drafts.merged(_stored(options), changes))


def settle(study: Study, remedy: Remedy) -> None:
    """Answer the reader's question. A remedy that names no file is for the ratings, or for all responses."""
    if remedy.option == "prompts":
        raise InputError("This remedy is a file. Upload it as the prompts.")
    with transaction.atomic():
        study.lock()
        if remedy.file:
            files = list(study.files.filter(name=remedy.file))
        else:
            main = study.files.filter(role=Role.RATINGS if study.imported else Role.TEXTS)
            files = [file for file in main if not file.options.get("holds_prompts")]
        if not files:
            raise NotFound("The study has no such file.")
        _store(study, files, lambda options: _remedied(options, remedy))


def _store(
    study: Study, files: Sequence[SourceFile], change: Callable[[FileOptions], Mapping[str, Any]]
) -> None:
    """Options that still leave a question are stored, since one answer can lead to the next question."""
    for file in files:
        before = file_options(file)
        if (options := _stored(parse_options(type(before), change(before)))) != file.options:
            if "per_file" in options:
                raise InputError("These are one file's options, so leave out per_file.")
            drafts.allow_change_of_files(study)
            SourceFile.objects.filter(pk=file.pk).update(options=options)


def _remedied(options: FileOptions, remedy: Remedy) -> dict[str, Any]:
    try:
        return options.with_remedy(remedy).model_dump()
    except (KeyError, TypeError):
        raise InputError(f"This file has no option {remedy.option!a:.100}.") from None


def _stored(options: FileOptions) -> dict[str, Any]:
    return options.model_dump(mode="json", exclude_defaults=True)


def _inspect(
    files: Sequence[Upload], columns: Mapping[str, str], imported: bool, config: StudyConfig
) -> Inspection:
    found = Inspection([_preview(file) for file in files])
    try:
        if imported:
            from analysis.report.loading import load_inputs  # It brings the statistics, which load slowly.

            ratings, scores, texts, options = analysis_inputs(files)
            inputs = load_inputs(ratings, scores, texts=texts, options=options)
            readings, found.notes = list(inputs.readings), inputs.notes
        else:
            read = read_study_texts(files, columns, config)
            readings, found.notes = list(read.readings), read.notes
    except UnclearFile as error:
        # Beside ratings, a question about the texts is about that file alone.
        alone = imported and any(file.name == error.file and role_of(file) == Role.TEXTS for file in files)
        found.problem = error.problem
        found.remedies = [each._replace(file=error.file) if alone else each for each in error.remedies]
    except InputError as error:
        found.problem = str(error)
    else:
        for file, preview in zip(files, found.previews, strict=True):
            preview.reading = next(each for each in readings if each.file == file.name)
            readings.remove(preview.reading)  # Two files may have one name.
    return found


def _preview(file: Upload) -> FilePreview:
    preview = FilePreview()
    with suppress(InputError):  # Reading all the files reports it.
        table = read_file_table(file)
        top = table.frame.head(SAMPLE_ROWS).map(lambda cell: str(cell)[:SAMPLE_CHARACTERS])
        preview.headers, preview.sample = table.headers, top.to_dict("records")
        if table.sheet:
            preview.sheets = _sheet_titles(file)
    return preview


def _sheet_titles(file: Upload) -> list[str]:
    from openpyxl import load_workbook

    return [sheet.title for sheet in load_workbook(BytesIO(file.content), read_only=True).worksheets]
