"""A rehearsal: a simulated panel takes a copy of a study through the real services."""

from collections.abc import Generator, Iterator

from analysis.kinds import Kind, SittingState
from analysis.progress import Progress, silent
from analysis.simulation import Panel, Rater, ScoredPair
from annotation_site.studies.models import Item, Sitting, Study
from annotation_site.studies.services.batches import in_short_transactions
from annotation_site.studies.services.fieldwork import decisions, recruiting, seats
from annotation_site.studies.services.fieldwork.answers import advance
from annotation_site.studies.services.fieldwork.progress import find_progress
from annotation_site.studies.services.fieldwork.status import require_design
from annotation_site.studies.services.fieldwork.steps import SURVEYS, Stage, instructed_answers, scales_at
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
    config = progress.config
    items: dict[int, tuple[str, str, int, bool]] = {}
    while progress.state == SittingState.RATING:
        step, seconds = progress.step, 0.0
        if step.stage == Stage.PAIR:
            items = items or _items_of(progress.seat_id)  # An applicant has no seat at first.
            pair_id, kind, *_ = item = items[step.number]
            right = config.seated_gold[pair_id].right_answers(config.scales) if kind == Kind.GOLD else {}
            ratings, seconds = rater.rate(*item, right)
        elif step.stage == Stage.TEST:  # All pass, so that the careless rater is seen to be excluded.
            right = config.qualification[step.number - 1].right_answers(config.scales)
            ratings = rater.guess(config.scales) | right
        elif step.stage in SURVEYS:
            ratings = rater.guess(scales_at(config, step))
        else:
            ratings = rater.follow(instructed_answers(config, step))
        progress.due_at = study.created_at  # A rehearsal does not wait for the next round.
        progress = advance(progress, progress.step, ratings, seconds)
        yield
    return progress.sitting()


def _items_of(seat_id: int) -> dict[int, tuple[str, str, int, bool]]:
    rows = Item.objects.filter(seat=seat_id).values_list(
        "position", "pair__name", "kind", "pair__words", "swapped"
    )
    return {row[0]: row[1:] for row in rows}
