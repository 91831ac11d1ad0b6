"""A study's life: made, copied, opened, closed and deleted."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from analysis.config.settings import StudyConfig
from analysis.errors import InputError
from analysis.limits import MAX_UPLOAD_BYTES
from analysis.tables.reader import Upload
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Answer, SourceFile, Study
from annotation_site.studies.services.access import Actor, first_user, require_owner
from annotation_site.studies.services.blueprint import Blueprint, store_blueprint, stored_blueprint
from annotation_site.studies.services.status import require_design

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")


@transaction.atomic
def create_study(
    name: str,
    owner: User | None,
    config: StudyConfig,
    files: Sequence[Upload],
    columns: Mapping[str, str],
    blueprint: Blueprint,
) -> Study:
    """An open study, from a blueprint and what it was drawn from."""
    small = sum(len(file.content) for file in files) <= MAX_UPLOAD_BYTES
    study = create_draft(name, owner, config, files if small else [], columns)
    study.state = Study.State.OPEN
    store_blueprint(study, blueprint)
    return study


@transaction.atomic
def create_draft(
    name: str,
    owner: User | None,
    config: StudyConfig | None = None,
    files: Sequence[Upload] = (),
    columns: Mapping[str, str] | None = None,
) -> Study:
    """A study with no design yet. `drafts` takes it from here."""
    check_name(name)
    config = config or StudyConfig()
    try:
        study = Study.objects.create(
            name=name,
            owner=owner or first_user(),
            requested=config.model_dump(mode="json", exclude_unset=True),
            built=config.model_dump(mode="json"),
            columns=dict(columns or {}),
        )
    except IntegrityError:
        raise _taken(name) from None
    store_files(study, files)
    return study


@transaction.atomic
def clone_study(study: Study, name: str, owner: User | None) -> Study:
    """A draft with the same files, settings and design, and no annotators."""
    study.lock()
    copy = create_draft(name, owner, study.config, source_files(study), study.columns)
    copy.requested = study.requested
    store_blueprint(copy, stored_blueprint(study))
    return copy


@transaction.atomic
def open_study(study: Study) -> None:
    """Launch a draft, reopen a closed study, or let a paused one admit as many again as it has seats."""
    study.lock()
    if study.simulated:
        raise Refused("A simulated study takes no real annotators. Open the study that it rehearsed.")
    require_design(study)
    if (admitted := study.sittings.count()) >= study.admission_limit:
        study.admission_limit = admitted + study.seats.count()
    study.state = Study.State.OPEN
    study.save()


@transaction.atomic
def close_study(study: Study) -> None:
    """Admit nobody new. Whoever has started may finish."""
    study.lock()
    if study.state == Study.State.DRAFT:
        raise Refused("The study is a draft, so it admits nobody already.")
    study.state = Study.State.CLOSED
    study.save()


@transaction.atomic
def delete_study(study: Study, actor: Actor, confirmation: str = "") -> None:
    require_owner(study, actor)
    study.lock()
    if confirmation != study.name and has_ratings(study):
        raise Refused(f"This study has ratings. To delete them for good, confirm with its name: {study.name}")
    study.delete()


def has_ratings(study: Study) -> bool:
    return Answer.objects.filter(sitting__study=study).exists()


def store_files(study: Study, files: Sequence[Upload]) -> list[SourceFile]:
    return SourceFile.objects.bulk_create(
        SourceFile(study=study, name=PurePath(file.name).name, content=file.content) for file in files
    )


def source_files(study: Study) -> list[Upload]:
    return [Upload(file.name, bytes(file.content)) for file in study.files.all()]


def check_name(name: str) -> None:
    check_spelling(name)
    if Study.objects.filter(name=name).exists():
        raise _taken(name)


def check_spelling(name: str) -> None:
    if not NAME.fullmatch(name):
        raise InputError(f"{name!a:.100} cannot name a study. Use up to 80 letters, digits, - and _.")


def _taken(name: str) -> Refused:
    return Refused(f"There is already a study called '{name}'. Choose another name.")
