"""A study's metric scores: ours, and the researcher's own."""

from collections.abc import Sequence
from math import isnan

import pandas as pd
from django.db import transaction

import analysis
from analysis.config.settings import MetricSettings
from analysis.errors import InputError, counted, grouped, listing
from analysis.metrics.catalog import metric_for
from analysis.progress import Progress, silent
from analysis.tables.reader import Upload
from analysis.tables.scores import read_scores
from annotation_site.studies.models import Pair, Study
from annotation_site.studies.services.status import require_design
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
    every_metric = (settings or study.config.metrics).model_copy(update={"include": None})
    scores = analysis.score(texts, only, settings=every_metric, progress=progress)
    # A model that cannot be had today must not wipe out the scores that it gave before.
    renewed = [metric["name"] for metric in study.metrics if metric["name"] in scores]
    _merge(study, scores.drop(columns=[name for name in renewed if scores[name].isna().all()]), settings)
    return metric_notes(metric_entries(scores))


def add_own_scores(study: Study, file: Upload) -> list[str]:
    """Add the researcher's metrics from a table of `pair_id` and scores. Returns what they should know."""
    scores = read_scores(file)
    if taken := [name for name in scores.columns if metric_for(name.lower())]:
        raise InputError(f"{file.name}: {listing(taken)} names a built-in metric. Rename your column.")
    matched = scores["pair_id"].isin(list(study.pairs.values_list("name", flat=True)))
    if not matched.any():
        raise InputError(f"{file.name}: no pair_id is one of this study's. Take the ids from its export.")
    main = set(study.pairs.filter(kind="main").values_list("name", flat=True))
    notes = []
    if lacking := sorted(main - set(scores["pair_id"])):
        notes.append(f"{file.name} has no row for {counted(len(lacking), 'main pair')}: {listing(lacking)}.")
    if not matched.all():
        notes.append(f"{file.name} has ids that the study lacks: {listing(scores['pair_id'][~matched])}.")
    scores = scores[matched]
    scores.attrs = {
        "signatures": {name: f"{name}|supplied by the researcher" for name in scores},
        "notes": {},
    }
    _merge(study, scores)
    return notes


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


@transaction.atomic
def _merge(study: Study, scores: pd.DataFrame, settings: MetricSettings | None = None) -> None:
    study.lock()
    new = scores_by_pair(scores)
    for pair_id, name, old in list(study.pairs.values_list("id", "name", "scores")):
        kept = {metric: value for metric, value in old.items() if metric not in scores.columns}
        Pair.objects.filter(pk=pair_id).update(scores=kept | new.get(name, {}))
    study.metrics = list({entry["name"]: entry for entry in study.metrics + metric_entries(scores)}.values())
    if settings and settings != study.config.metrics:
        study.built["metrics"] = study.requested["metrics"] = settings.model_dump(mode="json")
        study.revision = new_token()
    study.save()
