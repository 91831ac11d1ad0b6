"""A study's metric scores: ours, and the researcher's own."""

from collections.abc import Callable, Iterator, Sequence
from math import isnan, nan

import pandas as pd
from django.db import transaction

import analysis
from analysis.config.settings import MetricSettings, StudyConfig
from analysis.errors import InputError, grouped, listing, suggest
from analysis.kinds import Kind, Level, StudyKind
from analysis.metrics.catalog import (
    METRICS,
    NO_OWN_METRICS,
    OPTIONAL_METRICS,
    Need,
    OwnMetrics,
    metric_for,
    metrics_with_a_named_model,
    score_columns,
    unavailable_signature,
)
from analysis.metrics.own_scores import Merge, merge_own_scores, supplied_signature
from analysis.progress import Progress, silent
from analysis.tables.reader import Upload
from analysis.tables.reading import Reading
from analysis.tables.scores import read_scores
from annotation_site.studies.errors import NotFound
from annotation_site.studies.models import Pair, Study
from annotation_site.studies.services.batches import batched, in_short_transactions
from annotation_site.studies.services.fieldwork.status import require_design
from annotation_site.studies.services.setup import plugins
from annotation_site.studies.services.setup.files import read_apart
from annotation_site.studies.tokens import new_token

SCORED_TEXTS = ("prompt", "response_a", "response_b", "source", "reference")


def rescore(
    study: Study,
    only: Sequence[str] | None = None,
    settings: MetricSettings | None = None,
    progress: Progress = silent,
    own: OwnMetrics = NO_OWN_METRICS,
) -> list[str]:
    """Add or renew metrics: `own` and `only`, or else all built-in ones. Returns notes for the researcher.

    `settings` names other models than the study's, and then becomes the study's.
    """
    require_design(study)
    texts = pd.DataFrame(study.pairs.values_list("name", *SCORED_TEXTS), columns=["pair_id", *SCORED_TEXTS])
    # The stored texts are what annotators saw, so nothing more is set aside.
    as_stored = {"include": None, "keep_reasoning": True}
    every_metric = (settings or study.config.metrics).model_copy(update=as_stored)
    plugins.require_plugins(study, only or [], own)
    if taken := [name for name in uploaded_metrics(study) if name in own or name in (only or ())]:
        raise InputError(
            f"The study has uploaded scores called {listing(taken)}. Remove them to compute new ones."
        )
    kept = [] if only or own else list(plugins.given_by(study))
    if only is None:
        defaults = default_metrics(study.config.model_copy(update={"metrics": every_metric}), texts)
        wanted = dict.fromkeys([] if own else [*defaults, *built_in_metrics(study)])
        only = [name for name in wanted if name not in [*own_metrics(study), *plugins.given_by(study)]]
    scores = score_pairs(texts, study.config, only, every_metric, progress, own)
    # A model that cannot be had today must not wipe out the scores that it gave before.
    renewed = [metric["name"] for metric in study.metrics if metric["name"] in scores]
    _merge(
        study,
        scores.drop(
            columns=[
                name for name in renewed if scores.attrs["signatures"][name] == unavailable_signature(name)
            ]
        ),
        settings,
    )
    notes = [*comparison_notes(study.config, texts), *metric_notes(metric_entries(scores))]
    if kept:
        command = plugins.command(study, f"rescore {study.name}", kept)
        notes.append(f"The scores of {listing(kept)} stay as they were. To renew them, run: {command}")
    return notes


def default_metrics(config: StudyConfig, pairs: pd.DataFrame) -> list[str]:
    """All of them or, where the study has no use for a similarity, the quick ones of one response."""
    if _compares(config, pairs):
        return [*METRICS, *metrics_with_a_named_model(config.metrics)]
    return [name for name, entry in METRICS.items() if entry.per_response and Need.EMOTION not in entry.needs]


def score_pairs(
    pairs: pd.DataFrame,
    config: StudyConfig,
    only: Sequence[str],
    settings: MetricSettings,
    progress: Progress,
    own: OwnMetrics = NO_OWN_METRICS,
) -> pd.DataFrame:
    """The columns that these metrics and `own` fill in this kind of study.

    `pairs` has `pair_id`, `SCORED_TEXTS`, and any of the metrics that came as a column of the study's files.
    """
    numbers = [name for name in pairs.select_dtypes(float) if name in only]
    texts = pairs[["pair_id", "prompt", "response_a", "response_b", *numbers]]
    single = config.kind == StudyKind.SINGLE
    if single:
        # A response with nothing to be compared with is scored against itself, for its own values.
        alone = (counterparts := _counterparts(pairs)) == ""
        texts = texts.assign(response_b=counterparts.mask(alone, pairs["response_a"]))
    per_response = config.kind != StudyKind.SIMILARITY
    scores = analysis.score(
        texts, only, settings=settings, custom=own, progress=progress, per_response=per_response
    )
    similarities = score_columns([*only, *own], settings.encoders, [*own, *numbers])
    with_own_values = [name for name in similarities if name in METRICS and METRICS[name].per_response]
    if single:
        scores.loc[alone.to_numpy(), list(similarities)] = nan
        scores = scores.drop(columns=[f"{name}_b" for name in with_own_values])
    return scores if _compares(config, pairs) else scores.drop(columns=with_own_values)


def comparison_notes(config: StudyConfig, pairs: pd.DataFrame) -> list[str]:
    """What single responses were compared with."""
    if config.kind != StudyKind.SINGLE:
        return []
    if not _compares(config, pairs):
        return [
            "There is no reference or source to compare a response with, so only its own values are scored."
        ]
    referenced = pairs["reference"].str.strip() != ""
    if referenced.all() or not referenced.any():
        return [
            f"The metrics compare each response with its {'reference' if referenced.all() else 'source'}."
        ]
    return [
        "The metrics compare a response with its reference. Some have none: their source, if any, is used."
    ]


def add_own_scores(
    study: Study, file: Upload, show_readings: Callable[[list[Reading]], None] | None = None
) -> list[str]:
    """Add or correct the researcher's metrics, from a table of `pair_id` and scores. Says what changed."""
    require_design(study)
    main = set(study.pairs.filter(kind=Kind.MAIN).values_list("name", flat=True))
    reading, notes, merge = read_apart(_read_and_merge, [file], score_table(study), main)
    if show_readings:
        show_readings([reading])
    changed = merge.scores[["pair_id", *merge.signatures]]
    changed.attrs = {"signatures": merge.signatures, "notes": {}}
    _merge(study, changed)
    return notes + merge.notes


def remove_own_metric(study: Study, name: str) -> None:
    own = own_metrics(study)
    if name not in own:
        remedy = suggest(name, own) if own else "It has none; built-in metrics stay."
        raise NotFound(f"The study has no uploaded metric '{name}'. {remedy}")
    with transaction.atomic():
        study.lock()
        study.metrics = [metric for metric in study.metrics if metric["name"] != name]
        study.save(update_fields=["metrics"])
    in_short_transactions(_replace_scores(study, [name], {}))


def built_in_metrics(study: Study) -> list[str]:
    own = own_metrics(study)
    stored = [metric["name"] for metric in study.metrics if metric["name"] not in own]
    return list(dict.fromkeys((metric_for(name) or OPTIONAL_METRICS[name]).name for name in stored))


def own_metrics(study: Study) -> list[str]:
    """Those that were uploaded, or that a plug-in gave."""
    others = [*uploaded_metrics(study), *plugins.given_by(study)]
    known = (metric["name"] for metric in study.metrics)
    return [name for name in known if name in others or not (metric_for(name) or name in OPTIONAL_METRICS)]


def uploaded_metrics(study: Study) -> list[str]:
    return [m["name"] for m in study.metrics if m["signature"] == supplied_signature(m["name"])]


def score_table(study: Study) -> pd.DataFrame:
    """`pair_id` and every metric, for the pairs in use."""
    metrics = [metric["name"] for metric in study.metrics]
    stored = study.pairs.in_use().values_list("name", "scores")
    rows = [(name, *map(values.get, metrics)) for name, values in stored]
    return pd.DataFrame(rows, columns=["pair_id", *metrics]).astype(dict.fromkeys(metrics, float))


def metric_entries(scores: pd.DataFrame) -> list[dict[str, str]]:
    signatures, notes = scores.attrs["signatures"], scores.attrs["notes"]
    given_by = scores.attrs.get("given_by", {})
    return [
        {"name": name, "signature": signatures.get(name, ""), "note": notes.get(name, "")}
        | ({"given_by": given_by[name]} if name in given_by else {})
        for name in scores.columns.drop("pair_id")
    ]


def metric_notes(entries: Sequence[dict[str, str]]) -> list[str]:
    """One line for each reason that scores are missing."""
    return grouped((entry["name"], entry["note"]) for entry in entries)


def scores_by_pair(scores: pd.DataFrame) -> dict[str, dict[str, float]]:
    """An undefined score is left out, since JSON has no NaN."""
    rows = scores.set_index("pair_id").to_dict("index")
    return {
        pair: {name: value for name, value in row.items() if not isnan(value)} for pair, row in rows.items()
    }


def _compares(config: StudyConfig, pairs: pd.DataFrame) -> bool:
    """Whether the similarity of two texts can bear on an answer."""
    if config.kind == StudyKind.SINGLE:
        return bool((_counterparts(pairs) != "").any())
    return any(scale.level not in (Level.PREFERENCE, Level.TEXT) for scale in config.scales)


def _counterparts(pairs: pd.DataFrame) -> pd.Series:
    """What each single response is compared with: its reference, or else its source."""
    reference, source = pairs["reference"].str.strip(), pairs["source"].str.strip()
    return reference.mask(reference == "", source)


def _read_and_merge(
    files: Sequence[Upload], current: pd.DataFrame, main: set[str]
) -> tuple[Reading, list[str], Merge]:
    """In one step, so that a subprocess sends back only the scores of the study's pairs."""
    own = read_scores(files[0])
    return own.reading, own.notes, merge_own_scores(current, own.frame, files[0].name, main)


def _merge(study: Study, scores: pd.DataFrame, settings: MetricSettings | None = None) -> None:
    """The study lists a new metric only once every pair has it."""
    in_short_transactions(_replace_scores(study, list(scores), scores_by_pair(scores)))
    with transaction.atomic():
        study.lock()
        entries = {entry["name"]: entry for entry in study.metrics + metric_entries(scores)}
        study.metrics = list(entries.values())
        if settings and settings != study.config.metrics:
            study.built["metrics"] = study.requested["metrics"] = settings.model_dump(mode="json")
            study.revision = new_token()
        study.save()


def _replace_scores(study: Study, metrics: list[str], new: dict[str, dict[str, float]]) -> Iterator[None]:
    for keys in batched(list(study.pairs.values_list("pk", flat=True)), 20):
        pairs = Pair.objects.filter(pk__in=keys).select_for_update(no_key=True)
        for pk, name, old in list(pairs.values_list("pk", "name", "scores")):
            kept = {metric: value for metric, value in old.items() if metric not in metrics}
            Pair.objects.filter(pk=pk).update(scores=kept | new.get(name, {}))
        yield
