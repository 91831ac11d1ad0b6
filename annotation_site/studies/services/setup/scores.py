"""A study's metric scores: ours, and the researcher's own."""

from collections.abc import Iterator, Sequence
from math import isnan

import pandas as pd
from django.db import transaction

import analysis
from analysis.config.settings import MetricSettings
from analysis.errors import grouped, suggest
from analysis.kinds import Kind
from analysis.metrics.catalog import metric_for, unavailable_signature
from analysis.metrics.own_scores import merge_own_scores
from analysis.progress import Progress, silent
from analysis.tables.reader import Upload
from analysis.tables.scores import read_scores
from annotation_site.studies.errors import NotFound
from annotation_site.studies.models import Pair, Study
from annotation_site.studies.services.batches import batched, in_short_transactions
from annotation_site.studies.services.fieldwork.status import require_design
from annotation_site.studies.services.setup.files import read_apart
from annotation_site.studies.tokens import new_token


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
    rows = study.pairs.values_list("name", "response_a", "response_b")
    texts = pd.DataFrame(rows, columns=["pair_id", "response_a", "response_b"])
    # The stored texts are what annotators saw, so nothing more is set aside.
    as_stored = {"include": None, "keep_reasoning": True}
    every_metric = (settings or study.config.metrics).model_copy(update=as_stored)
    scores = analysis.score(texts, only, settings=every_metric, progress=progress)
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
    return metric_notes(metric_entries(scores))


def add_own_scores(study: Study, file: Upload) -> list[str]:
    """Add or correct the researcher's metrics, from a table of `pair_id` and scores. Says what changed."""
    require_design(study)
    main = set(study.pairs.filter(kind=Kind.MAIN).values_list("name", flat=True))
    merge = merge_own_scores(score_table(study), read_apart(_read_own, [file]), file.name, main)
    changed = merge.scores[["pair_id", *merge.signatures]]
    changed.attrs = {"signatures": merge.signatures, "notes": {}}
    _merge(study, changed)
    return merge.notes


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


def _read_own(files: Sequence[Upload]) -> pd.DataFrame:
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
