"""What an annotator can do beside rating: report a pair, comment, and withdraw."""

from django.db import transaction

from analysis.config.questions import typed_text
from analysis.kinds import Action, SittingState
from annotation_site.studies.models import Event, Item, Sitting
from annotation_site.studies.services.fieldwork.progress import SittingProgress
from annotation_site.studies.services.fieldwork.seats import settle_seat


@transaction.atomic
def report_pair(progress: SittingProgress, position: int, reason: str) -> bool:
    """One report for each person and pair; a later one replaces it. False for one that says nothing."""
    if not (reason := typed_text(reason)):
        return False
    item = Item.objects.filter(seat=progress.seat_id, position=position).first()
    if item and progress.state != SittingState.WITHDRAWN and not (progress.preview or progress.applicant):
        sitting = progress.sitting()
        sitting.study.lock()
        Event.objects.update_or_create(
            study=sitting.study,
            sitting=sitting,
            pair_id=item.pair_id,
            action=Action.REPORTED_PAIR,
            defaults={"reason": reason},
        )
    return True


def leave_comment(progress: SittingProgress, comment: str) -> None:
    if not progress.guest:
        finished = Sitting.objects.filter(pk=progress.sitting_id, state=SittingState.FINISHED)
        finished.update(comment=typed_text(comment))


@transaction.atomic
def withdraw(progress: SittingProgress) -> None:
    """Free the seat. The answers so far stay in the database, and enter no export."""
    sitting = progress.sitting()
    sitting.study.lock()
    rating = Sitting.with_previews.filter(pk=sitting.pk, state=SittingState.RATING)
    withdrew = not progress.guest and rating.update(state=SittingState.WITHDRAWN)
    if withdrew and not (sitting.preview or sitting.applicant):
        Event.objects.create(study=sitting.study, sitting=sitting, action=Action.WITHDREW)
        settle_seat(sitting)
