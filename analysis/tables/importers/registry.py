"""Every importer. The first that recognises a table reads it, so general layouts come last."""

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
from analysis.tables.importers.responses import chat, lm_eval, model_columns, mt_bench, openai_batch
from analysis.tables.options import RatingOptions, TextOptions
from analysis.tables.table import Table

RESPONSE_IMPORTERS = (
    lm_eval.read,
    openai_batch.read,
    mt_bench.read,
    chat.read,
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
    found = (read(table, options) for read in RESPONSE_IMPORTERS)
    return _with_rows(next(filter(None, found), Imported("", table)))


def import_ratings(table: Table, options: RatingOptions) -> Imported:
    found = (read(table, options) for read in RATING_IMPORTERS)
    return _with_rows(next(filter(None, found), Imported("", table)))


def _with_rows(imported: Imported) -> Imported:
    if imported.table.frame.empty:
        raise imported.table.error(" ".join([f"read as {imported.layout}, it is empty.", *imported.notes]))
    return imported
