"""Taking unsuitable pairs out of a design, and keeping them out of later draws and of copies."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.gold import with_gold
from analysis.design.pairs.selection import SPARE_KINDS, going_with, replacements
from analysis.design.seating import seat_pairs
from analysis.design.sizes import pair_counts, seated_settings
from analysis.errors import listing
from analysis.kinds import Kind, StudyKind
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Pair, RejectedPair, Study
from annotation_site.studies.services.setup.build import Blueprint

FIELDS = ["kind", "stratum", "prompt_id", "model_a", "model_b"]
REJECTED_FIELDS = ["name", "prompt_id", "model_a", "model_b", "response_a", "response_b"]


class NoSpare(Refused):
    """The pair can be dropped, but not replaced."""


def rejection(pair: Pair | RejectedPair, study: Study) -> RejectedPair:
    return RejectedPair(study=study, **{field: getattr(pair, field) for field in REJECTED_FIELDS})


def has_spare(drawn: Blueprint, name: str) -> bool:
    return bool(replacements(_table(drawn), name, drawn.config.kind, weighted=not drawn.pool.empty))


def without_pairs(
    drawn: Blueprint,
    unsuitable: Sequence[Pair | RejectedPair],
    set_by_researcher: Collection[str],
    any_spare: bool = False,
) -> tuple[Blueprint, dict[str, str | None]]:
    """The design seated anew, and the spare that took each pair's place, or None where it was dropped.

    `set_by_researcher` names the design's settings that may not shrink to fit shorter seats. With
    `any_spare`, a spare of another quartile or other models is taken rather than none.
    """
    order = {_texts(pair): number for number, pair in enumerate(unsuitable)}
    unwanted = sorted((pair for pair in drawn.pairs if _texts(pair) in order), key=lambda p: order[_texts(p)])
    if not unwanted:
        return drawn, {}
    table = _table(drawn).drop([pair.name for pair in unwanted if pair.kind in SPARE_KINDS.values()])
    kind, weighted, notes = drawn.config.kind, not drawn.pool.empty, list(drawn.notes)
    successors: dict[str, str | None] = {}
    for name in (pair.name for pair in unwanted if pair.name in table.index):
        spares = replacements(table, name, kind, weighted)
        if not spares and any_spare and kind != StudyKind.SINGLE:
            spares = replacements(table, name, kind, weighted=True)
        going = list(spares) or ([name] if weighted else going_with(table, name, kind))
        for old, new in spares.items():
            table.loc[new, ["kind", "raters"]] = table.loc[old, ["kind", "raters"]]
        table = table.drop(going)
        successors |= {old: spares.get(old) for old in going}
        deed = f"replaced pair {name} by {spares[name]}" if spares else f"dropped pair {name}"
        others = ", and likewise the other responses to its prompt," if len(going) > 1 else ""
        notes.append(f"The researcher {deed}{others} before the study began.")
    pairs = [pair for pair in drawn.pairs if pair.name in table.index]
    if not successors:
        return replace(drawn, pairs=pairs), successors
    for pair in pairs:
        pair.kind = table.at[pair.name, "kind"]
    table, design = table.reset_index(drop=True), drawn.config.design
    if None in successors.values():
        design = _shrunk(design, table, set_by_researcher, notes)
    gold = [item for item in drawn.config.gold if item.pair_id not in successors]
    config = drawn.config.model_copy(update={"design": design, "gold": gold})
    seats = with_gold(seat_pairs(table, design, kind).seats, list(config.seated_gold), design)
    return replace(drawn, config=config, pairs=pairs, seats=seats, notes=notes), successors


def without_rejected(drawn: Blueprint, study: Study) -> Blueprint:
    """A new draw, less the pairs that the researcher took out of earlier ones."""
    asked = study.requested.get("design", {})
    kept, successors = without_pairs(drawn, list(study.rejected_pairs.all()), asked, any_spare=True)
    if unmet := lowered(asked, kept.config.design):
        dropped = listing([name for name, spare in successors.items() if not spare])
        limits = listing([f"design.{key} to at most {number:,}" for key, number in unmet.items()])
        raise Refused(f"No spare can replace {dropped}, which you took out. Set {limits}, or leave it out.")
    return kept


def lowered(asked: Mapping[str, Any], design: DesignSettings) -> dict[str, int]:
    """The numbers of pairs that the researcher set and this design falls short of."""
    keys = ["main_pairs", "halo_pairs", "catch_pairs", "shared_pairs"]
    return {key: getattr(design, key) for key in keys if (getattr(design, key) or 0) < (asked.get(key) or 0)}


def _table(drawn: Blueprint) -> pd.DataFrame:
    table = pd.DataFrame(map(attrgetter("name", *FIELDS), drawn.pairs), columns=["pair_id", *FIELDS])
    held = Counter(item.pair_id for items in drawn.seats for item in items if item.kind == Kind.MAIN)
    return table.assign(raters=table["pair_id"].map(dict(held))).set_axis(table["pair_id"].to_numpy())


def _shrunk(
    design: DesignSettings, table: pd.DataFrame, set_by_researcher: Collection[str], notes: list[str]
) -> DesignSettings:
    sizes: dict[str, Any] = dict(pair_counts(table))
    if not sizes["main_pairs"]:
        raise Refused("No main pair would be left. Add more texts first.")
    if design.shared_pairs is not None:
        sizes["shared_pairs"] = int(table["raters"].gt(1).sum())
    flexible = DesignSettings.model_construct(set(set_by_researcher), **dict(design) | sizes)
    return seated_settings(table, flexible, notes)


def _texts(pair: Pair | RejectedPair) -> tuple[str, frozenset[str]]:
    """Another draw may exchange a pair's sides, which changes its id."""
    return pair.prompt_id, frozenset((pair.response_a.strip(), pair.response_b.strip()))
