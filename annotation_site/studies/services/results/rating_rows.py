"""Some rows of `ratings.csv`, without exporting them all: find the rows' keys, then read those rows."""

from collections.abc import Sequence
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet

from analysis.tables.bundle import COLUMNS
from annotation_site.studies.models import Answer, Study


def row_keys(
    study: Study,
    annotator: str = "",
    pair_id: str = "",
    prompt_id: str = "",
    kind: str = "",
    counted: bool | None = None,
) -> QuerySet[Any]:
    """(sitting id, item id) of the rows that have these values, in the export's order."""
    # Every row has an answer in the first round, and a seat's items are stored in the order shown.
    answers = Answer.objects.exported(study).filter(round=1).order_by("sitting_id", "item_id")
    if annotator:
        answers = answers.filter(sitting__pseudonym=annotator)
    if pair_id:
        answers = answers.filter(item__pair__in=study.pairs.filter(name=pair_id))
    if prompt_id:
        answers = answers.filter(item__pair__in=study.pairs.filter(prompt_id=prompt_id))
    if kind:
        answers = answers.filter(item__kind=kind)
    if counted is not None:
        answers = answers.filter(_counted(study) if counted else ~_counted(study))
    return answers.values_list("sitting_id", "item_id")


def read_rows(study: Study, keys: Sequence[tuple[int, int]]) -> list[dict[str, Any]]:
    cells = Answer.objects.filter(item__in={item for _, item in keys}).values_list(
        *("sitting_id", "item_id", "ratings__scale", "ratings__value"),
        *("sitting__pseudonym", "item__pair__name", "item__pair__prompt_id", "item__kind"),
        ExpressionWrapper(_counted(study), BooleanField()),
    )
    unrated = dict.fromkeys(scale.name for scale in study.config.scales)
    rows: dict[tuple[int, int], dict[str, Any]] = {}
    for sitting, item, scale, value, *fixed in cells:
        row = rows.setdefault((sitting, item), dict(zip(COLUMNS["ratings"], fixed, strict=True)) | unrated)
        row[scale] = value
    return [rows[key] for key in keys if key in rows]  # Someone may have been erased meanwhile.


def _counted(study: Study) -> Q:
    """Pairs come from a subquery, here and above: a join would read a pair's long row for every answer."""
    return Q(sitting__counted=True) & ~Q(item__pair__in=study.pairs.exclude(left_out=""))
