"""Applying the quality rules, and the one owner of the cached flags and running agreement."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from math import isnan

import pandas as pd

from analysis.kinds import RULINGS, Action, Kind, Level, SittingState
from analysis.quality import Assessment
from annotation_site.studies import sql
from annotation_site.studies.models import Answer, Event, Sitting, Study
from annotation_site.studies.services.batches import in_short_transactions
from annotation_site.studies.services.fieldwork.ratings import assess_sittings, rated_items
from annotation_site.studies.services.fieldwork.seats import settle_seat


def end_paid_round(sitting: Sitting, round_: int, now: datetime) -> None:
    """Judge someone who has earned a code, so that nobody is paid for a later round that cannot count.

    `disagrees` depends on others, and waits for `refresh`.
    """
    study = sitting.study
    items = rated_items(Answer.objects.of(study).filter(sitting=sitting))
    [assessment] = assess_sittings(study, [sitting], items).values()
    reason = assessment.exclusion
    # A researcher who has already ruled on this person is not overruled.
    exclude = bool(reason) and not sitting.events.filter(action__in=RULINGS).exists()
    if exclude:
        Event.objects.create(study=study, sitting=sitting, action=Action.EXCLUDED, reason=reason)
    Sitting.objects.filter(pk=sitting.pk).update(
        paid_round=round_,
        finished_at=now if sitting.state == SittingState.FINISHED else None,
        flags=assessment.flags,
        excluded=sitting.excluded or exclude,
    )
    settle_seat(sitting)


def is_current(study: Study) -> bool:
    return study.reviewed == study.changes


def refresh(study: Study) -> None:
    """Bring the flags and the running agreement up to date."""
    with sql.snapshot():
        study.refresh_from_db()
        if is_current(study):
            return
        sittings, items = list(study.sittings.all()), rated_items(Answer.objects.of(study))
    from analysis.stats.alpha import REPORTED_ALPHA, alpha

    main = [
        item for own in items.values() for item in own.values() if item.counted and item.kind == Kind.MAIN
    ]
    agreement = {}
    for scale in study.config.scales:
        if scale.level != Level.TEXT:
            exported = pd.DataFrame(
                [scale.export(item.ratings[scale.name]) for item in main], columns=[scale.name]
            )
            value = alpha(
                [item.pair_id for item in main], scale.numbers(exported), REPORTED_ALPHA[scale.level]
            )
            agreement[scale.name] = None if isnan(value) else value
    finished = [sitting for sitting in sittings if sitting.state == SittingState.FINISHED]
    in_short_transactions(_store_review(study, assess_sittings(study, finished, items), agreement))


def _store_review(
    study: Study, assessments: Mapping[str, Assessment], agreement: dict[str, float | None]
) -> Iterator[object]:
    """Of two reviews at once, the one that saw more changes has the last word."""
    reviewed = study.changes
    study.lock()
    if study.reviewed < reviewed:
        study.agreement, study.reviewed = agreement, reviewed
        study.save(update_fields=["agreement", "reviewed"])
        finished = study.sittings.filter(state=SittingState.FINISHED, study__reviewed=reviewed)
        for name, stored in list(finished.values_list("pseudonym", "flags")):
            if name in assessments and assessments[name].flags != stored:
                yield finished.filter(pseudonym=name).update(flags=assessments[name].flags)
