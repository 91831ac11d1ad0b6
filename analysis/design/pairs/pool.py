"""The pool of candidates from which a study's pairs are chosen, and their scores."""

from collections.abc import Callable
from math import ceil

import numpy as np
import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.pairs.candidates import CONTEXT, draw_from_pairs, draw_from_responses
from analysis.design.pairs.selection import FORM_FEATURES, FORM_MEASURES, STRATA, quartiles
from analysis.design.pairs.single import rank_responses
from analysis.design.sizes import fit_main_pairs, fit_seats, lower
from analysis.errors import InputError, listing, plural
from analysis.kinds import StudyKind
from analysis.tables.pair_ids import complete_pair_ids
from analysis.tables.texts import Texts

POOL = 500
POOL_PER_MAIN_PAIR = POOL / 90
POOL_PER_HALO_PAIR = 50
NO_PAIRS = (
    "Too few pairs: no prompt has two different responses. Add responses to the same prompts, "
    "for example another model's file."
)

Score = Callable[[pd.DataFrame, list[str]], pd.DataFrame]


def pair_pool(
    texts: Texts, settings: DesignSettings, main_pairs: int, rng: np.random.Generator, notes: list[str]
) -> pd.DataFrame:
    size = _pool_size(settings, main_pairs)
    if texts.kind == "responses":
        pool = draw_from_responses(texts.frame, size, rng)
    else:
        pool = draw_from_pairs(distinct_pairs(texts.frame, notes), size, rng)
    if pool.empty:
        raise InputError(NO_PAIRS)
    # An impossible design is refused before a model is loaded for it.
    fit_seats(fit_to_pool(settings, len(pool), []), [])
    return pool


def response_pool(texts: Texts, rng: np.random.Generator) -> pd.DataFrame:
    if texts.kind == "pairs":
        raise InputError(
            'design.show is "single", but the file holds pairs. Give a file with one response in each row, '
            'or name one side as the response column. To show both sides, set show = "pair".'
        )
    return rank_responses(with_context(texts), rng)


def comparison_pool(
    texts: Texts, settings: DesignSettings, kind: StudyKind, main_pairs: int, notes: list[str]
) -> pd.DataFrame:
    """The candidates for so many main pairs, by id. A larger pool holds every smaller one."""
    rng = np.random.default_rng(settings.seed)
    if kind == StudyKind.SINGLE:
        pool = response_pool(texts, rng).head(_pool_size(settings, main_pairs))
    else:
        pool = pair_pool(texts, settings, main_pairs, rng, notes)
    pool = with_ids(pool.reindex(columns=pool.columns.union(CONTEXT), fill_value=""), texts)
    return pool.set_axis(pool["pair_id"].to_numpy())


def score_pool(
    pool: pd.DataFrame,
    settings: DesignSettings,
    score: Score,
    kind: StudyKind,
    rng: np.random.Generator,
    notes: list[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The candidates that have the scores to be chosen by, each with its `stratum`, and their scores."""
    form = FORM_FEATURES + FORM_MEASURES if kind == StudyKind.SIMILARITY else []
    scores = scores_of(pool, [*_needed(settings, kind), *form], score)
    return usable_pool(pool, scores, settings, kind, rng, notes)


def scores_of(pool: pd.DataFrame, names: list[str], score: Score) -> pd.DataFrame:
    """These metrics, with the pool's index."""
    names, asked = list(dict.fromkeys(names)), pool.assign(pair_id=pool.index.astype(str))
    answer = score(asked, names)
    scores = answer.set_index("pair_id").reindex(index=asked["pair_id"], columns=names).set_axis(pool.index)
    scores.attrs = answer.attrs
    return scores


def usable_pool(
    pool: pd.DataFrame,
    scores: pd.DataFrame,
    settings: DesignSettings,
    kind: StudyKind,
    rng: np.random.Generator,
    notes: list[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """As `score_pool`, given the scores."""
    reasons = scores.attrs.get("notes", {})
    for name, setting in _needed(settings, kind).items():
        if (undefined := scores[name].isna()).all():
            raise _unscored(setting, name, reasons.get(name))
        if undefined.any():
            notes.append(
                f"Left out {plural(undefined.sum(), 'candidate pair')} for which {name} is undefined."
            )
        scores = scores[~undefined]
    if kind != StudyKind.SIMILARITY:
        return pool.loc[scores.index].assign(stratum=pd.NA), scores
    values = scores[settings.stratify_by]
    if values.nunique() < min(STRATA, len(values)):
        notes.append(f"{values.name} takes too few values to tell four quartiles apart; ties fell at random.")
    strata = quartiles(values, settings.trim, rng)
    return pool.loc[strata.index].assign(stratum=strata), scores.loc[strata.index]


def fit_to_pool(settings: DesignSettings, candidates: int, notes: list[str]) -> DesignSettings:
    """Main pairs come before halo pairs, unless the researcher asked for the halo pairs."""
    reserved = settings.halo_pairs if "halo_pairs" in settings.model_fields_set else 0
    reason = f"the texts give only {plural(candidates, 'usable pair')}"
    if reserved:
        lower(settings, "halo_pairs", candidates - 1, reason, notes)
        reason += f", {reserved} of them for halo_pairs"
    return fit_main_pairs(settings, notes, candidates - reserved, reason)


def distinct_pairs(pairs: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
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


def with_context(texts: Texts) -> pd.DataFrame:
    """A prompt's text, source or reference may be in one model's file only, but is shown for every model."""
    context = texts.frame.filter(CONTEXT).set_index("prompt_id")
    known = context.mask(context == "")
    filled = known.fillna(known.groupby("prompt_id").first()).fillna("")
    return texts.frame.assign(**filled.set_axis(texts.frame.index))


def with_ids(pairs: pd.DataFrame, texts: Texts) -> pd.DataFrame:
    given_ids = set(texts.frame["pair_id"]) if texts.kind == "pairs" else set()
    return pairs.assign(pair_id=complete_pair_ids(pairs, given_ids))


def _needed(settings: DesignSettings, kind: StudyKind) -> dict[str, str]:
    """The metrics that every candidate must have, each with the setting that names it."""
    needed = {settings.stratify_by: "stratify_by"} if kind == StudyKind.SIMILARITY else {}
    return needed | dict.fromkeys(settings.compare or (), "compare")


def _pool_size(settings: DesignSettings, main_pairs: int) -> int:
    return max(POOL, ceil(main_pairs * POOL_PER_MAIN_PAIR), settings.halo_pairs * POOL_PER_HALO_PAIR)


def _unscored(setting: str, name: str, reason: str | None) -> InputError:
    reason = reason or "It is undefined for these texts."
    if setting == "compare":
        return InputError(f"design.compare names '{name}', which could not be computed. {reason}")
    return InputError(
        f"design.stratify_by is '{name}', which could not be computed. {reason} "
        "Or stratify by another metric: rouge_l needs no model."
    )
