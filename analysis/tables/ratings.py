"""Ratings collected with any tool: a column per scale, or one row per answer. Importers bring the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import Remedy, listing, suggest
from analysis.kinds import ITEM_KINDS, Kind, Level
from analysis.limits import MAX_SCALES
from analysis.tables.caveats import Caveat, read_caveats
from analysis.tables.columns.keys import (
    annotator_ids,
    filled_identifiers,
    pair_ids,
    rating_key,
    refuse_duplicates,
    roles,
)
from analysis.tables.columns.levels import Coding, read_values
from analysis.tables.columns.scales import USUAL_SCALES, choose_reasons, choose_scales
from analysis.tables.columns.spellings import ANNOTATOR_SPELLINGS, PAIR_SPELLINGS
from analysis.tables.formats.writer import unguard
from analysis.tables.importers.registry import import_ratings
from analysis.tables.judges import refuse_model_made
from analysis.tables.options import RatingOptions, join_list
from analysis.tables.reader import Source, collector_paused, options_for, read_table
from analysis.tables.reading import Reading
from analysis.tables.table import Table, header_key

MODEL_COLUMNS = ("model", "model_a", "model_b")
EXPECTED = (
    *(*PAIR_SPELLINGS, *ANNOTATOR_SPELLINGS, *USUAL_SCALES),
    *("prompt_id", "kind", "counted", "rating", "ResponseId", "HITId"),
)
DUPLICATE_REMEDY = "Keep one, or mark a second showing with kind 'repeat'."


@dataclass(frozen=True)
class Ratings:
    """Three tables with one row per annotator and item, in an order that does not depend on the file's."""

    name: str
    # pair_id, prompt_id, kind, counted and row (in the file). Where the file has them, also annotator,
    # model, model_a, model_b and sampling_weight; and for a preference, swapped.
    keys: pd.DataFrame
    values: pd.DataFrame  # a float column per scale
    reasons: pd.DataFrame  # a column per answer in free text
    notes: list[str]
    caveats: list[Caveat]
    reading: Reading
    codings: dict[str, Coding]
    key: list[str]  # The headers that identify a pair.


@collector_paused()
def read_ratings(source: Source, options: RatingOptions | None = None) -> Ratings:
    """A blank rating is missing. Raises UnclearFile unless exactly one reading fits."""
    options = options_for(source, options or RatingOptions())
    named = [*options.pair, *options.scales, *options.raters, *options.columns.values()]
    as_given = read_table(source, [*EXPECTED, *named], options=options)
    refuse_model_made(as_given)
    imported = import_ratings(as_given, options)
    table, headers = imported.table, roles(imported, options)
    key = rating_key(imported, options, headers)
    keys = _keys(table, key, headers)
    taken = [*key, *headers.values(), *table.named_range(options.reasons)]
    rating = table.find(options.columns.get("rating") or "rating") or imported.columns.get("rating")
    long = bool("scale" in headers and rating)
    if rating and long:
        names = filled_identifiers(table, headers["scale"])
        keys, values, codings = _from_long(table, keys, names, rating, options)
        chosen = [rating]
    else:
        headers.pop("scale", None)
        chosen = choose_scales(imported, options, keys, taken)
        _limit_scales(table, chosen)
        read = {_scale_name(header): read_values(table, header, options, header) for header in chosen}
        values = pd.DataFrame({name: column for name, (column, _) in read.items()})
        codings = {name: coding for name, (_, coding) in read.items()}
        if "annotator" in keys:
            refuse_duplicates(table, keys[["annotator", "pair_id", "kind"]], DUPLICATE_REMEDY, key)
    prefers = any(coding.level == Level.PREFERENCE for coding in codings.values())
    if options.preference and not prefers:
        held = listing(f"{header} holds {listing(table.filled(header), 8)}" for header in chosen)
        raise table.error(
            f"no scale holds only {listing(options.preference)}: {held}. "
            "Correct --preference, or give --missing."
        )
    for name in ("model_a", "model_b") if prefers else ("model",):
        if name in keys:
            keys[name] = _of_pair(table, keys, name, headers[name], key)
    if prefers and (header := table.find("swapped")):
        headers["swapped"] = header
        keys["swapped"] = table.booleans(header).to_numpy()[keys["position"]]
    worded = choose_reasons(imported, options, [*taken, *chosen])

    keys, values = keys.reset_index(drop=True), values.reset_index(drop=True)
    rated = keys[values.notna().any(axis=1)]
    order = rated.sort_values(list(rated.columns.intersection(["pair_id", "annotator", "kind"]))).index
    keys, values = (part.loc[order].reset_index(drop=True) for part in (keys, values))
    positions = keys.pop("position")
    reasons = pd.DataFrame(
        {unguard(h): table.text(h).iloc[positions].map(unguard).to_numpy() for h in worded}
    )
    counts = {
        noun: keys[name][keys[name] != ""].nunique()
        for noun, name in {"rater": "annotator", "item": "pair_id", "prompt": "prompt_id"}.items()
        if name in keys
    }
    counts["model"] = len({m for name in MODEL_COLUMNS if name in keys for m in keys[name].unique()} - {""})
    counts["rating"] = values.count().sum()
    reading = Reading(
        table.name,
        imported.layout or ("a row for each answer" if long else "a column for each scale"),
        {"pair_id": " and ".join(key)} | headers | ({"reasons": listing(worded)} if worded else {}),
        [header for header in table.headers if header not in (*key, *headers.values(), *chosen, *worded)],
        {noun: int(count) for noun, count in counts.items() if count},
        {name: (float(each.min()), float(each.max())) for name, each in values.items() if each.count()},
        {name: str(coding) for name, coding in codings.items() if coding.codes},
        sheet=table.sheet,
    )
    notes = [*table.notes, *imported.notes]
    return Ratings(table.name, keys, values, reasons, notes, read_caveats(table), reading, codings, key)


def _keys(table: Table, key: list[str], headers: dict[str, str]) -> pd.DataFrame:
    keys = pd.DataFrame(
        {"pair_id": pair_ids(table, key), "prompt_id": "", "kind": Kind.MAIN, "counted": True}
    )
    keys["row"] = keys.index
    if header := headers.get("annotator"):
        keys["annotator"] = annotator_ids(table, header)
    if header := headers.get("counted"):
        keys["counted"] = table.booleans(header)
    if header := headers.get("kind"):
        keys["kind"] = table.identifiers(header).str.lower().replace("", Kind.MAIN)
        if len(odd := keys["kind"][~keys["kind"].isin(ITEM_KINDS)]):
            problem = f"there is no kind '{odd.iloc[0]}'. {suggest(odd.iloc[0], ITEM_KINDS)}"
            problem += " Correct it, unless the column means something else."
            raise table.unclear(problem, [Remedy("column", "kind=")], odd.index)
    if header := headers.get("prompt_id"):
        keys["prompt_id"] = table.identifiers(header)
        keys["prompt_id"] = _of_pair(table, keys, "prompt_id", header, key)
    for name in MODEL_COLUMNS:
        if header := headers.get(name):
            keys[name] = table.identifiers(header)
    if header := headers.get("sampling_weight"):
        keys["sampling_weight"] = table.numbers(header)
    return keys.assign(position=np.arange(len(keys)))


def _of_pair(table: Table, keys: pd.DataFrame, name: str, header: str, key: list[str]) -> pd.Series:
    """A column of `keys` that belongs to the pair. One of its rows may give it, and none may differ."""
    given = keys[name].mask(keys[name] == "")
    first = given.groupby(keys["pair_id"].to_numpy()).transform("first").fillna("")
    if len(moved := keys[given.notna() & (given != first)]):
        problem = f"pair '{moved['pair_id'].iloc[0]}' has another {header} in an earlier row."
        remedies = [Remedy("pair", join_list([header, *key])), Remedy("column", f"{name}=")]
        raise table.unclear(problem, remedies, moved["row"])
    return first


def _scale_name(header: str) -> str:
    return header_key(header) if header_key(header) in USUAL_SCALES else unguard(header)


def _from_long(
    table: Table, keys: pd.DataFrame, names: pd.Series, header: str, options: RatingOptions
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Coding]]:
    names = names.map({name: _scale_name(name) for name in names.unique()})
    present = list(names.unique())
    wanted = list(dict.fromkeys(map(_scale_name, [*(options.scales or present), *options.choices])))
    for name in wanted:
        if name not in present:
            raise table.error(f"there is no scale '{name}'. {suggest(name, present)}")
    _limit_scales(table, wanted)
    ratings, codings = np.full(len(keys), np.nan), {}
    for name in wanted:
        own = (names == name).to_numpy()
        ratings[own], codings[name] = read_values(table.with_frame(table.frame[own]), header, options, name)
    answers = keys.assign(scale=names, rating=ratings)[names.isin(wanted)]
    if "annotator" in keys:
        refuse_duplicates(table, answers[["annotator", "pair_id", "kind", "scale"]], DUPLICATE_REMEDY)
    # Without names, a pair's first answer on each scale is taken to be one person's, and so on.
    person = answers.get("annotator", answers.groupby(["pair_id", "kind", "scale"]).cumcount())
    answers, person = answers.reset_index(drop=True), person.reset_index(drop=True)
    answers["item"] = answers.groupby(["pair_id", "kind", "counted", person]).ngroup()
    values = answers.pivot(index="item", columns="scale", values="rating")[wanted].rename_axis(columns=None)
    return answers.groupby("item")[list(keys.columns)].first(), values, codings


def _limit_scales(table: Table, scales: Sequence[str]) -> None:
    if len(scales) > MAX_SCALES:
        problem = f"there are {len(scales):,} scales; the limit is {MAX_SCALES}."
        raise table.unclear(problem, [Remedy("scales", "X,Y", draft=True)])
