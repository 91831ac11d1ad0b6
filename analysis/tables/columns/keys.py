"""The columns of ratings and scores that say what was rated, and by whom."""

import re
from collections import defaultdict
from collections.abc import Sequence
from unicodedata import normalize

import pandas as pd

from analysis.errors import InputError, Remedy, listing, suggest
from analysis.tables.columns.spellings import (
    ID_HEADER,
    MODEL_KEYS,
    PAIR_SPELLINGS,
    RATING_SPELLINGS,
    SENTENCE,
)
from analysis.tables.importers.imported import Imported
from analysis.tables.options import RatingOptions, join_list
from analysis.tables.table import Table, header_key

MOST_REMEDIES = 4
# Rows under a sheet. `SD` may be a person's initials, so it counts among items alone.
SUMMARY_NAME = re.compile("(?:grand)?totals?|mean|average|avg|median")
SUMMARY_ITEM = re.compile(f"{SUMMARY_NAME.pattern}|sum|sd|std|stdev")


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
            if header and (header_key(header) in scales or _holds_user_turns(table, header)):
                header = None
        if header and table.first(header):
            found[name] = header
    return found


def rating_key(imported: Imported, options: RatingOptions, headers: dict[str, str]) -> list[str]:
    """The columns that identify a pair. Asks where `id` may only number the rows."""
    table = imported.table
    if options.named_key:
        return pair_columns(table, options.named_key)
    key = imported.columns.get("pair_id") or pair_columns(table, ())[0]
    if "model" not in headers and "model" not in options.columns and header_key(key) != "pairid":
        for model in (header for header in _model_headers(table) if table.varies(header, [key])):
            problem = f"rows with the same {key} differ in {model}. Is each {model}'s response its own item?"
            raise table.unclear(problem, [Remedy("pair", join_list(each)) for each in ([key, model], [key])])
    if "pair_id" not in imported.columns and header_key(key) == "id" and table.text(key).is_unique:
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
    who, models = [h for h in table.headers if header_key(h) in people][:1], _model_headers(table)[:1]
    others = [h for h in table.headers if header_key(h) not in people and h not in models]
    likely = [h for h in others if h.lower().endswith("id")] or [h for h in others if not table.is_numeric(h)]
    keys = [[header, *models] for header in likely]
    keys.sort(key=lambda key: _repeats(table, [*key, *who]))
    remedies = [Remedy("pair", join_list(key)) for key in keys[:MOST_REMEDIES]]
    problem = f"there is no pair_id column among {table.quoted_headers()}."
    raise table.unclear(problem, remedies or [Remedy("pair", "HEADER", draft=True)])


def pair_ids(table: Table, key: list[str]) -> pd.Series:
    """One id for each row. The parts of a compound key are joined by `|`, escaped so that none collide."""
    first, *rest = [filled_identifiers(table, header) for header in key]
    distinct = first.unique().tolist()
    if sum(map(str.isalpha, distinct)) * 2 <= len(distinct):  # Where items are words, `mean` may be one.
        _refuse_summaries(table, first, distinct, SUMMARY_ITEM)
    refuse_respellings(table, first, distinct, any_case=False)
    if not rest:
        return first
    first, *rest = [part.str.replace(r"([\\|])", r"\\\1", regex=True) for part in (first, *rest)]
    for part in rest:
        first = first + "|" + part
    return first


def annotator_ids(table: Table, header: str) -> pd.Series:
    names = filled_identifiers(table, header)
    distinct = names.unique().tolist()
    if len(distinct) > 1:
        _refuse_summaries(table, names, distinct, SUMMARY_NAME)
    refuse_respellings(table, names, distinct, any_case=True)
    return names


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
    further.sort(key=lambda header: header not in _model_headers(table))
    if remedies := [Remedy("pair", join_list([*key, header])) for header in further[:MOST_REMEDIES]]:
        raise table.unclear(problem, remedies, rows)
    raise table.error(problem, rows)


def _refuse_summaries(table: Table, ids: pd.Series, distinct: list[str], summary: re.Pattern[str]) -> None:
    words = (name for name in distinct if not name[-1].isdigit())
    if found := [name for name in words if summary.fullmatch(header_key(name))]:
        raise table.error(f"'{found[0]}' sums up the other rows. Remove it.", ids.index[ids.isin(found)])


def refuse_respellings(table: Table, ids: pd.Series, distinct: list[str], any_case: bool) -> None:
    """`ann` in full-width letters, or as `Ann`, would count as a further person. `a` and `A` may be two."""
    if not any_case and all(map(str.isascii, distinct)):
        return
    spellings = defaultdict(list)
    for name in distinct:
        plain = normalize("NFKC", name)
        spellings[plain.casefold().rstrip(".") if any_case and len(plain) > 1 else plain].append(name)
    for first, second, *_ in (names for names in spellings.values() if len(names) > 1):
        problem = f"'{first}' and '{second}' differ only in letter case, width or a full stop."
        rarer = min((ids.index[ids == name] for name in (second, first)), key=len)
        raise table.error(f"{problem} Use one spelling, or names that differ more.", rarer)


def _model_headers(table: Table) -> list[str]:
    return [header for header in table.headers if header_key(header.removeprefix("Input.")) in MODEL_KEYS]


def _holds_user_turns(table: Table, header: str) -> bool:
    return header_key(header) == "user" and any(map(SENTENCE.search, table.filled(header)))


def _repeats(table: Table, headers: list[str]) -> bool:
    return bool(pd.DataFrame({h: table.text(h).to_numpy() for h in headers}).duplicated().any())
