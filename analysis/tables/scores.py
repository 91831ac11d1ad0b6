"""A table of metric scores: one row per pair, one column per metric."""

import re
from collections.abc import Sequence

import pandas as pd

from analysis.errors import listing, suggest
from analysis.tables.formats.writer import unguard
from analysis.tables.reader import Source, read_table
from analysis.tables.table import MISSING_NUMBERS, Table, header_key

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
ID_HEADER = re.compile(r"[\W_](?i:id)$|[a-z]I[dD]$")
NUMBER_LIKE = r"[-+−(]?\d[\d \xa0']*(?:[.,]\d+)? ?[-%)]?"
BINARY = {"true": 1, "false": 0}


def read_scores(source: Source, pair: Sequence[str] | None = None) -> pd.DataFrame:
    """`pair_id` and a float column per metric, indexed by the file's row numbers.

    `pair` names the columns that identify a pair. True and false are 1 and 0; other text columns
    are passed over.
    """
    table = read_table(source, [*PAIR_SPELLINGS, *(pair or ())])
    key = pair_columns(table, pair)
    ids = pair_ids(table, key)
    refuse_duplicates(table, ids.to_frame("pair"), "Keep one row for each pair.")
    numeric, metrics = measured_columns(table, key), {}
    for header in _unlabelled(table, key):
        cells = table.frame[header].astype(str).str.strip().str.lower()
        if header in numeric:
            metrics[unguard(header)] = table.numbers(header)
        elif cells.isin([*MISSING_NUMBERS, *BINARY]).all():
            metrics[unguard(header)] = cells.map(BINARY).astype(float)
    if not metrics:
        raise table.error(f"there is no column of numbers beside {listing(key)}. Give a column per metric.")
    if len(metrics) > MAX_METRICS:
        raise table.error(f"there are {len(metrics):,} metrics; the limit is {MAX_METRICS}. Keep fewer.")
    return pd.DataFrame({"pair_id": ids} | metrics)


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


def measured_columns(table: Table, taken: Sequence[str | None]) -> list[str]:
    """The columns of numbers that are neither `taken` nor labels, such as `prompt_id`.

    Numbers that we cannot read, such as `45%`, count, so that they are refused rather than passed over.
    """
    return [
        header
        for header in _unlabelled(table, taken)
        if table.is_numeric(header) or table.frame[header].astype(str).str.fullmatch(NUMBER_LIKE).mean() > 0.5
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


def _unlabelled(table: Table, taken: Sequence[str | None]) -> list[str]:
    return [
        header
        for header in table.frame
        if header not in taken and header_key(header) not in LABELS and not ID_HEADER.search(header)
    ]
