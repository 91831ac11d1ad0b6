"""The researcher's decisions about annotators and pairs. Each is logged; only erasure deletes."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, QuerySet

from analysis.errors import InputError
from analysis.kinds import Action, SittingState
from analysis.limits import MAX_REMARK_CHARACTERS
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import (
    Event,
    Invitation,
    Pair,
    Participant,
    PendingPurge,
    Report,
    Sitting,
    Study,
)
from annotation_site.studies.services import cleanup
from annotation_site.studies.services.accounts.access import Actor, actor_name
from annotation_site.studies.services.batches import delete_in_batches, in_short_transactions
from annotation_site.studies.services.fieldwork.seats import settle_seat
from annotation_site.studies.tokens import new_token


def find_sitting(study: Study, who: str, applicants: bool = False) -> Sitting:
    """By pseudonym, or else by the recruiter's id."""
    people = Sitting.with_applicants if applicants else Sitting.objects
    sittings = people.filter(study=study).select_related("seat")
    if (
        sitting := sittings.filter(pseudonym=who).first()
        or sittings.filter(participant__recruiter_id=who).first()
    ):
        return sitting
    raise NotFound(f"The study {study.name} has no annotator '{who}'. Its status lists the pseudonyms.")


def find_pair(study: Study, name: str) -> Pair:
    if pair := study.pairs.in_use().filter(name=name).first():
        return pair
    raise NotFound(f"The study {study.name} has no pair '{name}'. Its export lists the ids.")


def exclude(study: Study, who: str, reason: str, actor: Actor) -> Sitting:
    """Stop counting someone and reopen their seat. Their ratings stay in the export."""
    return _decide(study, who, Action.EXCLUDED, reason, actor)


def exclude_several(study: Study, people: Sequence[str], reason: str, actor: Actor) -> list[Sitting]:
    """A mistake in any name excludes nobody."""
    _checked(reason)
    found = {sitting.pseudonym: sitting for sitting in (find_sitting(study, who) for who in people)}
    if not found:
        raise InputError("Choose at least one annotator.")
    for sitting in found.values():
        _check_undecided(sitting, excluded=True)
    in_short_transactions(exclude(study, pseudonym, reason, actor) for pseudonym in found)
    return [find_sitting(study, pseudonym) for pseudonym in found]


def reinstate(study: Study, who: str, reason: str, actor: Actor) -> Sitting:
    """Undo an exclusion. If a replacement counts by now, this person stays uncounted."""
    return _decide(study, who, Action.REINSTATED, reason, actor)


def erase(study: Study, who: str, actor: Actor) -> Sitting:
    """Delete all that one person gave. The pseudonym stays, as the record that this was done.

    `erasure_message` then says whether the files on disk are clean yet.
    """
    sitting = find_sitting(study, who, applicants=True)
    delete_in_batches(_reports_with(sitting), size=1)  # They can be large, so not under the lock.
    _erase_rows(study, sitting, actor)
    return sitting


def erasure_message(pseudonym: str) -> str:
    pending = cleanup.purge_notes()
    outcome = f"The erasure of {pseudonym} is pending." if pending else f"{pseudonym} is erased."
    return " ".join([outcome, *pending, "Backups, exports and reports that you saved still hold their data."])


@transaction.atomic
def _erase_rows(study: Study, sitting: Sitting, actor: Actor) -> None:
    study.lock()
    # Update the sitting first, so that no further answer can be stored for it.
    Sitting.with_applicants.filter(pk=sitting.pk).update(
        state=SittingState.ERASED,
        counted=False,
        excluded=False,
        finished_at=None,
        comment="",
        flags={},
        answered=0,
        seconds=0,
        checks_failed=0,
        test_passed=0,
        survey={},
        token=new_token(),
        guest_token=new_token(),
        browser="",
        completion_code="",
    )
    sitting.answers.all().delete()
    sitting.events.all().delete()
    Participant.objects.filter(sitting=sitting).delete()
    Invitation.objects.filter(sitting=sitting).delete()
    _reports_with(sitting).delete()
    sitting.refresh_from_db()  # They may have taken a seat since they were found.
    if not sitting.applicant:
        Event.objects.create(study=study, sitting=sitting, action=Action.ERASED, actor=actor_name(actor))
        settle_seat(sitting)
    PendingPurge.objects.create(stored_since=sitting.consented_at)
    transaction.on_commit(cleanup.purge)


def _reports_with(sitting: Sitting) -> QuerySet[Report]:
    return Report.objects.filter(study=sitting.study_id, created_at__gte=sitting.consented_at)


def leave_out_pair(study: Study, name: str, reason: str, actor: Actor) -> Pair:
    """Keep a broken pair's ratings out of the analysis."""
    return _mark_pair(study, name, _checked(reason, required=True), actor)


def restore_pair(study: Study, name: str, actor: Actor) -> Pair:
    return _mark_pair(study, name, "", actor)


@transaction.atomic
def _decide(study: Study, who: str, action: str, reason: str, actor: Actor) -> Sitting:
    excluded = action == Action.EXCLUDED
    study.lock()
    sitting = find_sitting(study, who)
    _check_undecided(sitting, excluded)
    study.sittings.filter(pk=sitting.pk).update(excluded=excluded, counted=False)
    Event.objects.create(
        study=study, sitting=sitting, action=action, reason=_checked(reason), actor=actor_name(actor)
    )
    settle_seat(sitting)
    return sitting


def _check_undecided(sitting: Sitting, excluded: bool) -> None:
    if sitting.state == SittingState.ERASED:
        raise Refused(f"{sitting.pseudonym} has been erased.")
    if sitting.excluded == excluded:
        raise Refused(f"{sitting.pseudonym} is {'already' if excluded else 'not'} excluded.")


@transaction.atomic
def _mark_pair(study: Study, name: str, reason: str, actor: Actor) -> Pair:
    study.lock()
    pair = find_pair(study, name)
    pair.left_out = reason
    pair.save(update_fields=["left_out"])
    action = Action.LEFT_OUT_PAIR if reason else Action.RESTORED_PAIR
    Event.objects.create(study=study, pair=pair, action=action, reason=reason, actor=actor_name(actor))
    Study.objects.filter(pk=study.pk).update(changes=F("changes") + 1)
    return pair


def _checked(reason: str, required: bool = False) -> str:
    if required and not reason.strip():
        raise InputError("Give a reason. The report quotes it.")
    if len(reason) > MAX_REMARK_CHARACTERS:
        raise InputError(f"A reason may have {MAX_REMARK_CHARACTERS:,} characters. Shorten it.")
    return reason.strip()
