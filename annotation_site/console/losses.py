"""Asking before a change of files or settings discards a study's drawn pairs."""

from functools import wraps
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse

from analysis.errors import listing, plural
from annotation_site.console.pages import Action, Request, confirm
from annotation_site.studies.models import Study
from annotation_site.studies.services.setup.scores import own_metrics


def lost_with_pairs(study: Study) -> list[str]:
    """What goes if the pairs must be drawn again. Nothing, if there are none or they are frozen."""
    if study.frozen_at or not study.seats.exists():
        return []
    losses = [f"This discards the {plural(study.pairs.in_use().count(), study.config.kind.item)} drawn."]
    if own := own_metrics(study):
        losses.append(f"Your scores for {listing(own)} go with them.")
    if study.state == Study.State.OPEN:
        losses.append("The study's link admits nobody until you draw again and open the study.")
    return losses


def report_discarded(request: Request, was_open: bool) -> None:
    closed = ", and the link admits nobody. Draw them, then open the study under Launch." if was_open else "."
    messages.warning(request, f"The pairs are discarded{closed}")


def asks_before_discarding(action: Action) -> Action:
    """For a quick action, which runs under the study's lock.

    Only the services know which changes discard the pairs. So the action is tried, and rolled back if
    it has discarded them unconfirmed.
    """

    @wraps(action)
    def guarded(request: Request, study: Study, **route: Any) -> HttpResponse | str:
        try:
            with transaction.atomic():
                study.lock()
                losses, was_open = lost_with_pairs(study), study.state == Study.State.OPEN
                outcome = action(request, study, **route)
                if losses and not study.seats.exists():
                    confirm(request, "Discard the pairs", *losses)
                    report_discarded(request, was_open)
                return outcome
        finally:
            study.refresh_from_db()

    return guarded
