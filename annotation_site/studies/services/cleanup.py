"""Finishing deletions: removing the rows, and then the copies that files on disk still hold.

The database records what is left to do, so the worker can finish after a crash or a delay.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from analysis.kinds import SittingState
from annotation_site.studies import sql
from annotation_site.studies.models import (
    Answer,
    Event,
    FilePart,
    Invitation,
    Item,
    Judge,
    JudgedPair,
    Pair,
    PendingPurge,
    Seat,
    Sitting,
    SourceFile,
    Study,
    Wave,
)
from annotation_site.studies.services.batches import batched, delete_in_batches, in_short_transactions

StagedRows = QuerySet[Wave] | QuerySet[SourceFile] | QuerySet[Judge]

PURGE_PENDING = (
    "Another program is reading the database, so its files still hold the deleted data. pairjury "
    "overwrites it once that program has finished: by itself while it serves, or else at the next command."
)


def finish_deletions() -> None:
    """Do all that is left to do, as far as other programs allow. Call it outside any transaction."""
    for study in Study.with_deleted.filter(deleted=True):
        remove_study(study)
    remove_discarded()
    purge()


def remove_study(study: Study) -> None:
    """Remove a study that is marked as deleted."""
    sittings = Sitting.with_previews.filter(study=study)
    # First, so that an answer which is already on its way finds no sitting to move on.
    unfinished = list(sittings.filter(state=SittingState.RATING).values_list("pk", flat=True))
    in_short_transactions(
        sittings.filter(pk__in=keys).update(state=SittingState.ERASED) for keys in batched(unfinished, 200)
    )
    delete_in_batches(Answer.objects.filter(sitting__study=study))
    delete_in_batches(Event.objects.filter(study=study))
    delete_in_batches(Invitation.objects.filter(study=study))
    delete_in_batches(sittings)
    delete_in_batches(study.reports.all(), size=1)
    discard(study.judges.all())
    discard(Wave.objects.filter(study=study))
    discard(study.files.all())
    with transaction.atomic():
        if study.frozen_at and not study.simulated:
            PendingPurge.objects.create(stored_since=study.frozen_at)
        Study.with_deleted.filter(pk=study.pk).delete()


def discard(rows: StagedRows) -> int:
    """Take waves, files or judges from their study at once. Their rows go when the transaction has ended."""
    if discarded := rows.update(study=None, expires_at=timezone.now()):
        transaction.on_commit(remove_discarded)
    return discarded


@contextmanager
def discarded_unless_attached(rows: StagedRows) -> Iterator[None]:
    try:
        yield
    finally:
        discard(rows.filter(study=None))


def remove_discarded() -> None:
    for judge in Judge.objects.filter(study=None, expires_at__lte=timezone.now()):
        delete_in_batches(JudgedPair.objects.filter(judge=judge))
        judge.delete()
    # The last wave first, since its seats may hold earlier waves' pairs.
    for wave in Wave.objects.filter(study=None, expires_at__lte=timezone.now()).reverse():
        delete_in_batches(Item.objects.filter(seat__wave=wave), size=500)
        delete_in_batches(Seat.objects.filter(wave=wave))
        delete_in_batches(Pair.objects.filter(wave=wave), size=20)
        wave.delete()
    for file in SourceFile.objects.filter(study=None, expires_at__lte=timezone.now()):
        delete_in_batches(FilePart.objects.filter(file=file), size=1)
        file.delete()


def purge() -> None:
    """Remove deleted personal data from the automatic backups and from SQLite's files."""
    if pending := dict(PendingPurge.objects.values_list("pk", "stored_since")):
        oldest = automatic_backup(min(pending.values()))
        for backup in oldest.parent.glob("before-upgrade-*"):
            if backup.name >= oldest.name:
                backup.unlink(missing_ok=True)
        if connection.vendor != "sqlite" or sql.empty_write_ahead_log():
            PendingPurge.objects.filter(pk__in=pending).delete()


def automatic_backup(made_at: datetime) -> Path:
    return settings.DATA_FOLDER / "backups" / f"before-upgrade-{made_at:%Y-%m-%d-%H%M%S}.sqlite3"


def purge_notes() -> list[str]:
    """What to tell someone who has just deleted personal data."""
    return [PURGE_PENDING] if PendingPurge.objects.exists() else []
