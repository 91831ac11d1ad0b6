"""Personal invitations, and the lists that a recruiting service takes for payment."""

from collections.abc import Sequence
from decimal import Decimal

from analysis.errors import InputError
from analysis.kinds import SittingState
from analysis.limits import MAX_SEATS
from annotation_site.studies.models import Invitation, Participant, Study
from annotation_site.studies.services.batches import insert_in_batches

# Pay is withheld only for missing both instructed checks, never for a catch pair.
FAILED_CHECKS_TO_WITHHOLD = 2


def invite(study: Study, labels: Sequence[str]) -> list[Invitation]:
    """A personal link for each label. A label may be empty, and never enters an export."""
    if not 0 < len(labels) <= MAX_SEATS or any(len(label) > 200 for label in labels):
        raise InputError(f"Invite 1 to {MAX_SEATS:,} people at a time, with labels of up to 200 characters.")
    invitations = [Invitation(study=study, label=label) for label in labels]
    insert_in_batches(invitations)
    # Before SQLite 3.35, a bulk insert does not give the rows' ids.
    stored = study.invitations.in_bulk([each.secret for each in invitations], field_name="secret")
    return [stored[each.secret] for each in invitations]


def approval_list(study: Study) -> list[str]:
    """The ids of all who finished, counted or not, except those who failed both instructed checks."""
    finishers = Participant.objects.filter(
        study=study,
        sitting__state=SittingState.FINISHED,
        sitting__checks_failed__lt=FAILED_CHECKS_TO_WITHHOLD,
    )
    return list(finishers.order_by("id").values_list("recruiter_id", flat=True))


def bonus_list(study: Study, amount: float) -> list[str]:
    """`id,amount` for everyone on the approval list."""
    if not 0.01 <= amount < 10_000:
        raise InputError("A bonus is an amount from 0.01 to 9,999.")
    return [f"{recruiter_id},{Decimal(str(amount)):.2f}" for recruiter_id in approval_list(study)]
