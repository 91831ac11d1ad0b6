"""Who is owed what: the code of each paid round, and the lists that a recruiting service takes."""

from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet

from analysis.config.recruiting import Ending, WayBack
from analysis.errors import InputError, listing
from analysis.kinds import SittingState
from analysis.quality import FEWEST_CHECKS
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Sitting, Study
from annotation_site.studies.services.fieldwork.status import screened_out
from annotation_site.studies.services.fieldwork.steps import Stage
from annotation_site.studies.tokens import code_from

# Pay is withheld only for missing both instructed checks, never for a catch pair.
WITHHELD = Q(checks_failed__gte=FEWEST_CHECKS)


@dataclass(frozen=True)
class IdList:
    lines: list[str]
    notes: list[str]  # About those who did the work and are not on the list.


def recruiter_id(sitting: Sitting) -> str:
    return sitting.participant.recruiter_id if hasattr(sitting, "participant") else ""


def earned(study: Study, sitting: Sitting, round_: int) -> WayBack:
    """What this person gets at the end of a paid round."""
    recruiting, rounds = study.config.recruiting, study.config.paid_rounds
    if round_ == rounds[-1]:
        return recruiting.way_back(Ending.COMPLETE, recruiter_id(sitting), sitting.completion_code)
    made = _shared_code(study, round_) if recruiting.shares_codes else code_from(f"{sitting.token} {round_}")
    return recruiting.way_back_from_round(rounds.index(round_), recruiter_id(sitting), made)


def code_notes(study: Study) -> list[str]:
    """The codes that pairjury made up for a service, which does not know them yet."""
    recruiting = study.config.recruiting
    unset = study.config.paid_rounds[len(recruiting.round_codes) : -1] if recruiting.shares_codes else []
    return [
        f"Round {round_} ends with the code {_shared_code(study, round_)}. Make it the completion code of "
        "that round's own study at your recruiting service, or set round_codes under [recruiting]."
        for round_ in unset
    ]


def payment_list(
    study: Study, round_: int | None = None, bonus: float | None = None, screened: bool = False
) -> IdList:
    """All who finished a paid round (by default the last), counted or not; or else all who were screened out.

    A line is the recruiter's id, or `id,amount` with a bonus. Without a service it is `pseudonym,code`.
    """
    rounds = study.config.paid_rounds
    if screened and round_ is not None:
        raise InputError("Those who were screened out finished no round. Ask for one list or the other.")
    if (paid := rounds[-1] if round_ is None else round_) not in rounds:
        raise InputError(f"Round {paid} ends with no code. The paid rounds are {listing(map(str, rounds))}.")
    if bonus is not None and not 0.01 <= bonus < 10_000:
        raise InputError("A bonus is an amount from 0.01 to 9,999.")
    people = screened_out(study) if screened else _finishers(study, paid)
    lines = []
    for sitting in people.exclude(reduce(or_, _gaps(study).values())).select_related("participant"):
        name = recruiter_id(sitting) or sitting.pseudonym
        if bonus is not None:
            name += f",{Decimal(str(bonus)):.2f}"
        elif not (screened or recruiter_id(sitting)):
            name += f",{earned(study, sitting, paid).code}"
        lines.append(name)
    return IdList(lines, _notes(study, people))


def unlisted(study: Study) -> list[str]:
    """The notes of all the payment lists together."""
    return _notes(study, _finishers(study, 1)) + _notes(study, screened_out(study))


def allow_list(study: Study, round_: int) -> IdList:
    """The ids to admit to a round that follows a wait: all who are paid for the one before and can count."""
    after_a_wait = [paid + 1 for paid in study.config.paid_rounds[:-1]]
    if not after_a_wait:
        raise Refused("This study is paid in one part, so it has no allow-list.")
    if round_ not in after_a_wait:
        rounds = listing(map(str, after_a_wait))
        raise InputError(f"Only a round that follows a wait has an allow-list. Give {rounds}.")
    welcome = _finishers(study, round_ - 1).filter(
        ~WITHHELD,
        state__in=[SittingState.RATING, SittingState.FINISHED],
        excluded=False,
        participant__isnull=False,
    )
    return IdList([recruiter_id(sitting) for sitting in welcome], notes=[])


def erasure_warning(sitting: Sitting) -> str:
    """`sitting` is as it was before the erasure."""
    if (
        not (sitting.paid_round or sitting.stage == Stage.SCREENED_OUT)
        or sitting.state == SittingState.ERASED
    ):
        return ""
    return f"{sitting.pseudonym} did paid work, and erasure takes them off the payment lists."


def _gaps(study: Study) -> dict[str, Q]:
    """Each reason for which someone who did the work is on no list."""
    erased = Q(state=SittingState.ERASED)
    gaps = {
        "erased, with their id, after doing the work. Check that they were paid": erased,
        "missed both instructed checks. Whether to pay is for you to decide": WITHHELD,
    }
    if study.config.recruiting.enabled:
        gaps["came without a recruiter's id. Pay them another way"] = Q(participant=None) & ~erased
    return gaps


def _notes(study: Study, people: QuerySet[Sitting]) -> list[str]:
    missing = {
        why: people.filter(gap).values_list("pseudonym", flat=True) for why, gap in _gaps(study).items()
    }
    return [f"Not on the list: {listing(who, 20)}, {why}." for why, who in missing.items() if who]


def _finishers(study: Study, round_: int) -> QuerySet[Sitting]:
    return study.sittings.filter(paid_round__gte=round_).select_related("participant")


def _shared_code(study: Study, round_: int) -> str:
    """From what no annotator sees and no later change alters."""
    return code_from(f"{study.name} {study.created_at.timestamp()} {round_}")
