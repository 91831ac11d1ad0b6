"""Extending a study. A wave only adds: no pair, seat or answer that exists changes."""

import pandas as pd
from django.db import transaction

from analysis.design.gold import with_gold
from analysis.design.items import PlannedItem
from analysis.design.seating import seat_pairs
from analysis.design.waves import more_pairs, more_pairs_for_comparison, wave_settings, with_raters
from analysis.errors import InputError, listing, plural
from analysis.kinds import Kind, StudyKind
from analysis.limits import MAX_ITEMS, MAX_MAIN_PAIRS, MAX_SEATS
from analysis.metrics.catalog import NO_OWN_METRICS, OwnMetrics
from analysis.metrics.models.keeping import encoders_kept
from analysis.progress import Progress, silent
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Answer, Item, Pair, Study, Wave
from annotation_site.studies.services.fieldwork.status import require_design
from annotation_site.studies.services.setup import build, plugins, scores
from annotation_site.studies.services.setup.files import source_files
from annotation_site.studies.services.setup.pools import stored_pool

PAIR_FIELDS = ["kind", "prompt_id", "model_a", "model_b", "response_a", "response_b", "left_out"]


def check_extension(
    study: Study,
    main_pairs: int = 0,
    raters_per_pair: int = 0,
    annotators: int = 0,
    own: OwnMetrics = NO_OWN_METRICS,
) -> None:
    """All that can be refused before the slow work."""
    require_design(study)
    if study.simulated:
        raise Refused("A simulated study cannot be extended. Extend the study that it rehearsed.")
    if bool(main_pairs) == bool(raters_per_pair):
        raise InputError("Give either a number of further pairs, or a higher number of raters for each pair.")
    if not (
        0 <= main_pairs <= MAX_MAIN_PAIRS and all(0 <= n <= MAX_SEATS for n in (raters_per_pair, annotators))
    ):
        raise InputError(f"A study may have 1 to {MAX_MAIN_PAIRS:,} main pairs and 1 to {MAX_SEATS:,} seats.")
    if main_pairs and not study.files.exists():
        raise Refused("The study's files were too large to keep, so only more raters can be added.")
    if main_pairs:
        plugins.require_plugins(
            study, study.config.design.sampled_by, own, f"extend {study.name} --main-pairs {main_pairs}"
        )
    signatures = {metric["name"]: metric["signature"] for metric in study.metrics}
    if changed := [name for name, metric in own.items() if metric.method not in signatures.get(name, "")]:
        raise Refused(
            f"The study's pairs were not scored by {listing(changed)} as it is today. "
            "Run `pairjury rescore` with the same --plugin first."
        )
    fewest = min(study.pairs.filter(left_out="").main_raters().values(), default=raters_per_pair)
    if 0 < raters_per_pair <= fewest:
        raise InputError(f"Every pair has {plural(fewest, 'rater')} or more already. Give the number in all.")


def extend(
    study: Study,
    main_pairs: int = 0,
    raters_per_pair: int = 0,
    annotators: int = 0,
    progress: Progress = silent,
    own: OwnMetrics = NO_OWN_METRICS,
) -> Wave:
    """Add `main_pairs` further pairs, or raise every pair to `raters_per_pair`, on new seats.

    The new seats hold the study's halo, catch and gold pairs, and repeats of their own.
    """
    study.refresh_from_db()
    check_extension(study, main_pairs, raters_per_pair, annotators, own)
    before, config = _version(study), study.config
    rows = study.pairs.in_use().values_list("pk", "name", *PAIR_FIELDS)
    stored = pd.DataFrame(rows, columns=["pk", "pair_id", *PAIR_FIELDS])
    raters_now = config.design.raters_per_pair + sum(wave.added_raters for wave in study.waves.all())
    usable = stored[stored["left_out"] == ""]
    if main_pairs:
        mains, new, pool = _draw_more(study, stored, main_pairs, progress, own)
        mains = with_raters(mains, config.design, raters_now)
    else:
        mains, new = usable.assign(raters=raters_per_pair - usable["pk"].map(study.pairs.main_raters())), []
        mains = mains[mains["raters"] > 0].astype({"raters": int})
        pool = pd.DataFrame()
    number = study.waves.count() + 1
    settings = wave_settings(config.design, number, mains["raters"], annotators)
    seating = seat_pairs(
        pd.concat([mains, usable[usable["kind"] != Kind.MAIN]], ignore_index=True), settings, config.kind
    )
    seats = with_gold(seating.seats, usable.loc[usable["kind"] == Kind.GOLD, "pair_id"].tolist(), settings)
    _check_size(study, seats)
    blueprint = build.Blueprint(config, new, seats, study.metrics, seating.notes, pool)
    with build.staged_wave(blueprint, after=study) as wave, transaction.atomic():
        study.lock()
        if _version(study) != before:
            raise Refused("The study changed while the wave was being drawn. Try again.")
        wave.study, wave.number, wave.added_raters = study, number, max(0, raters_per_pair - raters_now)
        wave.looked = Answer.objects.filter(sitting__study=study).exists()
        wave.save()
        study.admission_limit += build.ADMISSIONS_PER_SEAT * len(seating.seats)
        study.save(update_fields=["admission_limit"])
    return wave


def wave_summary(wave: Wave) -> str:
    """What was added, and what the researcher may have to do next."""
    assert wave.study
    sizes = " or ".join(map(str, sorted(set(wave.seats.values_list("size", flat=True)))))
    added = wave.pairs.filter(kind=Kind.MAIN).count()
    item = "response" if wave.study.config.kind == StudyKind.SINGLE else "pair"
    what = plural(added, item) if added else f"more ratings of the same {item}s"
    lines = [f"Wave {wave.number}: {what}, on {plural(wave.seats.count(), 'seat')} of {sizes} items."]
    if wave.number == 1:
        return lines[0]
    scored = {name for values in wave.pairs.values_list("scores", flat=True) for name in values}
    if added and (own := [name for name in scores.own_metrics(wave.study) if name not in scored]):
        lines.append(f"The new pairs have no scores for {listing(own)} yet.")
    if wave.study.state != Study.State.OPEN:
        lines.append("Open the study to admit people.")
    return " ".join(lines)


@encoders_kept()
def _draw_more(
    study: Study, stored: pd.DataFrame, count: int, progress: Progress, own: OwnMetrics
) -> tuple[pd.DataFrame, list[Pair], pd.DataFrame]:
    """The new pairs as a table and as rows to store, and the pool if they are weighted."""
    material = build.read_material(source_files(study), study.columns, study.config, progress, own)
    used = stored[stored["kind"].isin([Kind.MAIN, Kind.HALO])]
    if rejected := list(study.rejected_pairs.values()):
        used = pd.concat(
            [used, pd.DataFrame(rejected).rename(columns={"name": "pair_id"})], ignore_index=True
        )
    source = material.texts, study.config.design, material.score, study.config.kind, used
    if (pool := stored_pool(study)).empty:
        pairs = more_pairs(*source, count)
    else:
        earlier = [wave.pairs.filter(kind=Kind.MAIN).count() for wave in study.waves.defer("pool")]
        pairs, pool = more_pairs_for_comparison(*source, [*earlier, count], pool)
    values = material.score_chosen(pairs, scores.built_in_metrics(study))
    return pairs, build.unsaved_pairs(pairs, scores.scores_by_pair(values)), pool


def _check_size(study: Study, seats: list[list[PlannedItem]]) -> None:
    items = Item.objects.filter(seat__wave__study=study).count() + sum(map(len, seats))
    if items > MAX_ITEMS or study.seats.count() + len(seats) > MAX_SEATS:
        raise InputError(f"A study may have {MAX_SEATS:,} seats and {MAX_ITEMS:,} items over all its waves.")


def _version(study: Study) -> tuple[object, ...]:
    return list(study.waves.values_list("pk")), study.metrics
