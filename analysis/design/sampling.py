"""From imported texts to the pairs of a study."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.candidates import CONTEXT, draw_from_pairs, draw_from_responses
from analysis.design.given import settings_for_given
from analysis.design.matchups import choose_given, matchup_notes, pair_models
from analysis.design.selection import (
    FORM_FEATURES,
    FORM_MEASURES,
    STRATA,
    catch_candidates,
    halo_candidates,
    quartiles,
    spread_evenly,
)
from analysis.design.single import coverage_notes, rank_responses, spare_responses, usable_by_default
from analysis.design.sizes import fit_main_pairs, fit_seats, lower, main_pairs_for_models, main_pairs_wanted
from analysis.errors import InputError, listing, plural
from analysis.kinds import Kind, StudyKind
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
    "source",
    "reference",
]
POOL = 500
POOL_PER_MAIN_PAIR = POOL / 90
POOL_PER_HALO_PAIR = 50
SPARES_PER_STRATUM = 5
SPARE_HALOS = 3
NO_PAIRS = (
    "Too few pairs: no prompt has two different responses. Add responses to the same prompts, "
    "for example another model's file."
)

Score = Callable[[pd.DataFrame, list[str]], pd.DataFrame]


@dataclass(frozen=True)
class Sample:
    """The pairs (`COLUMNS`), the settings as they came out, and what the researcher should be told."""

    pairs: pd.DataFrame
    settings: DesignSettings
    notes: list[str]


def sample_pairs(
    texts: Texts, settings: DesignSettings, score: Score, kind: StudyKind = StudyKind.SIMILARITY
) -> Sample:
    """Choose the main, halo and catch pairs, and some of kind `spare` and `spare_halo` to swap in.

    `score(pairs, names)` gives the named metrics of a table of pairs. It is called once at most, and
    only for a similarity study.
    """
    rng = np.random.default_rng(settings.seed)
    notes: list[str] = []
    if kind == StudyKind.SINGLE:
        pairs, settings = _choose_responses(texts, settings, rng, notes)
        pool = pairs
    elif texts.kind == "pairs" and texts.frame["kind"].ne("").any():
        if kind == StudyKind.PREFERENCE and len(halos := texts.frame.query("kind == 'halo'")):
            raise InputError(
                f"Pair {listing(halos['pair_id'])}: only a similarity study has halo pairs. "
                "Mark it as main, or remove it."
            )
        pool = pairs = texts.frame.assign(kind=texts.frame["kind"].replace("", Kind.MAIN), stratum=pd.NA)
        settings = settings_for_given(pairs, settings, notes)
    elif kind == StudyKind.PREFERENCE:
        pairs, settings = _choose_matchups(texts, settings, rng, notes)
        pool = pairs
    else:
        pool = _draw_pool(texts, settings, rng, notes)
        pairs, settings = _choose(pool, settings, score, rng, notes)
    if kind == StudyKind.PREFERENCE:
        notes += matchup_notes(pairs[pairs["kind"] == Kind.MAIN], _models(texts))
    if not pairs["kind"].eq(Kind.CATCH).any():
        catches = catch_candidates(pool, pairs[pairs["kind"].isin([Kind.MAIN, Kind.HALO])])
        settings = lower(settings, "catch_pairs", len(catches), "there are no more responses", notes)
        pairs = pd.concat([pairs, catches.head(settings.catch_pairs).assign(kind=Kind.CATCH)])
    settings = fit_seats(settings, notes)
    given_ids = set(texts.frame["pair_id"]) if texts.kind == "pairs" else set()
    pairs = pairs.assign(pair_id=complete_pair_ids(pairs, given_ids)).astype({"stratum": "Int64"})
    if kind == StudyKind.SIMILARITY:
        pairs = pairs.assign(source="", reference="")
    return Sample(pairs.reindex(columns=COLUMNS, fill_value="").reset_index(drop=True), settings, notes)


def _choose_matchups(
    texts: Texts, settings: DesignSettings, rng: np.random.Generator, notes: list[str]
) -> tuple[pd.DataFrame, DesignSettings]:
    models = len(_models(texts))
    wanted = main_pairs_for_models(settings, StudyKind.PREFERENCE, models)
    if texts.kind == "pairs":
        mains, spares = choose_given(_distinct_pairs(texts.frame, notes), wanted, rng)
    elif models == 1:
        mains, spares = choose_given(draw_from_responses(_with_context(texts), 2 * wanted, rng), wanted, rng)
    else:
        mains, spares = pair_models(_with_context(texts), wanted, rng, notes)
    if mains.empty:
        raise InputError(NO_PAIRS)
    reason = f"the texts give only {plural(len(mains), 'usable pair')}"
    settings = fit_main_pairs(settings, notes, len(mains), reason, StudyKind.PREFERENCE, models)
    return _without_strata(mains, spares), settings


def _choose_responses(
    texts: Texts, settings: DesignSettings, rng: np.random.Generator, notes: list[str]
) -> tuple[pd.DataFrame, DesignSettings]:
    if texts.kind == "pairs":
        raise InputError(
            'design.show is "single", but the file holds pairs. Give a file with one response in each row, '
            'or name one side as the response column. To show both sides, set show = "pair".'
        )
    models = _models(texts)
    wanted = main_pairs_for_models(settings, StudyKind.SINGLE, len(models))
    ranked = rank_responses(_with_context(texts), rng)
    usable = len(ranked) if "main_pairs" in settings.model_fields_set else usable_by_default(ranked, wanted)
    reason = f"the texts give only {plural(usable, 'response')}"
    if usable < len(ranked):
        reason += " to prompts that every model answered"
    settings = fit_main_pairs(settings, notes, usable, reason, StudyKind.SINGLE, len(models))
    mains = ranked.head(settings.main_pairs)
    notes += coverage_notes(mains, models)
    return _without_strata(mains, spare_responses(ranked, mains)), settings


def _without_strata(mains: pd.DataFrame, spares: pd.DataFrame) -> pd.DataFrame:
    kinds = [mains.assign(kind=Kind.MAIN), spares.assign(kind=Kind.SPARE)]
    return pd.concat(kinds, ignore_index=True).assign(stratum=pd.NA)


def _models(texts: Texts) -> set[str]:
    return set(texts.frame.filter(["model", "model_a", "model_b"]).to_numpy().ravel())


def _with_context(texts: Texts) -> pd.DataFrame:
    """A prompt's text, source or reference may be in one model's file only, but is shown for every model."""
    context = texts.frame.filter(CONTEXT).set_index("prompt_id")
    known = context.mask(context == "")
    filled = known.fillna(known.groupby("prompt_id").first()).fillna("")
    return texts.frame.assign(**filled.set_axis(texts.frame.index))


def _distinct_pairs(pairs: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    same = pairs["response_a"].str.strip() == pairs["response_b"].str.strip()
    if same.any():
        ids = listing(pairs.loc[same, "pair_id"])
        notes.append(f"Left out {plural(same.sum(), 'pair')} with the same text on both sides: {ids}.")
    given = pairs[~same]
    sides = map(frozenset, zip(given["response_a"].str.strip(), given["response_b"].str.strip(), strict=True))
    again = given[["prompt_id"]].assign(sides=list(sides)).duplicated()
    if again.any():
        ids = listing(given.loc[again, "pair_id"])
        notes.append(f"Left out {plural(again.sum(), 'pair')} with the texts of an earlier one: {ids}.")
    return given[~again]


def _draw_pool(
    texts: Texts, settings: DesignSettings, rng: np.random.Generator, notes: list[str]
) -> pd.DataFrame:
    for_main = ceil(main_pairs_wanted(settings) * POOL_PER_MAIN_PAIR)
    size = max(POOL, for_main, settings.halo_pairs * POOL_PER_HALO_PAIR)
    if texts.kind == "responses":
        pool = draw_from_responses(texts.frame, size, rng)
    else:
        pool = draw_from_pairs(_distinct_pairs(texts.frame, notes), size, rng)
    if pool.empty:
        raise InputError(NO_PAIRS)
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
