"""A study's life: made, copied, opened, closed and deleted."""

import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from analysis.config.files import parse_config
from analysis.config.recruiting import Recruiting
from analysis.config.settings import StudyConfig
from analysis.errors import InputError, plural
from analysis.kinds import Kind
from analysis.limits import MAX_UPLOAD_BYTES
from analysis.tables.reader import Upload
from annotation_site.studies import sql
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Answer, Pair, RejectedPair, Study
from annotation_site.studies.services import cleanup
from annotation_site.studies.services.accounts.access import Actor, first_user, require_owner
from annotation_site.studies.services.fieldwork.status import paid_people, refuse_imported, require_design
from annotation_site.studies.services.setup import swaps
from annotation_site.studies.services.setup.build import (
    Blueprint,
    attach_design,
    render_pages,
    staged_wave,
    stored_blueprint,
)
from annotation_site.studies.services.setup.files import source_files, staged_files
from annotation_site.studies.services.subprocesses import call

PAIRS_CLONED_AT_ONCE, BYTES_CLONED_AT_ONCE = 1000, 30_000_000
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")


def store_study(
    name: str,
    owner: User | None,
    config: StudyConfig | None = None,
    files: Sequence[Upload] = (),
    columns: Mapping[str, str] | None = None,
    blueprint: Blueprint | None = None,
    **fields: Any,
) -> Study:
    """A study that appears whole or not at all. It is a draft, unless `fields` gives it another `state`.

    `blueprint` is the design drawn from the other arguments. Without one, `drafts` takes it from here.
    """
    check_name(name)
    config = config or StudyConfig()
    study = Study(
        name=name,
        owner=owner or first_user(),
        requested=fields.pop("requested", config.model_dump(mode="json", exclude_unset=True)),
        built=config.model_dump(mode="json"),
        columns=dict(columns or {}),
        **fields,
    )
    too_large_to_keep = blueprint and sum(len(file.content) for file in files) > MAX_UPLOAD_BYTES
    with (
        staged_files([] if too_large_to_keep else files) as stored,
        staged_wave(blueprint) if blueprint else nullcontext() as wave,
        transaction.atomic(),
    ):
        try:
            study.save()
        except IntegrityError:
            raise _taken(name) from None
        stored.update(study=study)
        if wave and blueprint:
            attach_design(study, wave, blueprint)
    return study


def clone_study(
    study: Study, name: str, owner: User | None, recruiting: Recruiting | None = None, **fields: Any
) -> Study:
    """A draft with the same files, settings and first wave, but no annotators, codes or left-out pairs."""
    refuse_imported(study)
    with sql.snapshot():
        study.refresh_from_db()
        files, drawn = source_files(study), stored_blueprint(study)
        rejected, left_out = list(study.rejected_pairs.all()), list(study.pairs.exclude(left_out=""))
    if study.frozen_at:  # It keeps the pages that its annotators saw, which an older release may have made.
        render_pages(drawn.pairs)
    recruiting = recruiting or study.config.recruiting.without_codes()
    drawn = replace(drawn, config=study.config.model_copy(update={"recruiting": recruiting}))
    requested = study.requested | {"recruiting": recruiting.model_dump(mode="json", exclude_unset=True)}
    asked = requested.get("design", {})
    try:
        remaining, _ = swaps.without_pairs(drawn, [*rejected, *left_out], asked)
    except InputError:  # What is left cannot be seated, so the copy must be drawn anew.
        kept, config = None, parse_config(requested)
    else:
        kept, config = remaining, remaining.config
        requested |= {"design": asked | fewer} if (fewer := swaps.lowered(asked, config.design)) else {}
        if config.gold != drawn.config.gold:
            requested["gold"] = [item.model_dump(mode="json", exclude_unset=True) for item in config.gold]
    copy = store_study(name, owner, config, files, study.columns, kept, requested=requested, **fields)
    unwanted: list[Pair | RejectedPair] = [*rejected, *(pair for pair in left_out if pair.kind != Kind.GOLD)]
    RejectedPair.objects.bulk_create(swaps.rejection(pair, copy) for pair in unwanted)
    return copy


def clone_apart(study: Study, name: str, owner: User) -> Study:
    """`clone_study` for a request. A large study is copied by another process, which frees its memory."""
    stored_bytes = sum(study.files.values_list("size", flat=True))
    large = study.pairs.count() > PAIRS_CLONED_AT_ONCE or stored_bytes > BYTES_CLONED_AT_ONCE
    return call(clone_study, study, name, owner, in_subprocess=large)


def clone_note(study: Study) -> str:
    """What a copy lacks."""
    notes = []
    if left_out := study.pairs.exclude(left_out="").count():
        notes.append(f"It does without the {plural(left_out, 'pair')} that you left out.")
    if dict(study.config.recruiting) != dict(study.config.recruiting.without_codes()):
        notes.append(
            f"The recruiting service's codes belong to {study.name}, so set up the copy's recruiting anew."
        )
    return " ".join(notes)


@transaction.atomic
def open_study(study: Study) -> None:
    """Launch a draft, reopen a closed study, or let a paused one admit as many again as it has seats."""
    study.lock()
    if study.simulated:
        raise Refused("A simulated study takes no real annotators. Open the study that it rehearsed.")
    require_design(study)
    if (paid := paid_people(study)) >= study.admission_limit:
        study.admission_limit = paid + study.seats.count()
    study.state = Study.State.OPEN
    study.save()


@transaction.atomic
def close_study(study: Study) -> None:
    """Admit nobody new. Whoever has started may finish."""
    study.lock()
    if study.state == Study.State.DRAFT:
        raise Refused("The study is a draft, so there is nothing to close.")
    study.state = Study.State.CLOSED
    study.save()


def delete_study(study: Study, actor: Actor, confirmation: str = "") -> list[str]:
    """The study is gone for everyone at once, and its rows follow. Returns notes for the researcher."""
    require_owner(study, actor)
    with transaction.atomic():
        study.lock()
        if confirmation != study.name and study.frozen_at:
            raise Refused(f"{lost_with_study(study)} To go on, confirm with its name: {study.name}")
        # No name can start with ~, so this frees the old one.
        Study.objects.filter(pk=study.pk).update(deleted=True, name=f"~{study.pk}")
        study.sign_in_links.all().delete()
        transaction.on_commit(cleanup.finish_deletions)
    return cleanup.purge_notes()


def lost_with_study(study: Study) -> str:
    counts = {
        "file": study.files.count(),
        study.config.kind.item: study.pairs.in_use().count(),
        "annotator": study.sittings.count(),
        "answer": Answer.objects.filter(sitting__study=study).count(),
        "report": study.reports.count(),
    }
    lost = ["its settings", *(plural(count, noun) for noun, count in counts.items() if count)]
    return f"Deleting the study cannot be undone, and takes with it: {', '.join(lost)}."


def check_name(name: str) -> None:
    check_spelling(name)
    if Study.objects.filter(name=name).exists():
        raise _taken(name)


def check_spelling(name: str) -> None:
    if not NAME.fullmatch(name):
        raise InputError(f"{name!a:.100} cannot name a study. Use up to 80 letters, digits, - and _.")


def _taken(name: str) -> Refused:
    return Refused(f"There is already a study called '{name}'. Choose another name.")
