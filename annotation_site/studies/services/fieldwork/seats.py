"""Who gets a seat, and whose ratings count. Everything here runs under the study's lock."""

import hashlib
import re
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from analysis.config.settings import StudyConfig
from analysis.kinds import Action, SittingState
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import Event, Invitation, Participant, Seat, Sitting, Study
from annotation_site.studies.services.fieldwork.status import paid_people, require_design
from annotation_site.studies.services.fieldwork.steps import Stage, Step, first_step
from annotation_site.studies.tokens import new_token

Claim = Sitting.Claim
# An unfilled placeholder, such as {{%PROLIFIC_PID%}} or %SURVEY_CODE%, does not fit.
RECRUITER_ID = re.compile(r"[A-Za-z0-9][\w.@+-]{0,99}")


class Refusal(StrEnum):
    """Why someone gets no seat. Each value names its wording."""

    FULL = "full"
    CLOSED = "closed"
    PAUSED = "paused"
    LINK_REVOKED = "link_revoked"
    INVITATION_NEEDED = "invitation_needed"
    ID_MISSING = "id_missing"


class TurnedAway(Refused):
    def __init__(self, reason: Refusal) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class Arrival:
    """Someone who has followed a link."""

    study: Study
    invitation: Invitation | None
    cookie: str
    recruiter_id: str
    revoked: bool = False

    @property
    def browser(self) -> str:
        return hashlib.sha256(self.cookie.encode()).hexdigest()


def arrive(secret: str, cookie: str, parameters: dict[str, str]) -> Arrival:
    """Recognise a study's link or a personal one."""
    invitation = (
        Invitation.objects.select_related("study").filter(secret=secret, study__deleted=False).first()
    )
    study = invitation.study if invitation else Study.objects.filter(secret=secret).first()
    if study is None:
        raise NotFound("This link does not lead to a study.")
    recruiting = study.config.recruiting
    given = parameters.get(recruiting.parameter, "").strip() if recruiting.enabled else ""
    recruiter_id = given if RECRUITER_ID.fullmatch(given) else ""
    revoked = bool(invitation and invitation.revoked)
    return Arrival(study, None if revoked else invitation, cookie, recruiter_id, revoked)


def own_sitting(arrival: Arrival) -> Sitting | None:
    """The sitting that this person has proved to be theirs, by a personal link or by their browser."""
    if arrival.invitation:
        return Sitting.with_applicants.filter(invitation=arrival.invitation).first()
    sittings = Sitting.with_applicants.filter(study=arrival.study, browser=arrival.browser)
    # People can share a computer, so another id there is another person.
    return (
        sittings.filter(participant__recruiter_id=arrival.recruiter_id) if arrival.recruiter_id else sittings
    ).last()


def named_sitting(arrival: Arrival) -> Sitting | None:
    """The sitting under this recruiter's id. Ids can be guessed, so it may be someone else's."""
    if arrival.revoked or not arrival.recruiter_id:
        return None
    named = Participant.objects.filter(study=arrival.study, recruiter_id=arrival.recruiter_id)
    return participant.sitting if (participant := named.first()) else None


def check_admissible(arrival: Arrival) -> None:
    """Raises `TurnedAway` unless a newcomer who consented now would get a seat."""
    _find_seat(arrival)


@transaction.atomic
def admit(arrival: Arrival) -> str:
    """Record consent, and claim a seat unless a qualification test comes first.

    Returns the token of the sitting, which a second call finds again.
    """
    study = arrival.study
    study.lock()
    if sitting := own_sitting(arrival):
        return sitting.token
    if sitting := named_sitting(arrival):
        return sitting.guest_token

    seat, claim = _find_seat(arrival)
    if study.config.qualification:
        consented = Sitting.with_applicants.filter(study=study).count()
        place = {"seat": seat, "applicant": True, "pseudonym": f"q{consented + 1:03}"}
    else:
        place = _claim(study, seat, claim)
    sitting = Sitting.objects.create(
        study=study,
        **place,
        **first_step(study.config)._asdict(),
        browser="" if arrival.invitation else arrival.browser,
        idle_at=timezone.now() + patience(study.config, answered=0),
    )
    if arrival.invitation:
        Invitation.objects.filter(pk=arrival.invitation.pk).update(sitting=sitting)
    if arrival.recruiter_id:
        Participant.objects.create(study=study, sitting=sitting, recruiter_id=arrival.recruiter_id)
    if not study.frozen_at:
        Study.objects.filter(pk=study.pk).update(frozen_at=sitting.consented_at)
    return sitting.token


def seat_applicant(sitting: Sitting) -> Seat:
    """For someone who has passed the qualification test. The caller holds the lock."""
    study = sitting.study
    if study.state != Study.State.OPEN:
        raise TurnedAway(Refusal.CLOSED)
    seat, claim = _affordable_place(study, invited=hasattr(sitting, "invitation"))
    Sitting.with_applicants.filter(pk=sitting.pk).update(**_claim(study, seat, claim), applicant=False)
    return seat


def patience(config: StudyConfig, answered: int) -> timedelta:
    """How long one page may stay unanswered before a newcomer can take the seat."""
    rules = config.quality
    return timedelta(minutes=rules.idle_minutes if answered else min(rules.start_minutes, rules.idle_minutes))


def start_preview(study: Study) -> str:
    """The token of a sitting that stores nothing, holds no seat and freezes nothing."""
    require_design(study)
    seat, name = study.seats.all()[0], new_token()[:20]
    return Sitting.objects.create(
        study=study, seat=seat, preview=True, pseudonym=name, stage=Stage.CONSENT
    ).token


def restart_previews(study: Study) -> None:
    """For a change after which a preview's page or seat may not exist."""
    if seat := study.seats.first():
        Sitting.with_previews.filter(study=study, preview=True).update(
            seat=seat, state=SittingState.RATING, answered=0, seconds=0, **Step(1, Stage.CONSENT)._asdict()
        )


def settle_seat(sitting: Sitting) -> None:
    """After a change to a sitting, work out who counts on its seat and who holds it."""
    on_seat = Sitting.objects.filter(seat_id=sitting.seat_id)
    acceptable = list(on_seat.filter(excluded=False, state__in=[SittingState.RATING, SittingState.FINISHED]))
    # Whoever counts keeps counting, so that a reinstated person never displaces their replacement.
    finishers = sorted((s for s in acceptable if s.finished_at), key=lambda s: (not s.counted, s.finished_at))
    # Displaced people have no claim. If the seat is free, the one who was last active gets it back.
    rank = {Claim.HOLDER: 0, Claim.STANDBY: 1, Claim.NONE: 2}
    raters = sorted(acceptable, key=lambda s: (rank[Claim(s.claim)], -s.idle_at.timestamp()))

    on_seat.update(claim=Claim.NONE, counted=False)
    if finishers:
        on_seat.filter(pk=finishers[0].pk).update(claim=Claim.HOLDER, counted=True)
    elif raters:
        on_seat.filter(pk=raters[0].pk).update(claim=Claim.HOLDER)
        on_seat.filter(pk__in=[s.pk for s in raters[1:] if s.claim == Claim.STANDBY]).update(
            claim=Claim.STANDBY
        )
    Study.objects.filter(pk=sitting.study_id).update(changes=F("changes") + 1)
    sitting.refresh_from_db(from_queryset=Sitting.with_previews.all())


def _find_seat(arrival: Arrival) -> tuple[Seat, str]:
    study, recruiting = arrival.study, arrival.study.config.recruiting
    if arrival.revoked:
        raise TurnedAway(Refusal.LINK_REVOKED)
    if study.state != Study.State.OPEN:
        raise TurnedAway(Refusal.CLOSED)
    if not arrival.invitation and recruiting.invitation_only:
        raise TurnedAway(Refusal.INVITATION_NEEDED)
    if not arrival.invitation and recruiting.enabled and not arrival.recruiter_id:
        raise TurnedAway(Refusal.ID_MISSING)
    return _affordable_place(study, invited=bool(arrival.invitation))


def _claim(study: Study, seat: Seat, claim: str) -> dict[str, Any]:
    """Displace whoever is idle there. Returns the fields of the sitting that takes their place."""
    if idler := seat.sittings.filter(claim=claim).first():
        seat.sittings.filter(pk=idler.pk).update(claim=Claim.NONE)
        Event.objects.create(study=study, sitting=idler, action=Action.DISPLACED, reason="idle")
    return {"seat": seat, "claim": claim, "pseudonym": f"a{study.sittings.count() + 1:03}"}


def _affordable_place(study: Study, invited: bool) -> tuple[Seat, str]:
    place = _open_place(study)
    # The researcher chose each invited person, so the limit on spending does not stop them.
    if not invited and paid_people(study) >= study.admission_limit:
        raise TurnedAway(Refusal.PAUSED)
    return place


def _open_place(study: Study) -> tuple[Seat, str]:
    """A free seat; else an idle person's; else, for a recruiting service, one to stand by on."""
    holders = study.sittings.filter(claim=Claim.HOLDER)
    if seat := study.seats.exclude(pk__in=holders.values("seat")).first():
        return seat, Claim.HOLDER
    now = timezone.now()
    unfinished = holders.filter(counted=False).order_by("idle_at")
    active_standbys = study.sittings.filter(claim=Claim.STANDBY, idle_at__gt=now)
    without_standby = unfinished.exclude(seat__in=active_standbys.values("seat"))
    if (
        holder := without_standby.filter(idle_at__lte=now).first()
        or unfinished.filter(idle_at__lte=now).first()
    ):
        return holder.seat, Claim.HOLDER
    if study.config.recruiting.enabled and (holder := without_standby.first()):
        return holder.seat, Claim.STANDBY
    raise TurnedAway(Refusal.FULL)
