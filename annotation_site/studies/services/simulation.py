"""A rehearsal: a simulated panel takes a copy of a study through the real services."""

from collections.abc import Generator, Iterator

from analysis.kinds import SittingState
from analysis.progress import Progress, silent
from analysis.simulation import Panel, Rater, ScoredPair
from annotation_site.studies.models import Item, Sitting, Study
from annotation_site.studies.services.batches import in_short_transactions
from annotation_site.studies.services.fieldwork import decisions, recruiting, seats
from annotation_site.studies.services.fieldwork.answers import advance
from annotation_site.studies.services.fieldwork.progress import find_progress
from annotation_site.studies.services.fieldwork.status import require_design
from annotation_site.studies.services.fieldwork.steps import Stage, instructed_answers
from annotation_site.studies.services.setup.lifecycle import clone_study, delete_study

CARELESS_ARRIVAL = 3


def simulate(study: Study, show_progress: Progress = silent) -> Study:
    """Fill every seat of a new `NAME-simulated`, which replaces an earlier rehearsal."""
    require_design(study)
    name = f"{study.name}-simulated"
    if earlier := Study.objects.filter(name=name, simulated=True).first():
        delete_study(earlier, None, confirmation=name)
    copy = clone_study(study, name, study.owner, simulated=True, state=Study.State.OPEN)
    pairs = copy.pairs.in_use().values_list("name", "model_a", "model_b", "scores")
    panel = Panel([ScoredPair(*pair) for pair in pairs], copy.config)
    in_short_transactions(_fill_seats(copy, panel, show_progress))
    Study.objects.filter(pk=copy.pk).update(state=Study.State.CLOSED)
    copy.refresh_from_db()
    return copy


def _fill_seats(study: Study, panel: Panel, show_progress: Progress) -> Iterator[None]:
    arrivals, total = 0, study.seats.count()
    while (done := study.sittings.filter(counted=True).count()) < total:
        show_progress("Simulating annotators", done, total)
        arrivals += 1
        careless = arrivals == min(CARELESS_ARRIVAL, total)
        sitting = yield from _sit(study, panel.new_rater(careless))
        # With fewer than two checks no rule excludes by itself, so act as a researcher would.
        if careless and sitting.counted and sitting.flags:
            decisions.exclude(study, sitting.pseudonym, f"flagged {', '.join(sitting.flags)}", actor=None)


def _sit(study: Study, rater: Rater) -> Generator[None, None, Sitting]:
    """Yields after each step, where the transaction may end."""
    [invitation] = recruiting.invite(study, ["simulated"])
    progress = find_progress(seats.admit(seats.Arrival(study, invitation, cookie="", recruiter_id="")))
    rows = Item.objects.filter(seat=progress.seat_id).values_list(
        "position", "pair__name", "kind", "pair__words", "swapped"
    )
    items = {row[0]: row[1:] for row in rows}
    while progress.state == SittingState.RATING:
        if progress.step.stage == Stage.PAIR:
            ratings, seconds = rater.rate(*items[progress.step.number])
        else:
            ratings, seconds = rater.follow(instructed_answers(progress.config, progress.step)), 0.0
        progress.due_at = study.created_at  # A rehearsal does not wait for the next round.
        progress = advance(progress, progress.step, ratings, seconds)
        yield
    return progress.sitting()
