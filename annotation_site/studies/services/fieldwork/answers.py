"""Moving a sitting on, one stored answer at a time."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from analysis.config.questions import Value
from analysis.errors import InputError
from analysis.kinds import Action, SittingState
from analysis.quality import working_seconds
from annotation_site.studies import sql
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Event, Rating, Sitting, Study
from annotation_site.studies.services.fieldwork import review
from annotation_site.studies.services.fieldwork.progress import SittingProgress, is_swapped
from annotation_site.studies.services.fieldwork.seats import patience, seat_applicant
from annotation_site.studies.services.fieldwork.steps import (
    SURVEYS,
    Stage,
    Step,
    instructed_answers,
    latest_pair,
    scales_at,
    step_after,
)

# How long after a later round opens the seat is still kept for its holder.
RETURN_WINDOW = timedelta(hours=48)
# How long after finishing the last answer can still be changed.
CORRECTION_WINDOW = timedelta(minutes=15)


class Incomplete(InputError):
    """A rating is missing or off its scale."""


class Stale(Refused):
    """The form belongs to a step that is no longer due."""


def advance(
    progress: SittingProgress, step: Step, ratings: Mapping[str, Value], seconds: float | None = None
) -> SittingProgress:
    """Complete `step`, with its answers as on screen. Returns the new progress.

    `seconds` is how long the page was on screen; by default, how long it has been due. Raises `TurnedAway`
    where someone has passed the qualification test and no seat is left.
    """
    now = timezone.now()
    if step != progress.step or progress.state != SittingState.RATING or _waiting(progress, now):
        raise Stale
    if step.stage == Stage.SCREENED_OUT:
        raise Stale
    if step.stage in (Stage.PAIR, Stage.CHECK, Stage.TEST, *SURVEYS):
        ratings = _complete(progress, step, ratings)
    if seconds is None:
        seconds = max(0, (now - progress.due_at).total_seconds())
    after, idle_at = _progress_after(progress, now, seconds)
    moment = connection.ops.adapt_datetimefield_value

    with transaction.atomic(), connection.cursor() as cursor:
        earns_code = _earns_code(progress, after)
        takes_seat = step.stage == Stage.QUALIFIED and progress.applicant
        if earns_code or takes_seat:
            progress.sitting().study.lock()  # Before the sitting's row, as every other writer takes them.
        totals = [moment(after.due_at), moment(idle_at), after.answered, after.seconds]
        cursor.execute(sql.ADVANCE, [*after.step, after.state, *totals, progress.sitting_id, *step])
        if not cursor.rowcount:
            raise Stale
        if step.stage == Stage.PAIR and not progress.preview:
            sitting_and_round, item = [progress.sitting_id, step.round], [progress.seat_id, step.number]
            cursor.execute(sql.ADD_ANSWER, [*sitting_and_round, seconds, moment(now), *item])
            stored = mirror_if_swapped(progress, step, ratings)
            given = [cell for name, value in stored.items() for cell in (name, *Rating.columns_for(value))]
            blanks = ", ".join(["(%s, %s, %s)"] * len(stored))
            cursor.execute(sql.ADD_RATINGS.format(blanks), [*given, *sitting_and_round, *item])
        if step.stage == Stage.CHECK and ratings != instructed_answers(progress.config, step):
            Sitting.objects.filter(pk=progress.sitting_id).update(checks_failed=F("checks_failed") + 1)
        if step.stage == Stage.TEST:
            _mark_test_item(progress, after, ratings)
        if takes_seat:
            seat = seat_applicant(progress.sitting())
            after.seat_id, after.size, after.applicant = seat.pk, seat.size, False
        if step.stage in SURVEYS and not progress.preview:
            survey = progress.sitting().survey | dict(ratings)
            Sitting.objects.filter(pk=progress.sitting_id).update(survey=survey)
        if earns_code:
            review.end_paid_round(progress.sitting(), step.round, now)
    return after


def is_waiting(progress: SittingProgress) -> bool:
    return _waiting(progress, timezone.now())


def previous_step(progress: SittingProgress) -> Step | None:
    """The one answer that can still be changed: the latest."""
    if progress.guest or progress.preview:
        return None
    if progress.state == SittingState.FINISHED and timezone.now() < progress.due_at + CORRECTION_WINDOW:
        return Step(progress.step.round, Stage.PAIR, progress.size)
    return latest_pair(progress.step, progress.size) if progress.state == SittingState.RATING else None


def stored_ratings(progress: SittingProgress, step: Step) -> dict[str, Value]:
    """As the person gave them on screen."""
    stored = {} if progress.guest else {rating.scale: rating.given for rating in _ratings_at(progress, step)}
    return mirror_if_swapped(progress, step, stored)


def mirror_if_swapped(
    progress: SittingProgress, step: Step, ratings: Mapping[str, Value]
) -> dict[str, Value]:
    """From the screen's sides to the pair's own, or back."""
    scales = (scale for scale in progress.config.scales if scale.name in ratings)
    mirrored = {scale.name: scale.mirrored(ratings[scale.name]) for scale in scales}
    # Most answers read the same either way round, which saves the query.
    return mirrored if mirrored != ratings and is_swapped(progress, step.number) else dict(ratings)


@transaction.atomic
def correct(progress: SittingProgress, step: Step, ratings: Mapping[str, Value]) -> None:
    """Change the answer to the previous pair, and log the change."""
    if step != previous_step(progress):
        raise Stale
    stored = mirror_if_swapped(progress, step, _complete(progress, step, ratings))
    sitting = progress.sitting()
    sitting.study.lock()
    # The update locks the row, and matches nothing if another tab has sent the next answer meanwhile.
    due = Sitting.objects.filter(pk=sitting.pk, state=progress.state, **progress.step._asdict())
    idle_at = max(sitting.idle_at, timezone.now() + patience(progress.config, progress.answered))
    if not due.update(idle_at=idle_at):
        raise Stale
    changes, scales = [], {scale.name: scale for scale in progress.config.scales}
    for rating in _ratings_at(progress, step).order_by("id"):
        if rating.given != (value := stored[rating.scale]):
            worded = scales[rating.scale].worded
            changes.append(f"{rating.scale} {worded(rating.given)} to {worded(value)}")
            rating.value, rating.text = Rating.columns_for(value)
            rating.save()
    if changes:
        if progress.state == SittingState.FINISHED:  # The flags and the agreement rest on this answer.
            Study.objects.filter(pk=sitting.study_id).update(changes=F("changes") + 1)
        Event.objects.create(
            study=sitting.study,
            sitting=sitting,
            pair_id=rating.answer.item.pair_id,
            action=Action.CORRECTED,
            reason=f"round {step.round}, position {step.number}: {', '.join(changes)}",
        )


def _waiting(progress: SittingProgress, now: datetime) -> bool:
    return progress.step.round > 1 and progress.step.stage == Stage.INSTRUCTIONS and now < progress.due_at


def _complete(progress: SittingProgress, step: Step, ratings: Mapping[str, Value]) -> dict[str, Value]:
    """An answer for each of the step's scales. An optional text that was not sent is empty."""
    scales = scales_at(progress.config, step)
    if not all(scale.accepts(ratings.get(scale.name)) for scale in scales):
        raise Incomplete
    return {scale.name: ratings.get(scale.name, "") for scale in scales}


def _progress_after(
    progress: SittingProgress, now: datetime, seconds: float
) -> tuple[SittingProgress, datetime]:
    """The progress once its step is done, and when the sitting would then become idle."""
    after = replace(progress, due_at=now)
    if progress.step.stage == Stage.PAIR:
        after.answered += 1
        after.seconds += working_seconds(seconds)
    if step := step_after(progress.step, progress.config, progress.size):
        after.step = step
    else:
        after.state = SittingState.FINISHED
    kept_for = patience(progress.config, after.answered)
    wait_hours = progress.config.schedule[after.step.round - 1].wait_hours
    if after.step.round > progress.step.round and wait_hours and not progress.preview:
        after.due_at += timedelta(hours=wait_hours)
        kept_for += RETURN_WINDOW
    return after, after.due_at + kept_for


def _mark_test_item(progress: SittingProgress, after: SittingProgress, ratings: Mapping[str, Value]) -> None:
    """Only the number of right items is kept. After the last, too few of them end the sitting."""
    config, test = progress.config, progress.config.qualification
    passed = progress.sitting().test_passed + bool(
        test[progress.step.number - 1].passed(ratings, config.scales)
    )
    if after.step.stage == Stage.QUALIFIED and passed / len(test) < config.quality.pass_share:
        after.step = Step(1, Stage.SCREENED_OUT)
    Sitting.with_previews.filter(pk=progress.sitting_id).update(test_passed=passed, **after.step._asdict())


def _earns_code(before: SittingProgress, after: SittingProgress) -> bool:
    round_ends = after.state == SittingState.FINISHED or after.step.round > before.step.round
    return round_ends and before.step.round in before.config.paid_rounds and not before.preview


def _ratings_at(progress: SittingProgress, step: Step) -> QuerySet[Rating]:
    return Rating.objects.filter(
        answer__sitting=progress.sitting_id, answer__round=step.round, answer__item__position=step.number
    )
