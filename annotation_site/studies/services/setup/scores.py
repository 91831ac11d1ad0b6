"""A study's metric scores: ours, and the researcher's own."""

from collections.abc import Callable, Iterator, Sequence
from math import isnan, nan

import pandas as pd
from django.db import transaction

import analysis
from analysis.config.settings import MetricSettings, StudyConfig
from analysis.errors import grouped, suggest
from analysis.kinds import Kind, Level, StudyKind
from analysis.metrics.catalog import METRICS, Need, metric_for, score_columns, unavailable_signature
from analysis.metrics.own_scores import merge_own_scores
from analysis.progress import Progress, silent
from analysis.tables.reader import Upload
from analysis.tables.reading import Reading
from analysis.tables.scores import Scores, read_scores
from annotation_site.studies.errors import NotFound
from annotation_site.studies.models import Pair, Study
from annotation_site.studies.services.batches import batched, in_short_transactions
from annotation_site.studies.services.fieldwork.status import require_design
from annotation_site.studies.services.setup.files import read_apart
from annotation_site.studies.tokens import new_token

SCORED_TEXTS = ("response_a", "response_b", "source", "reference")


def rescore(
    study: Study,
    only: Sequence[str] | None = None,
    settings: MetricSettings | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Add or renew built-in metrics (all of them by default). Returns what the researcher should know.

    `settings` names other models than the study's, and then becomes the study's.
    """
    require_design(study)
    texts = pd.DataFrame(study.pairs.values_list("name", *SCORED_TEXTS), columns=["pair_id", *SCORED_TEXTS])
    # The stored texts are what annotators saw, so nothing more is set aside.
    as_stored = {"include": None, "keep_reasoning": True}
    every_metric = (settings or study.config.metrics).model_copy(update=as_stored)
    if only is None:
        only = list(dict.fromkeys([*default_metrics(study.config, texts), *built_in_metrics(study)]))
    scores = score_pairs(texts, study.config, only, every_metric, progress)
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
    return [*comparison_notes(study.config, texts), *metric_notes(metric_entries(scores))]


def default_metrics(config: StudyConfig, pairs: pd.DataFrame) -> list[str]:
    """All of them or, where the study has no use for a similarity, the quick ones of one response."""
    if _compares(config, pairs):
        return list(METRICS)
    return [name for name, entry in METRICS.items() if entry.per_response and Need.EMOTION not in entry.needs]


def score_pairs(
    pairs: pd.DataFrame,
    config: StudyConfig,
    only: Sequence[str],
    settings: MetricSettings,
    progress: Progress,
) -> pd.DataFrame:
    """The columns that these metrics fill in this kind of study. `pairs` has `pair_id` and `SCORED_TEXTS`."""
    texts, single = pairs[["pair_id", "response_a", "response_b"]], config.kind == StudyKind.SINGLE
    if single:
        # A response with nothing to be compared with is scored against itself, for its own values.
        alone = (counterparts := _counterparts(pairs)) == ""
        texts = texts.assign(response_b=counterparts.mask(alone, pairs["response_a"]))
    per_response = config.kind != StudyKind.SIMILARITY
    scores = analysis.score(texts, only, settings=settings, progress=progress, per_response=per_response)
    similarities = score_columns(only, settings.encoders)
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
    own = read_apart(_read_own, [file])
    if show_readings:
        show_readings([own.reading])
    merge = merge_own_scores(score_table(study), own.frame, file.name, main)
    changed = merge.scores[["pair_id", *merge.signatures]]
    changed.attrs = {"signatures": merge.signatures, "notes": {}}
    _merge(study, changed)
    return own.notes + merge.notes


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
    entries = (metric_for(metric["name"]) for metric in study.metrics)
    return list(dict.fromkeys(entry.name for entry in entries if entry))


def own_metrics(study: Study) -> list[str]:
    return [metric["name"] for metric in study.metrics if not metric_for(metric["name"])]


def score_table(study: Study) -> pd.DataFrame:
    """`pair_id` and every metric, for the pairs in use."""
    metrics = [metric["name"] for metric in study.metrics]
    stored = study.pairs.in_use().values_list("name", "scores")
    rows = [(name, *map(values.get, metrics)) for name, values in stored]
    return pd.DataFrame(rows, columns=["pair_id", *metrics]).astype(dict.fromkeys(metrics, float))


def metric_entries(scores: pd.DataFrame) -> list[dict[str, str]]:
    signatures, notes = scores.attrs["signatures"], scores.attrs["notes"]
    return [
        {"name": name, "signature": signatures.get(name, ""), "note": notes.get(name, "")}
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


def _read_own(files: Sequence[Upload]) -> Scores:
    return read_scores(files[0])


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
