"""Some rows of `ratings.csv`, without exporting them all: find the rows' keys, then read those rows."""

from collections.abc import Sequence
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet

from annotation_site.studies.models import Answer, Study

COLUMNS: dict[str, Any] = {
    "annotator": F("sitting__pseudonym"),
    "pair_id": F("item__pair__name"),
    "prompt_id": F("item__pair__prompt_id"),
    "kind": F("item__kind"),
    "counted": ExpressionWrapper(Q(sitting__counted=True, item__pair__left_out=""), BooleanField()),
}


def row_keys(study: Study, **wanted: Any) -> QuerySet[Any]:
    """(sitting id, item id) of the rows with these values in their columns, in the export's order."""
    # Every row has an answer in the first round, and a seat's items are stored in the order shown.
    answers = Answer.objects.filter(sitting__study=study, round=1).order_by("sitting_id", "item_id")
    named = answers.alias(**{column: COLUMNS[column] for column in wanted})
    return named.filter(**wanted).values_list("sitting_id", "item_id")


def read_rows(study: Study, keys: Sequence[tuple[int, int]]) -> list[dict[str, Any]]:
    unrated = dict.fromkeys(scale.name for scale in study.config.scales)
    answers = Answer.objects.filter(item__in={item for _, item in keys})
    cells = answers.values_list(
        "sitting_id", "item_id", "ratings__scale", "ratings__value", *COLUMNS.values()
    )
    rows: dict[tuple[int, int], dict[str, Any]] = {}
    for sitting, item, scale, value, *fixed in cells:
        rows.setdefault((sitting, item), dict(zip(COLUMNS, fixed, strict=True)) | unrated)[scale] = value
    return [rows[key] for key in keys if key in rows]  # Someone may have been erased meanwhile.
