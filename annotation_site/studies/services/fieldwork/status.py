"""How far a study has come."""

from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from analysis.kinds import SittingState
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Sitting, Study
from annotation_site.studies.services.fieldwork.steps import Stage

# Those who have earned a code. Someone who left before that cost nothing.
PAID = Q(paid_round__gt=0)


@dataclass(frozen=True)
class Status:
    state: str  # draft, open, paused, finished or closed
    seats: int
    counted: int
    rating: int
    excluded: int
    admitted: int
    paid: int
    screened_out: int
    answers: int

    @property
    def finished(self) -> bool:
        return self.counted == self.seats > 0

    @property
    def advice(self) -> str:
        if self.state != "paused":
            return ""
        return (
            f"Admissions are paused: {self.paid} people have earned a code, for {self.seats} seats. "
            "Find out why so many do not count, then open the study again."
        )


def study_status(study: Study) -> Status:
    seats = study.seats.count()
    replaced = Q(claim=Sitting.Claim.NONE, idle_at__lte=timezone.now())  # And has not come back since.
    totals = study.sittings.aggregate(
        n_counted=Count("id", filter=Q(counted=True)),
        n_rating=Count("id", filter=Q(state=SittingState.RATING, excluded=False) & ~replaced),
        n_excluded=Count("id", filter=Q(excluded=True)),
        n_admitted=Count("id"),
        n_paid=Count("id", filter=PAID),
        n_answers=Sum("answered", default=0),
    )
    counts = {name.removeprefix("n_"): total for name, total in totals.items()}
    return Status(
        state_of(study, seats, counts["counted"], counts["paid"]),
        seats,
        screened_out=screened_out(study).count(),
        **counts,
    )


def screened_out(study: Study) -> QuerySet[Sitting]:
    if not study.config.qualification:
        return Sitting.objects.none()
    return Sitting.with_applicants.filter(study=study, stage=Stage.SCREENED_OUT)


def paid_people(study: Study) -> int:
    return study.sittings.filter(PAID).count()


def refuse_imported(study: Study) -> None:
    if study.imported:
        raise Refused("This study's ratings were collected elsewhere, so it has only files and reports.")


def require_design(study: Study) -> None:
    if not study.seats.exists():
        raise Refused("The study has no pairs yet. Build its design first.")


def state_of(study: Study, seats: int, counted: int, paid: int) -> str:
    if counted == seats > 0:
        return "finished"
    paused = study.state == Study.State.OPEN and paid >= study.admission_limit
    return "paused" if paused else study.state


def standing(sitting: Sitting) -> str:
    """One or two words for where a person stands."""
    if sitting.excluded:
        return "excluded"
    if sitting.state == SittingState.FINISHED:
        return "counted" if sitting.counted else "not counted"
    if sitting.state != SittingState.RATING:
        return sitting.state
    if sitting.claim != Sitting.Claim.HOLDER:
        return "standing by" if sitting.claim else "displaced"
    now = timezone.now()
    return "idle" if sitting.idle_at <= now else "waiting" if sitting.due_at > now else "rating"
