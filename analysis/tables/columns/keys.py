"""The columns of ratings and scores that say what was rated, and by whom."""

from collections.abc import Sequence

import pandas as pd

from analysis.errors import InputError, Remedy, listing, suggest
from analysis.tables.columns.spellings import ID_HEADER, PAIR_SPELLINGS, RATING_SPELLINGS
from analysis.tables.importers.imported import Imported
from analysis.tables.options import RatingOptions, join_list
from analysis.tables.table import Table, header_key

MOST_REMEDIES = 4
SYSTEM_KEYS = ("model", "modelid", "modelname", "system", "systemid", "sysname")


def roles(imported: Imported, options: RatingOptions) -> dict[str, str]:
    """The header for each of `RATING_SPELLINGS` that the table has."""
    table, found = imported.table, {}
    for name in options.columns.keys() - {*RATING_SPELLINGS, "pair_id", "rating"}:
        raise InputError(f"There is no column called '{name}' to map. {suggest(name, RATING_SPELLINGS)}")
    scales = set(map(header_key, options.scales))
    for name, spellings in RATING_SPELLINGS.items():
        header: str | None
        if name in options.columns:
            header = options.columns[name] and table.named(options.columns[name])
        else:
            header = imported.columns.get(name) or table.find(*spellings)
            header = header if header and header_key(header) not in scales else None
        if header and table.first(header):
            found[name] = header
    return found


def rating_key(imported: Imported, options: RatingOptions, headers: dict[str, str]) -> list[str]:
    """The columns that identify a pair. Asks where `id` may only number the rows."""
    table = imported.table
    if named := options.pair or [h for h in [options.columns.get("pair_id")] if h]:
        return pair_columns(table, named)
    if fixed := imported.columns.get("pair_id"):
        return [fixed]
    [key] = pair_columns(table, ())
    if header_key(key) == "id" and table.text(key).is_unique:
        who = [headers[name] for name in ("annotator", "scale") if name in headers]
        rivals = [
            header
            for header in table.headers
            if header not in (key, *headers.values())
            and (ID_HEADER.search(header) or (who and not table.is_numeric(header)))
            and not table.text(header).is_unique
            and not (who and _repeats(table, [header, *who]))
        ]
        if rivals:
            problem = f"{key} differs in every row, so {listing(rivals)} could be what names the pair."
            raise table.unclear(problem, [Remedy("pair", join_list([h])) for h in [*rivals, key]])
    return [key]


def pair_columns(table: Table, pair: Sequence[str]) -> list[str]:
    if pair:
        return [table.named(name) for name in pair]
    if header := table.find(*PAIR_SPELLINGS):
        return [header]
    people = set(map(header_key, RATING_SPELLINGS["annotator"]))
    others = [h for h in table.headers if header_key(h) not in people]
    likely = [h for h in others if ID_HEADER.search(h)] or [h for h in others if not table.is_numeric(h)]
    systems = [h for h in table.headers if header_key(h) in SYSTEM_KEYS][:1]
    keys = [[header, *systems] for header in likely if header not in systems]
    remedies = [Remedy("pair", join_list(key)) for key in keys[:MOST_REMEDIES]]
    problem = f"there is no pair_id column among {table.quoted_headers()}."
    raise table.unclear(problem, remedies or [Remedy("pair", "HEADER", draft=True)])


def pair_ids(table: Table, key: list[str]) -> pd.Series:
    """One id for each row. The parts of a compound key are joined by `|`, escaped so that none collide."""
    first, *rest = [filled_identifiers(table, header) for header in key]
    if not rest:
        return first
    first, *rest = [part.str.replace(r"([\\|])", r"\\\1", regex=True) for part in (first, *rest)]
    for part in rest:
        first = first + "|" + part
    return first


def filled_identifiers(table: Table, header: str) -> pd.Series:
    ids = table.identifiers(header)
    if (ids == "").any():
        raise table.error(f"{header} is blank. Fill it in or remove the row.", ids.index[ids == ""])
    return ids


def refuse_duplicates(table: Table, keys: pd.DataFrame, remedy: str, key: Sequence[str] = ()) -> None:
    """Given the pairs' `key`, it offers the further columns that would tell the rows apart."""
    repeated = keys.duplicated()
    if not repeated.any():
        return
    first = keys[repeated].iloc[0]
    named = ", ".join(f"{name} '{value}'" for name, value in first.items())
    more = f" ({repeated.sum():,} rows repeat an earlier one)" if repeated.sum() > 1 else ""
    problem, rows = f"duplicate rows for {named}{more}. {remedy}", keys.index[(keys == first).all(axis=1)]
    further = [
        header
        for header in (table.headers if key else [])
        if not table.text(header).is_unique
        and (ID_HEADER.search(header) or not table.is_numeric(header))
        and not keys.assign(further=table.text(header).to_numpy()).duplicated().any()
    ]
    further.sort(key=lambda header: header_key(header) not in SYSTEM_KEYS)
    if remedies := [Remedy("pair", join_list([*key, header])) for header in further[:MOST_REMEDIES]]:
        raise table.unclear(problem, remedies, rows)
    raise table.error(problem, rows)


def _repeats(table: Table, headers: list[str]) -> bool:
    return bool(pd.DataFrame({h: table.text(h).to_numpy() for h in headers}).duplicated().any())
