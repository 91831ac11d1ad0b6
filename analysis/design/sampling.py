"""From imported texts to the pairs of a study."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.candidates import draw_from_pairs, draw_from_responses
from analysis.design.given import settings_for_given
from analysis.design.selection import (
    FORM_FEATURES,
    FORM_MEASURES,
    STRATA,
    catch_candidates,
    halo_candidates,
    quartiles,
    spread_evenly,
)
from analysis.design.sizes import fit_main_pairs, fit_seats, lower, main_pairs_wanted
from analysis.errors import InputError, listing, plural
from analysis.kinds import Kind
from analysis.tables.pair_ids import complete_pair_ids
from analysis.tables.texts import Texts

COLUMNS = [
    "pair_id",
    "kind",
    "stratum",
    "prompt_id",
    "prompt",
    "model_a",
    "model_b",
    "response_a",
    "response_b",
]
POOL = 500
POOL_PER_MAIN_PAIR = POOL / 90
POOL_PER_HALO_PAIR = 50
SPARES_PER_STRATUM = 5
SPARE_HALOS = 3

Score = Callable[[pd.DataFrame, list[str]], pd.DataFrame]


@dataclass(frozen=True)
class Sample:
    """The pairs (`COLUMNS`), the settings as they came out, and what the researcher should be told."""

    pairs: pd.DataFrame
    settings: DesignSettings
    notes: list[str]


def sample_pairs(texts: Texts, settings: DesignSettings, score: Score) -> Sample:
    """Choose the main, halo and catch pairs, and some of kind `spare` and `spare_halo` to swap in.

    `score(pairs, names)` gives the named metrics of a table of pairs. It is called once at most.
    """
    rng = np.random.default_rng(settings.seed)
    notes: list[str] = []
    if texts.kind == "pairs" and texts.frame["kind"].ne("").any():
        pool = pairs = texts.frame.assign(kind=texts.frame["kind"].replace("", Kind.MAIN), stratum=pd.NA)
        settings = settings_for_given(pairs, settings, notes)
    else:
        pool = _draw_pool(texts, settings, rng, notes)
        pairs, settings = _choose(pool, settings, score, rng, notes)
    if not pairs["kind"].eq(Kind.CATCH).any():
        catches = catch_candidates(pool, pairs[pairs["kind"].isin([Kind.MAIN, Kind.HALO])])
        settings = lower(settings, "catch_pairs", len(catches), "there are no more responses", notes)
        pairs = pd.concat([pairs, catches.head(settings.catch_pairs).assign(kind=Kind.CATCH)])
    settings = fit_seats(settings, notes)
    given_ids = set(texts.frame["pair_id"]) if texts.kind == "pairs" else set()
    pairs = pairs.assign(pair_id=complete_pair_ids(pairs, given_ids)).astype({"stratum": "Int64"})
    return Sample(pairs[COLUMNS].reset_index(drop=True), settings, notes)


def _draw_pool(
    texts: Texts, settings: DesignSettings, rng: np.random.Generator, notes: list[str]
) -> pd.DataFrame:
    for_main = ceil(main_pairs_wanted(settings) * POOL_PER_MAIN_PAIR)
    size = max(POOL, for_main, settings.halo_pairs * POOL_PER_HALO_PAIR)
    if texts.kind == "responses":
        pool = draw_from_responses(texts.frame, size, rng)
    else:
        same = texts.frame["response_a"].str.strip() == texts.frame["response_b"].str.strip()
        if same.any():
            ids = listing(texts.frame.loc[same, "pair_id"])
            notes.append(f"Left out {plural(same.sum(), 'pair')} with the same text on both sides: {ids}.")
        given = texts.frame[~same]
        sides = map(
            frozenset, zip(given["response_a"].str.strip(), given["response_b"].str.strip(), strict=True)
        )
        again = given[["prompt_id"]].assign(sides=list(sides)).duplicated()
        if again.any():
            ids = listing(given.loc[again, "pair_id"])
            notes.append(f"Left out {plural(again.sum(), 'pair')} with the texts of an earlier one: {ids}.")
        pool = draw_from_pairs(given[~again], size, rng)
    if pool.empty:
        raise InputError(
            "Too few pairs: no prompt has two different responses. Add responses to the same prompts, "
            "for example another model's file."
        )
    # An impossible design is refused before a model is loaded for it.
    fit_seats(_fit_main(settings, len(pool), []), [])
    return pool


def _choose(
    pool: pd.DataFrame, settings: DesignSettings, score: Score, rng: np.random.Generator, notes: list[str]
) -> tuple[pd.DataFrame, DesignSettings]:
    scores = _score_pool(pool, settings.stratify_by, score, notes)
    strata = quartiles(scores[settings.stratify_by], settings.trim, rng)
    pool, scores = pool.loc[strata.index].assign(stratum=strata), scores.loc[strata.index]
    features = scores[FORM_FEATURES].dropna(axis=1, how="all")
    if missing := [name for name in FORM_FEATURES if name not in features]:
        notes.append(f"Pairs were chosen without {listing(missing)}, which could not be computed.")

    halos = halo_candidates(pool, features, scores[FORM_MEASURES])
    settings = _fit_main(settings, len(pool), notes)
    room = len(pool) - settings.main_pairs
    if room < len(halos):
        reason = f"the main pairs leave {plural(room, 'candidate')} over"
    else:
        reason = f"{len(halos):,} of the candidates in the lowest quartile match in every form feature"
    settings = lower(settings, "halo_pairs", min(room, len(halos)), reason, notes)

    chosen = {Kind.HALO: halos[: settings.halo_pairs]}
    rest = pool.drop(chosen[Kind.HALO])
    chosen = {Kind.MAIN: spread_evenly(rest, features, settings.main_pairs, rng), **chosen}
    rest = rest.drop(chosen[Kind.MAIN])
    chosen[Kind.SPARE_HALO] = halos[halos.isin(rest.index)][: SPARE_HALOS if settings.halo_pairs else 0]
    chosen[Kind.SPARE] = spread_evenly(
        rest.drop(chosen[Kind.SPARE_HALO]), features, SPARES_PER_STRATUM * STRATA, rng
    )
    notes += _imbalances(strata[chosen[Kind.MAIN]], features.loc[chosen[Kind.MAIN]])
    return pd.concat(pool.loc[rows].assign(kind=kind) for kind, rows in chosen.items()), settings


def _fit_main(settings: DesignSettings, candidates: int, notes: list[str]) -> DesignSettings:
    """Main pairs come before halo pairs, unless the researcher asked for the halo pairs."""
    reserved = settings.halo_pairs if "halo_pairs" in settings.model_fields_set else 0
    reason = f"the texts give only {plural(candidates, 'usable pair')}"
    if reserved:
        lower(settings, "halo_pairs", candidates - 1, reason, notes)
        reason += f", {reserved} of them for halo_pairs"
    return fit_main_pairs(settings, notes, candidates - reserved, reason)


def _score_pool(pool: pd.DataFrame, stratify_by: str, score: Score, notes: list[str]) -> pd.DataFrame:
    """The scores of the candidates that have a value of the stratifying metric, indexed as the pool is."""
    names = list(dict.fromkeys([stratify_by, *FORM_FEATURES, *FORM_MEASURES]))
    asked = pool[["response_a", "response_b"]].assign(pair_id=pool.index.astype(str))
    answer = score(asked, names)
    scores = answer.set_index("pair_id").reindex(index=asked["pair_id"], columns=names).set_axis(pool.index)
    undefined = scores[stratify_by].isna()
    if undefined.all():
        reason = answer.attrs.get("notes", {}).get(stratify_by, "It is undefined for these texts.")
        raise InputError(
            f"design.stratify_by is '{stratify_by}', which could not be computed. {reason} "
            "Or stratify by another metric: rouge_l needs no model."
        )
    if undefined.any():
        notes.append(
            f"Left out {plural(undefined.sum(), 'candidate pair')} for which {stratify_by} is undefined."
        )
    if scores[stratify_by].nunique() < min(STRATA, (~undefined).sum()):
        notes.append(f"{stratify_by} takes too few values to tell four quartiles apart; ties fell at random.")
    return scores[~undefined]


def _imbalances(strata: pd.Series, features: pd.DataFrame) -> list[str]:
    notes = []
    sizes = np.bincount(strata, minlength=STRATA + 1)[1:]
    if sizes.max() - sizes.min() > 1:
        notes.append(f"Candidates ran short, so the quartiles have {listing(sizes)} main pairs.")
    if constant := [name for name in features if features[name].nunique() < 2]:
        notes.append(
            f"The main pairs do not vary in {listing(constant)}, so no correlation can be given there."
        )
    return notes
