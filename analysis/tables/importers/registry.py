"""Every importer. The first that recognises a table reads it, so general layouts come last."""

from collections.abc import Iterator

from analysis.tables.importers.imported import Imported
from analysis.tables.importers.ratings import (
    argilla,
    by_annotator,
    item_columns,
    label_studio,
    label_studio_flat,
    mturk,
    potato,
    qualtrics,
    rater_columns,
    rating_lists,
)
from analysis.tables.importers.responses import (
    chat,
    lm_eval,
    model_columns,
    mt_bench,
    openai_batch,
    response_lists,
)
from analysis.tables.options import RatingOptions, TextOptions
from analysis.tables.table import Table, refusing_deep_nesting

RESPONSE_IMPORTERS = (
    lm_eval.read,
    openai_batch.read,
    mt_bench.read,
    chat.read,
    response_lists.read,
    model_columns.read,
)
RATING_IMPORTERS = (
    qualtrics.read,
    mturk.read,
    label_studio.read,
    label_studio_flat.read,
    argilla.read,
    potato.read,
    by_annotator.read,
    item_columns.read,
    rating_lists.read,
    rater_columns.read,
)


def import_responses(table: Table, options: TextOptions) -> Imported:
    return _first(table, (read(table, options) for read in RESPONSE_IMPORTERS))


def import_ratings(table: Table, options: RatingOptions) -> Imported:
    return _first(table, (read(table, options) for read in RATING_IMPORTERS))


def _first(table: Table, attempts: Iterator[Imported | None]) -> Imported:
    with refusing_deep_nesting(table.name):
        imported = next(filter(None, attempts), Imported("", table))
    if imported.table.frame.empty:
        raise imported.table.error(" ".join([f"read as {imported.layout}, it is empty.", *imported.notes]))
    return imported
