"""A study's files: those that its pairs are drawn from, or the ratings that it was imported with."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import PurePath
from typing import Any

from django.db.models import QuerySet

from analysis.config.settings import StudyConfig
from analysis.errors import InputError, UnclearFile
from analysis.kinds import StudyKind
from analysis.tables import ratings
from analysis.tables.options import FileOptions, RatingOptions, TextOptions
from analysis.tables.reader import Upload, read_table
from analysis.tables.table import Table
from analysis.tables.texts import Texts, read_text_table, read_texts
from annotation_site.studies.models import FilePart, SourceFile, Study
from annotation_site.studies.services.batches import insert_in_batches
from annotation_site.studies.services.cleanup import discarded_unless_attached
from annotation_site.studies.services.subprocesses import Result, call

PART_BYTES = 1_000_000
LARGE_BYTES = 3_000_000

Role = SourceFile.Role
# In memory, the class of a file's options says what the file is.
OPTIONS: dict[Role, type[FileOptions]] = {
    Role.TEXTS: TextOptions,
    Role.RATINGS: RatingOptions,
    Role.SCORES: FileOptions,
}


@contextmanager
def staged_files(files: Sequence[Upload]) -> Iterator[QuerySet[SourceFile]]:
    """Store the files for the block to attach with `update(study=...)`."""
    stored = [
        SourceFile.objects.create(
            name=PurePath(file.name).name,
            role=role_of(file),
            size=len(file.content),
            options=file.options.model_dump(mode="json", exclude_defaults=True) if file.options else {},
        )
        for file in files
    ]
    staged = SourceFile.objects.filter(pk__in=[row.pk for row in stored])
    parts = (
        FilePart(file=row, content=file.content[start : start + PART_BYTES])
        for row, file in zip(stored, files, strict=True)
        for start in range(0, row.size, PART_BYTES)
    )
    with discarded_unless_attached(staged):
        insert_in_batches(parts, size=1)
        yield staged


def source_files(study: Study) -> list[Upload]:
    return [Upload(file.name, _content(file), file_options(file)) for file in study.files.all()]


def _content(file: SourceFile) -> bytes:
    """Part by part, since joining them would hold the file in memory twice."""
    content = BytesIO()
    content.writelines(file.parts.values_list("content", flat=True).iterator(chunk_size=1))
    return content.getvalue()


def file_options(file: SourceFile) -> FileOptions:
    return OPTIONS[Role(file.role)].of(**file.options)


def parse_options(model: type[FileOptions], values: Mapping[str, Any]) -> FileOptions:
    """Options from a request, which may hold any JSON."""
    try:
        options = model.of(**values)
        json.dumps(options.model_dump(), allow_nan=False)
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError("An option takes a text, a list of texts, or finite numbers for a range.") from None
    return options


def role_of(file: Upload) -> Role:
    return next((role for role, model in OPTIONS.items() if type(file.options) is model), Role.TEXTS)


def check_tables(files: Sequence[Upload]) -> None:
    """Refuse a file that is no table at all. One that only raises a question passes."""
    read_apart(_read_tables, files)


def check_texts(files: Sequence[Upload], columns: Mapping[str, str], config: StudyConfig) -> None:
    """Refuse a mistake in any column or row."""
    read_apart(_read_texts, files, columns, config)


def read_apart(read: Callable[..., Result], files: Sequence[Upload], *arguments: object) -> Result:
    """Call `read(files, *arguments)`, in another process if the files are large."""
    return call(read, files, *arguments, in_subprocess=sum(len(file.content) for file in files) > LARGE_BYTES)


def read_file_table(file: Upload) -> Table:
    """The file as it is, before any column is chosen."""
    if role_of(file) == Role.TEXTS:
        return read_text_table(file)
    named = RatingOptions().overridden(file.options)
    return read_table(file, [*ratings.EXPECTED, *named.pair, *named.scales, *named.columns.values()])


def read_study_texts(
    files: Sequence[Upload], columns: Mapping[str, str], config: StudyConfig, numbers: Sequence[str] = ()
) -> Texts:
    return read_texts(
        files,
        TextOptions.of(columns=columns),
        keep_reasoning=config.metrics.keep_reasoning,
        need_prompts=True,
        with_context=config.kind != StudyKind.SIMILARITY,
        numbers=numbers,
    )


def _read_tables(files: Sequence[Upload]) -> None:
    for file in files:
        with suppress(UnclearFile):
            read_file_table(file)


def _read_texts(files: Sequence[Upload], columns: Mapping[str, str], config: StudyConfig) -> None:
    """Returns nothing, so that a subprocess does not send the texts back."""
    read_study_texts(files, columns, config)
