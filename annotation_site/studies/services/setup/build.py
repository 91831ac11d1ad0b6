"""Computing a whole design away from the database, then giving it to a study all at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

import pandas as pd

from analysis.config.questions import Graded
from analysis.config.settings import MetricSettings, StudyConfig
from analysis.design.gold import with_gold
from analysis.design.items import PlannedItem
from analysis.design.sampling import draw_sample
from analysis.design.seating import seat_pairs
from analysis.errors import listing
from analysis.kinds import Kind
from analysis.markdown import render_markdown
from analysis.metrics.catalog import NO_OWN_METRICS, OwnMetrics, metric_for, score_columns
from analysis.metrics.corpus import settle_language
from analysis.metrics.models.keeping import encoders_kept
from analysis.progress import Progress, silent
from analysis.quality import words_shown
from analysis.tables.reader import Upload
from analysis.tables.reading import Reading
from analysis.tables.texts import Texts
from annotation_site.studies.models import Item, Pair, Seat, Sitting, Study, Wave
from annotation_site.studies.services.batches import insert_in_batches
from annotation_site.studies.services.cleanup import discard, discarded_unless_attached
from annotation_site.studies.services.fieldwork.seats import restart_previews
from annotation_site.studies.services.fieldwork.steps import outline
from annotation_site.studies.services.setup.files import read_study_texts
from annotation_site.studies.services.setup.pools import pool_as_json, stored_pool
from annotation_site.studies.services.setup.scores import (
    comparison_notes,
    default_metrics,
    metric_entries,
    score_pairs,
    scores_by_pair,
)
from annotation_site.studies.tokens import new_token

# Replacements cost money, so admissions pause once this many for each seat have earned a code.
ADMISSIONS_PER_SEAT = 2
TEXTS = ("prompt", "response_a", "response_b", "source", "reference")


@dataclass(frozen=True)
class Blueprint:
    config: StudyConfig
    pairs: list[Pair]
    seats: list[list[PlannedItem]]
    metrics: list[dict[str, str]]
    notes: list[str]
    pool: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True)
class Material:
    """What pairs are drawn from, and how candidates are scored."""

    texts: Texts
    config: StudyConfig
    settings: MetricSettings
    progress: Progress
    own: OwnMetrics

    def score(self, pairs: pd.DataFrame, only: Sequence[str]) -> pd.DataFrame:
        own = {name: metric for name, metric in self.own.items() if name in only}
        return score_pairs(pairs, self.config, only, self.settings, self.progress, own)

    def score_chosen(self, pairs: pd.DataFrame, only: Sequence[str]) -> pd.DataFrame:
        """All that a study stores: these metrics, the user's own, and the scores that came with the pairs."""
        if numbers := self.texts.numbers:
            given = self.texts.frame.set_index("pair_id")[numbers]
            pairs = pairs.drop(columns=numbers, errors="ignore").join(given, on="pair_id")
        return score_pairs(pairs, self.config, [*only, *numbers], self.settings, self.progress, self.own)


def read_material(
    files: Sequence[Upload],
    columns: Mapping[str, str],
    config: StudyConfig,
    progress: Progress,
    own: OwnMetrics = NO_OWN_METRICS,
) -> Material:
    named = [*(config.metrics.include or ()), *config.design.sampled_by]
    numbers = [name for name in named if name not in own and not metric_for(name)]
    texts = read_study_texts(files, columns, config, numbers)
    # The pool and the chosen pairs are scored as they were imported, and in the whole corpus's language.
    settings = settle_language(config.metrics, texts.responses).model_copy(update={"keep_reasoning": True})
    return Material(texts, config, settings, progress, own)


@encoders_kept()
def draw_blueprint(
    files: Sequence[Upload],
    columns: Mapping[str, str],
    config: StudyConfig,
    progress: Progress = silent,
    show_readings: Callable[[list[Reading]], None] | None = None,
    own: OwnMetrics = NO_OWN_METRICS,
) -> Blueprint:
    """Import, sample, score and seat. Slow, and so never done inside a transaction."""
    material = read_material(files, columns, config, progress, own)
    # Fails before slow work.
    score_columns(config.metrics.include, config.metrics.encoders, [*own, *material.texts.numbers])
    if show_readings:
        show_readings(material.texts.readings)
    sample = draw_sample(material.texts, config.design, material.score, config.kind)
    seating = seat_pairs(sample.pairs, sample.settings, config.kind)
    # The report compares halo pairs with the lowest quartile, so the stratifying metric is always kept.
    stratifier = [config.design.stratify_by] if sample.pairs["stratum"].notna().any() else []
    # Where the comparison does not steer the pairs, it may name a metric that is uploaded later.
    compared = [name for name in config.design.compare or () if name in sample.pool or metric_for(name)]
    listed = config.metrics.include
    wanted = default_metrics(config, sample.pairs) if listed is None else listed
    scores = material.score_chosen(sample.pairs, [*wanted, *stratifier, *compared])
    notes = [
        material.texts.notes,
        sample.notes,
        seating.notes,
        comparison_notes(config, sample.pairs),
        _unchecked(config),
    ]
    return Blueprint(
        config=config.model_copy(
            update={"design": sample.settings, "decoding": material.texts.decoding or config.decoding}
        ),
        pairs=unsaved_pairs(sample.pairs, scores_by_pair(scores)) + _gold_pairs(config),
        seats=with_gold(seating.seats, list(config.seated_gold), sample.settings),
        metrics=metric_entries(scores),
        notes=list(dict.fromkeys(chain(*notes))),
        pool=sample.pool,
    )


@contextmanager
def staged_wave(blueprint: Blueprint, after: Study | None = None) -> Iterator[Wave]:
    """Store the pairs and seats for the block to give to a study. It may extend the study `after`."""
    wave = Wave.objects.create(pool=pool_as_json(blueprint.pool))
    with discarded_unless_attached(Wave.objects.filter(pk=wave.pk)):
        for pair in blueprint.pairs:
            pair.pk, pair.wave = None, wave
        insert_in_batches(blueprint.pairs, size=20)
        insert_in_batches(
            Seat(wave=wave, number=number, size=len(items))
            for number, items in enumerate(blueprint.seats, 1 + (after.seats.count() if after else 0))
        )
        pair_ids = dict(
            chain(
                after.pairs.values_list("name", "id") if after else (), wave.pairs.values_list("name", "id")
            )
        )
        insert_in_batches(
            Item(seat=seat, position=position, pair_id=pair_ids[name], kind=kind, swapped=swapped)
            for seat, items in zip(wave.seats.all(), blueprint.seats, strict=True)
            for position, (name, kind, swapped) in enumerate(items, 1)
        )
        yield wave


def attach_design(study: Study, wave: Wave, blueprint: Blueprint) -> None:
    """Replace the design of a study that the caller has locked."""
    discard(Wave.objects.filter(study=study))
    Wave.objects.filter(pk=wave.pk).update(study=study)
    restart_previews(study)
    study.metrics, study.notes = blueprint.metrics, blueprint.notes
    study.admission_limit = ADMISSIONS_PER_SEAT * len(blueprint.seats)
    store_config(study, blueprint.config)


def stored_blueprint(study: Study) -> Blueprint:
    """The first wave, which is what the settings describe."""
    seats: dict[int, list[PlannedItem]] = {}
    items = Item.objects.filter(seat__wave__study=study, seat__wave__number=1).order_by(
        "seat__number", "position"
    )
    for seat, name, kind, swapped in items.values_list("seat", "pair__name", "kind", "swapped"):
        seats.setdefault(seat, []).append(PlannedItem(name, Kind(kind), swapped))
    return Blueprint(
        study.config,
        list(study.pairs.filter(wave__number=1)),
        list(seats.values()),
        study.metrics,
        study.notes,
        stored_pool(study, wave=1),
    )


def store_config(study: Study, config: StudyConfig) -> None:
    if outline(config) != outline(study.config):
        restart_previews(study)
    study.built, study.revision = config.model_dump(mode="json"), new_token()
    study.save()


def discard_design(study: Study) -> None:
    Sitting.with_previews.filter(study=study, preview=True).delete()
    discard(Wave.objects.filter(study=study))
    study.metrics, study.notes = [], []


def render_pages(pairs: Sequence[Pair]) -> None:
    render = cache(render_markdown)  # A prompt or response is often in several pairs.
    for pair in pairs:
        for text in TEXTS:
            setattr(pair, f"{text}_html", render(getattr(pair, text)))


def _gold_pairs(config: StudyConfig) -> list[Pair]:
    unknown = {"stratum": None, "prompt_id": "", "model_a": "", "model_b": ""}
    rows = [dict(item, pair_id=name, kind=Kind.GOLD, **unknown) for name, item in config.seated_gold.items()]
    return unsaved_pairs(pd.DataFrame(rows), {name: {} for name in config.seated_gold})


def _unchecked(config: StudyConfig) -> list[str]:
    unchecked = (scale for scale in config.scales if isinstance(scale, Graded) and scale.identical is None)
    names = [scale.name for scale in unchecked if config.design.catch_pairs]
    return [f"Catch pairs do not check {listing(names)}: set `identical` for that."] if names else []


def unsaved_pairs(pairs: pd.DataFrame, scores: Mapping[str, dict[str, float]]) -> list[Pair]:
    unsaved = [
        Pair(
            name=row["pair_id"],
            stratum=None if pd.isna(row["stratum"]) else row["stratum"],
            words=words_shown(row["response_a"], row["response_b"]),
            scores=scores[row["pair_id"]],
            **{column: row[column] for column in ("kind", "prompt_id", "model_a", "model_b", *TEXTS)},
        )
        for row in pairs.to_dict("records")
    ]
    render_pages(unsaved)
    return unsaved
