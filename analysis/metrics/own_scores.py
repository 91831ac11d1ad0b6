"""Adding a researcher's own scores to those that a study has."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing, plural
from analysis.kinds import Kind
from analysis.metrics.catalog import metric_for
from analysis.tables.bundle import Bundle
from analysis.tables.table import header_key

SUPPLIED = "supplied by the researcher"
# `score` writes six decimals, and a spreadsheet may round too.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Merge:
    scores: pd.DataFrame  # `pair_id` and every metric, old and new.
    signatures: dict[str, str]  # Of the metrics that were added or changed.
    notes: list[str]


def supplied_signature(name: str) -> str:
    return f"{name}|{SUPPLIED}"


def merge_own_scores(current: pd.DataFrame, own: pd.DataFrame, file: str, main: Collection[str]) -> Merge:
    """Merge by pair: a score that the file lacks or leaves blank stays as it is.

    Both tables have `pair_id`, and `main` names the pairs that need a score. A built-in metric may come
    back as it was exported, but never changed, since reports describe it by its name.
    """
    merged, given = current.set_index("pair_id"), own.set_index("pair_id")
    known = given.index.isin(merged.index)
    if not known.any():
        raise InputError(
            f"{file}: no pair_id is one of this study's. The file has {listing(given.index, most=3)}; "
            f"the study has {listing(merged.index, most=3)}. Take the ids from its export."
        )
    spellings = {header_key(name): name for name in merged}
    signatures, notes = {}, []
    for header, new in given.reindex(merged.index).items():
        name = header if header in merged else spellings.pop(header_key(header), header)
        old = merged[name] if name in merged else pd.Series(np.nan, merged.index)
        built_in = metric_for(name.lower())
        differs = new.notna() & ~np.isclose(new, old, rtol=0, atol=ROUNDING if built_in else 0)
        if differs.any() and built_in:
            raise InputError(
                f"{file}: {header} names a built-in metric, and these are not the study's values of it. "
                f"Rename your column, for example to my_{header_key(header)}."
            )
        if differs.any():
            merged[name], signatures[name] = old.mask(differs, new), supplied_signature(name)
            notes.append(_account(name, old, differs, main))
    if not known.all():
        notes.append(f"{file} has ids that the study lacks: {listing(given.index[~known])}.")
    if not signatures:
        notes.append(f"{file} holds no new or changed score.")
    return Merge(merged.reset_index(), signatures, notes)


def with_own_scores(bundle: Bundle, own: pd.DataFrame, file: str) -> tuple[Bundle, list[str]]:
    """The bundle as it would be after uploading the scores, and the notes."""
    main = set(bundle.pairs.loc[bundle.pairs["kind"] == Kind.MAIN, "pair_id"])
    merge = merge_own_scores(bundle.scores, own, file, main)
    added = {name: {"signature": signature, "note": ""} for name, signature in merge.signatures.items()}
    manifest = bundle.manifest | {"metrics": bundle.manifest.get("metrics", {}) | added}
    return replace(bundle, scores=merge.scores, manifest=manifest), merge.notes


def _account(name: str, old: pd.Series, differs: pd.Series, main: Collection[str]) -> str:
    added, changed = (differs & old.isna()).sum(), (differs & old.notna()).sum()
    account = f"{name}: {plural(added, 'score')} added, {changed:,} changed, {old.count() - changed:,} kept."
    if len(lacking := old.index[old.isna() & ~differs & old.index.isin(main)]):
        account += f" No score for {plural(len(lacking), 'main pair')}: {listing(lacking)}."
    return account
