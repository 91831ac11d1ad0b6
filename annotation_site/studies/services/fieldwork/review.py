"""Applying the quality rules, and the one owner of the cached flags and running agreement."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from math import isnan
from statistics import fmean

from analysis.config.settings import StudyConfig
from analysis.kinds import Kind
from analysis.quality import Assessment, Rated, assess
from annotation_site.studies.models import Event, Sitting, Study
from annotation_site.studies.services.batches import in_short_transactions
from annotation_site.studies.services.fieldwork.ratings import RatedItem, rated_items
from annotation_site.studies.services.fieldwork.seats import settle_seat

Items = Mapping[int, Mapping[int, RatedItem]]
DECISIONS = (Event.Action.EXCLUDED, Event.Action.REINSTATED)


def finish_sitting(sitting: Sitting, now: datetime) -> None:
    """Judge a sitting that has just ended. `disagrees` depends on others, and waits for `refresh`."""
    assessment = _assess(sitting.study.config, rated_items(pk=sitting.pk)[sitting.pk].values())
    # A researcher who has already ruled on this person is not overruled.
    exclude = assessment.excludes and not sitting.events.filter(action__in=DECISIONS).exists()
    if exclude:
        reason = f"failed all {assessment.catch_pairs} catch pairs"
        Event.objects.create(
            study=sitting.study, sitting=sitting, action=Event.Action.EXCLUDED, reason=reason
        )
    Sitting.objects.filter(pk=sitting.pk).update(
        finished_at=now, flags=_flags(sitting, assessment), excluded=sitting.excluded or exclude
    )
    settle_seat(sitting)


def is_current(study: Study) -> bool:
    return study.reviewed == study.changes


def refresh(study: Study) -> None:
    """Bring the flags and the running agreement up to date."""
    study.refresh_from_db()
    if is_current(study):
        return
    from analysis.stats.alpha import alpha

    sittings = list(study.sittings.filter(state=Sitting.State.FINISHED))
    items = rated_items(study=study, state=Sitting.State.FINISHED)
    flags = all_flags(study.config, sittings, items)
    main = _counted_main(sittings, items)
    agreement = {}
    for scale in study.config.scales:
        value = alpha([item.pair_id for item in main], [item.ratings[scale.name] for item in main])
        agreement[scale.name] = None if isnan(value) else value

    in_short_transactions(_store_review(study, flags, agreement))


def _store_review(
    study: Study, flags: Mapping[int, dict[str, str]], agreement: dict[str, float | None]
) -> Iterator[object]:
    """Of two reviews at once, the one that saw more changes has the last word."""
    reviewed = study.changes
    study.lock()
    if study.reviewed < reviewed:
        study.agreement, study.reviewed = agreement, reviewed
        study.save(update_fields=["agreement", "reviewed"])
        finished = study.sittings.filter(state=Sitting.State.FINISHED, study__reviewed=reviewed)
        for pk, stored in list(finished.values_list("pk", "flags")):
            if flags.get(pk, stored) != stored:
                yield finished.filter(pk=pk).update(flags=flags[pk])


def all_flags(config: StudyConfig, sittings: Sequence[Sitting], items: Items) -> dict[int, dict[str, str]]:
    """Every flag of every finished sitting, by its id. Co-raters are the others who count."""
    given: dict[tuple[str, str], list[int]] = defaultdict(list)
    for item in _counted_main(sittings, items):
        for scale, value in item.ratings.items():
            given[item.pair_id, scale].append(value)
    totals = {key: (sum(values), len(values)) for key, values in given.items()}

    flags = {}
    for sitting in (sitting for sitting in sittings if sitting.state == Sitting.State.FINISHED):
        own, others = items[sitting.pk].values(), {}
        for item in (item for item in own if item.kind == Kind.MAIN):
            for scale, value in item.ratings.items():
                total, raters = totals.get((item.pair_id, scale), (0, 0))
                if raters > sitting.counted:
                    others[item.pair_id, scale] = (total - value * sitting.counted) / (
                        raters - sitting.counted
                    )
        flags[sitting.pk] = _flags(sitting, _assess(config, own, others))
    return flags


def _counted_main(sittings: Iterable[Sitting], items: Items) -> list[RatedItem]:
    counted = (item for sitting in sittings if sitting.counted for item in items[sitting.pk].values())
    return [item for item in counted if item.kind == Kind.MAIN and not item.left_out]


def _assess(
    config: StudyConfig, items: Iterable[RatedItem], others: Mapping[tuple[str, str], float] | None = None
) -> Assessment:
    rated = [
        Rated(item.pair_id, item.kind, item.ratings, fmean(item.seconds.values()), item.words)
        for item in items
        if not item.left_out
    ]
    return assess(rated, config.catch_answers, config.quality, others)


def _flags(sitting: Sitting, assessment: Assessment) -> dict[str, str]:
    if not sitting.checks_failed:
        return assessment.flags
    evidence = [
        assessment.flags.get("attention"),
        f"missed {sitting.checks_failed} of the instructed answers",
    ]
    return assessment.flags | {"attention": "; ".join(filter(None, evidence))}
