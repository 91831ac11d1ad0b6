"""A table of metric scores: one row per pair, one column per metric."""

from collections.abc import Sequence

import pandas as pd

from analysis.errors import listing, suggest
from analysis.tables.reader import Source, read_table
from analysis.tables.table import Table, header_key
from analysis.tables.writer import unguard

MAX_METRICS = 300
PAIR_SPELLINGS = ("pair_id", "pair", "item_id", "item", "id")
# Numbers that describe a row without measuring anything. The last two are pandas' own row numbers.
LABELS = {
    header_key(name)
    for name in (
        *(*PAIR_SPELLINGS, "prompt", "model", "model_a", "model_b", "response_a", "response_b"),
        *("sample_a", "sample_b", "row_a", "row_b", "kind", "stratum", "", "index", "Unnamed: 0"),
    )
}


def read_scores(source: Source, pair: Sequence[str] | None = None) -> pd.DataFrame:
    """`pair_id` and a float column per metric, indexed by the file's row numbers.

    `pair` names the columns that identify a pair. Columns of text are passed over.
    """
    table = read_table(source, [*PAIR_SPELLINGS, *(pair or ())])
    key = pair_columns(table, pair)
    ids = pair_ids(table, key)
    refuse_duplicates(table, ids.to_frame("pair"), "Keep one row for each pair.")
    metrics = measured_columns(table, key, keep_blank=True)
    if not metrics:
        raise table.error(f"there is no column of numbers beside {listing(key)}. Give a column per metric.")
    if len(metrics) > MAX_METRICS:
        raise table.error(f"there are {len(metrics):,} metrics; the limit is {MAX_METRICS}. Keep fewer.")
    return pd.DataFrame({"pair_id": ids} | {unguard(name): table.numbers(name) for name in metrics})


def named_column(table: Table, name: str) -> str:
    if not (header := table.find(name)):
        raise table.error(f"there is no column '{name}'. {suggest(name, table.frame.columns)}")
    return header


def pair_columns(table: Table, pair: Sequence[str] | None) -> list[str]:
    if pair:
        return [named_column(table, name) for name in pair]
    if header := table.find(*PAIR_SPELLINGS):
        return [header]
    present = listing((f"'{header[:40]}'" for header in table.frame.columns), most=12)
    raise table.error(f"there is no pair_id column among {present}. Add one, or name yours with --pair.")


def pair_ids(table: Table, key: list[str]) -> pd.Series:
    """One id for each row. The parts of a compound key are joined by `|`, escaped so that none collide."""
    first, *rest = [filled_identifiers(table, header) for header in key]
    if not rest:
        return first
    first, *rest = [part.str.replace(r"([\\|])", r"\\\1", regex=True) for part in (first, *rest)]
    return first.str.cat(rest, sep="|")


def filled_identifiers(table: Table, header: str) -> pd.Series:
    ids = table.identifiers(header)
    if (ids == "").any():
        raise table.error(f"{header} is blank. Fill it in or remove the row.", ids.index[ids == ""])
    return ids


def measured_columns(table: Table, taken: Sequence[str | None], keep_blank: bool = False) -> list[str]:
    """The columns of numbers that are neither `taken` nor labels, such as `prompt_id`."""
    return [
        header
        for header, cells in table.frame.items()
        if header not in taken
        and header_key(header) not in LABELS
        and not _names_an_id(header)
        and (table.is_numeric(header) or (keep_blank and (cells == "").all()))
    ]


def refuse_duplicates(table: Table, keys: pd.DataFrame, remedy: str) -> None:
    repeated = keys.duplicated()
    if repeated.any():
        key = keys[repeated].iloc[0]
        named = ", ".join(f"{name} '{value}'" for name, value in key.items())
        more = f" ({repeated.sum():,} rows repeat an earlier one)" if repeated.sum() > 1 else ""
        raise table.error(
            f"duplicate rows for {named}{more}. {remedy}", keys.index[(keys == key).all(axis=1)]
        )


def _names_an_id(header: str) -> bool:
    return header.lower().endswith(("_id", " id", "-id", ".id")) or header.endswith(("Id", "ID"))
