"""The rows of `ratings.csv`: all of them for the export, or a page of them for the API."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from analysis.config.settings import StudyConfig
from analysis.kinds import WEIGHT, Kind
from analysis.tables.bundle import COLUMNS
from annotation_site.studies import sql
from annotation_site.studies.models import Answer, Study
from annotation_site.studies.services.fieldwork.ratings import RatedItem, rated_items
from annotation_site.studies.services.setup.pools import stored_weights


def answer_columns(config: StudyConfig, weighted: bool = False) -> dict[str, str]:
    """The columns after the fixed ones, with their dtypes: each scale's, the models', and any weight."""
    scales = {name: dtype for scale in config.scales for name, dtype in scale.columns.items()}
    models = {name: "str" for name in _model_columns(config) if name not in scales}
    return scales | models | ({WEIGHT: "float64"} if weighted else {})


def rating_row(
    config: StudyConfig, annotator: str, item: RatedItem, weights: Mapping[str, float]
) -> dict[str, Any]:
    fixed = (annotator, item.pair_id, item.prompt_id, item.kind, item.counted)
    row = dict(zip(COLUMNS["ratings"], fixed, strict=True))
    for scale in config.scales:
        row |= (
            scale.export(item.ratings[scale.name])
            if scale.name in item.ratings
            else dict.fromkeys(scale.columns)
        )
    for column, model in zip(_model_columns(config), item.models, strict=False):
        row.setdefault(column, model)  # A study stored by 0.1.0 may have a scale of this name.
    if weights:
        row[WEIGHT] = weights[item.pair_id] if item.kind in (Kind.MAIN, Kind.REPEAT) else None
    return row


def row_keys(study: Study, **filters: Any) -> QuerySet[Any]:
    """The keys of the rows that match, in the export's order. `name` and `prompt_id` are the pair's."""
    # Every row has an answer in the first round, and a seat's items are stored in the order shown.
    answers = Answer.objects.exported(study).filter(round=1).order_by("sitting_id", "item_id")
    if of_pair := {key: filters.pop(key) for key in ("name", "prompt_id") if key in filters}:
        answers = answers.filter(item__pair__in=study.pairs.filter(**of_pair))
    return answers.filter(**filters).values_list("sitting_id", "sitting__pseudonym", "item_id")


def read_rows(study: Study, keys: Sequence[tuple[int, str, int]]) -> list[dict[str, Any]]:
    with sql.snapshot():
        items = rated_items(Answer.objects.exported(study).filter(item__in=[item for *_, item in keys]))
        weights = stored_weights(study)
    # Someone may have been erased or have withdrawn meanwhile.
    return [
        rating_row(study.config, name, items[pk][item], weights)
        for pk, name, item in keys
        if item in items[pk]
    ]


def _model_columns(config: StudyConfig) -> tuple[str, ...]:
    return ("model",) if config.design.show == "single" else ("model_a", "model_b")
