"""The files that a study's pairs are drawn from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePath

from django.db.models import QuerySet

from analysis.tables.options import TextOptions
from analysis.tables.reader import Upload
from analysis.tables.texts import read_text_table, read_texts
from annotation_site.studies.models import FilePart, SourceFile, Study
from annotation_site.studies.services.batches import insert_in_batches
from annotation_site.studies.services.cleanup import discarded_unless_attached
from annotation_site.studies.services.subprocesses import Result, call

PART_BYTES = 1_000_000
LARGE_BYTES = 3_000_000


@contextmanager
def staged_files(files: Sequence[Upload]) -> Iterator[QuerySet[SourceFile]]:
    """Store the files for the block to attach with `update(study=...)`."""
    stored = [
        SourceFile.objects.create(
            name=PurePath(file.name).name,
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
    return [
        Upload(
            file.name, b"".join(file.parts.values_list("content", flat=True)), TextOptions.of(**file.options)
        )
        for file in study.files.all()
    ]


def check_tables(files: Sequence[Upload]) -> None:
    """Refuse a file that is no table at all."""
    read_apart(_read_tables, files)


def check_texts(files: Sequence[Upload], columns: Mapping[str, str]) -> None:
    """Refuse a mistake in any column or row."""
    read_apart(_read_texts, files, columns)


def read_apart(read: Callable[..., Result], files: Sequence[Upload], *arguments: object) -> Result:
    """Call `read(files, *arguments)`, in another process if the files are large."""
    return call(read, files, *arguments, in_subprocess=sum(len(file.content) for file in files) > LARGE_BYTES)


def _read_tables(files: Sequence[Upload]) -> None:
    for file in files:
        read_text_table(file)


def _read_texts(files: Sequence[Upload], columns: Mapping[str, str]) -> None:
    # The build sets reasoning aside, if the settings say so.
    read_texts(files, TextOptions.of(columns=columns), keep_reasoning=True, need_prompts=True)
