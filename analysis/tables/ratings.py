"""Ratings collected with any tool: a column per scale, a column per rater, or one row per answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.errors import listing, suggest
from analysis.kinds import ITEM_KINDS, Kind
from analysis.tables.caveats import CAVEATS_COLUMN, Caveat, read_caveats
from analysis.tables.formats.writer import unguard
from analysis.tables.reader import Source, read_table
from analysis.tables.scores import (
    PAIR_SPELLINGS,
    filled_identifiers,
    measured_columns,
    named_column,
    pair_columns,
    pair_ids,
    refuse_duplicates,
)
from analysis.tables.table import Table, header_key

MAX_SCALES = 30
USUAL_SCALES = ("overall", "meaning", "form")
ROLES = ("annotator", "rater", "worker", "coder", "judge", "participant")
ANNOTATOR_SPELLINGS = tuple(role + ending for role in ROLES for ending in ("", "_id"))
RATER_COLUMN = re.compile(rf"(?:{'|'.join(ROLES)})(?:\d+|[a-z])")
BOOKKEEPING = ("round", "position", "seat", "seconds", "duration", "time", "timestamp", "swapped")
DUPLICATE_REMEDY = "Keep one, mark a second showing with kind 'repeat', or name all key columns with --pair."


@dataclass(frozen=True)
class Ratings:
    """Two tables with one row per annotator and item, in an order that does not depend on the file's."""

    name: str
    keys: pd.DataFrame  # pair_id, prompt_id, kind, counted, row (in the file), and annotator where known
    values: pd.DataFrame  # a float column per scale
    notes: list[str]
    caveats: list[Caveat]


def read_ratings(
    source: Source,
    pair: Sequence[str] | None = None,
    annotator: str | None = None,
    scales: Sequence[str] | None = None,
    prompt: str | None = None,
) -> Ratings:
    """The arguments name columns whose headers are not the usual ones. A blank rating is missing."""
    named = [*(pair or ()), *(scales or ()), *filter(None, (annotator, prompt))]
    table = read_table(source, [*PAIR_SPELLINGS, *ANNOTATOR_SPELLINGS, *USUAL_SCALES, *named])
    key = pair_columns(table, pair)
    headers = {
        "annotator": named_column(table, annotator) if annotator else table.find(*ANNOTATOR_SPELLINGS),
        "prompt_id": named_column(table, prompt) if prompt else table.find("prompt_id"),
        "kind": table.find("kind"),
        "counted": table.find("counted"),
    }
    keys = _keys(table, key, headers)
    notes: list[str] = []
    scale, rating = table.find("scale"), table.find("rating")
    if scale and rating:
        keys, values = _from_long(
            table, keys, filled_identifiers(table, scale), table.numbers(rating), scales
        )
    else:
        chosen, notes = _scale_columns(table, scales, [*key, *headers.values()])
        values = pd.DataFrame({_scale_name(header): table.numbers(header) for header in chosen})
        if "annotator" in keys:
            refuse_duplicates(table, keys[["annotator", "pair_id", "kind"]], DUPLICATE_REMEDY)
        elif len(chosen) > 1 and all(RATER_COLUMN.fullmatch(header_key(header)) for header in chosen):
            refuse_duplicates(table, keys[["pair_id", "kind"]], DUPLICATE_REMEDY)
            keys = pd.concat([keys.assign(annotator=name) for name in values])
            values = values.melt()[["value"]].rename(columns={"value": "rating"})
            notes = [f"Each of the columns {listing(chosen)} was read as one rater."]
    _limit_scales(table, values.columns)

    keys, values = keys.reset_index(drop=True), values.reset_index(drop=True)
    rated = keys[values.notna().any(axis=1)]
    order = rated.sort_values(list(rated.columns.intersection(["pair_id", "annotator", "kind"]))).index
    keys, values = (part.loc[order].reset_index(drop=True) for part in (keys, values))
    return Ratings(table.name, keys, values, notes, read_caveats(table))


def _keys(table: Table, key: list[str], headers: dict[str, str | None]) -> pd.DataFrame:
    keys = pd.DataFrame(
        {"pair_id": pair_ids(table, key), "prompt_id": "", "kind": Kind.MAIN, "counted": True}
    )
    if (header := headers["annotator"]) and (table.frame[header] != "").any():
        keys["annotator"] = filled_identifiers(table, header)
    if header := headers["counted"]:
        keys["counted"] = table.booleans(header)
    if header := headers["kind"]:
        keys["kind"] = table.identifiers(header).str.lower().replace("", Kind.MAIN)
        if len(odd := keys["kind"][~keys["kind"].isin(ITEM_KINDS)]):
            remedy = f"{suggest(odd.iloc[0], ITEM_KINDS)} If the column means something else, rename it."
            raise table.error(f"there is no kind '{odd.iloc[0]}'. {remedy}", odd.index)
    if header := headers["prompt_id"]:
        prompts = table.identifiers(header).mask(lambda ids: ids == "")
        keys["prompt_id"] = prompts.groupby(keys["pair_id"]).transform("first").fillna("")
        if len(moved := keys[prompts.notna() & (prompts != keys["prompt_id"])]):
            message = f"pair '{moved['pair_id'].iloc[0]}' has another {header} in an earlier row."
            raise table.error(f"{message} Correct it, or name all key columns with --pair.", moved.index)
    return keys.assign(row=keys.index)


def _scale_columns(
    table: Table, scales: Sequence[str] | None, taken: list[str | None]
) -> tuple[list[str], list[str]]:
    """The headers to read as scales, and a note where that was a guess."""
    if scales:
        return list(dict.fromkeys(named_column(table, name) for name in scales)), []
    taken = [*taken, *(table.find(name) for name in (*BOOKKEEPING, CAVEATS_COLUMN))]
    numeric = measured_columns(table, taken)
    chosen = [name for name in table.frame if name in numeric or header_key(name) in USUAL_SCALES]
    if not chosen:
        raise table.error("there is no column of numbers to read as ratings. Name yours with --scales.")
    unused = [name for name in table.frame if name not in chosen and name not in taken]
    if all(header_key(name) in USUAL_SCALES for name in chosen) and not unused:
        return chosen, []
    passed = f" Passed over: {listing(unused, most=12)}." if unused else ""
    return chosen, [f"Read as ratings: {listing(chosen, most=12)}.{passed} --scales changes that."]


def _scale_name(header: str) -> str:
    return header_key(header) if header_key(header) in USUAL_SCALES else unguard(header)


def _from_long(
    table: Table, keys: pd.DataFrame, names: pd.Series, ratings: pd.Series, scales: Sequence[str] | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    names = names.map({name: _scale_name(name) for name in names.unique()})
    present = list(names.unique())
    wanted = list(dict.fromkeys(map(_scale_name, scales or present)))
    for name in wanted:
        if name not in present:
            raise table.error(f"there is no scale '{name}'. {suggest(name, present)}")
    _limit_scales(table, wanted)
    answers = keys.assign(scale=names, rating=ratings)[names.isin(wanted)]
    if "annotator" in keys:
        refuse_duplicates(table, answers[["annotator", "pair_id", "kind", "scale"]], DUPLICATE_REMEDY)
    # Without names, a pair's first answer on each scale is taken to be one person's, and so on.
    person = answers.get("annotator", answers.groupby(["pair_id", "kind", "scale"]).cumcount())
    answers["item"] = answers.groupby(["pair_id", "kind", "counted", person]).ngroup()
    values = answers.pivot(index="item", columns="scale", values="rating")[wanted].rename_axis(columns=None)
    return answers.groupby("item")[list(keys.columns)].first(), values


def _limit_scales(table: Table, scales: Sequence[str]) -> None:
    if len(scales) > MAX_SCALES:
        raise table.error(
            f"there are {len(scales):,} scales; the limit is {MAX_SCALES}. Choose with --scales."
        )
