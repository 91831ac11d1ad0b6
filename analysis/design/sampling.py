"""From imported texts to the pairs of a study."""

from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.pairs.candidates import draw_from_responses
from analysis.design.pairs.given import is_given, settings_for_given
from analysis.design.pairs.matchups import choose_given, matchup_notes, pair_models
from analysis.design.pairs.pool import (
    NO_PAIRS,
    Score,
    comparison_pool,
    distinct_pairs,
    fit_to_pool,
    pair_pool,
    response_pool,
    score_pool,
    with_context,
    with_ids,
)
from analysis.design.pairs.screening import score_sparingly
from analysis.design.pairs.selection import (
    FORM_FEATURES,
    FORM_MEASURES,
    SPARE_HALOS,
    STRATA,
    catch_candidates,
    halo_candidates,
    rater_numbers,
    share_at_random,
    spread_evenly,
)
from analysis.design.pairs.single import coverage_notes, spare_responses, usable_by_default
from analysis.design.pairs.targeting import Draw, rank_distances, target, with_weights
from analysis.design.sizes import fit_main_pairs, fit_seats, lower, main_pairs_for_models, main_pairs_wanted
from analysis.errors import InputError, listing, plural
from analysis.kinds import Kind, StudyKind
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
    "raters",
]
SPARES_PER_STRATUM = 5
# With fewer candidates than this for each main pair, most are rated whatever their scores.
SCANT_POOL = 2


@dataclass(frozen=True)
class Sample:
    """The pairs (`COLUMNS`), the settings as they came out, and what the researcher should be told."""

    pairs: pd.DataFrame
    settings: DesignSettings
    notes: list[str]
    # If the pairs were drawn for a comparison: each candidate's two scores and `sampling_weight`, by id.
    pool: pd.DataFrame = field(default_factory=pd.DataFrame)


def draw_sample(
    texts: Texts, settings: DesignSettings, score: Score, kind: StudyKind = StudyKind.SIMILARITY
) -> Sample:
    """Choose the main, halo and catch pairs, and some of kind `spare` and `spare_halo` to swap in.

    `score(pairs, names)` gives the named metrics of a table of pairs. It is called only for a similarity
    study or for `compare`, and never twice for one metric of one pair.
    """
    rng = np.random.default_rng(settings.seed)
    notes: list[str] = []
    compared = pd.DataFrame()
    if draws_for_comparison(texts, settings, kind):
        pool = comparison_pool(texts, settings, kind, main_pairs_wanted(settings), notes)
        pairs, settings, compared = _choose_for_comparison(pool, settings, score, kind, rng, notes)
    elif kind == StudyKind.SINGLE:
        pairs, settings = _choose_responses(texts, settings, rng, notes)
        pool = pairs
    elif is_given(texts):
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
        pool = pair_pool(texts, settings, main_pairs_wanted(settings), rng, notes)
        pairs, settings = _choose(pool, settings, score, rng, notes)
    if settings.compare and compared.empty:
        reason = "the file's kind column chooses them" if is_given(texts) else "the models must meet evenly"
        notes.append(f"design.compare records the question, but does not steer the pairs here: {reason}.")
    if compared.empty:
        pairs = pairs.reset_index(drop=True)
        pairs["raters"] = share_at_random(
            pairs.index[pairs["kind"] == Kind.MAIN], settings.shared_count, settings.raters_per_pair, rng
        )
    if texts.kind == "pairs" and not is_given(texts):
        notes += _unused_notes(len(texts.frame), pairs)
    if kind == StudyKind.PREFERENCE:
        notes += matchup_notes(pairs[pairs["kind"] == Kind.MAIN], _models(texts))
    if not pairs["kind"].eq(Kind.CATCH).any():
        catches = catch_candidates(pool, pairs[pairs["kind"].isin([Kind.MAIN, Kind.HALO])])
        settings = lower(settings, "catch_pairs", len(catches), "there are no more responses", notes)
        pairs = pd.concat([pairs, catches.head(settings.catch_pairs).assign(kind=Kind.CATCH)])
    settings = fit_seats(settings, notes)
    pairs = with_ids(pairs, texts).fillna({"raters": settings.raters_per_pair})
    return Sample(finished_pairs(pairs.astype({"raters": int}), kind), settings, notes, compared)


def finished_pairs(pairs: pd.DataFrame, kind: StudyKind) -> pd.DataFrame:
    if kind == StudyKind.SIMILARITY:
        pairs = pairs.assign(source="", reference="")
    return pairs.reindex(columns=COLUMNS, fill_value="").astype({"stratum": "Int64"}).reset_index(drop=True)


def draws_for_comparison(texts: Texts, settings: DesignSettings, kind: StudyKind) -> bool:
    return bool(settings.compare) and kind != StudyKind.PREFERENCE and not is_given(texts)


def _choose_matchups(
    texts: Texts, settings: DesignSettings, rng: np.random.Generator, notes: list[str]
) -> tuple[pd.DataFrame, DesignSettings]:
    models = len(_models(texts))
    wanted = main_pairs_for_models(settings, StudyKind.PREFERENCE, models)
    if texts.kind == "pairs":
        mains, spares = choose_given(distinct_pairs(texts.frame, notes), wanted, rng)
    elif models == 1:
        mains, spares = choose_given(draw_from_responses(with_context(texts), 2 * wanted, rng), wanted, rng)
    else:
        mains, spares = pair_models(with_context(texts), wanted, rng, notes)
    if mains.empty:
        raise InputError(NO_PAIRS)
    reason = f"the texts give only {plural(len(mains), 'usable pair')}"
    settings = fit_main_pairs(settings, notes, len(mains), reason, StudyKind.PREFERENCE, models)
    return _without_strata(mains, spares), settings


def _choose_responses(
    texts: Texts, settings: DesignSettings, rng: np.random.Generator, notes: list[str]
) -> tuple[pd.DataFrame, DesignSettings]:
    ranked, models = response_pool(texts, rng), _models(texts)
    wanted = main_pairs_for_models(settings, StudyKind.SINGLE, len(models))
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


def _choose(
    pool: pd.DataFrame, settings: DesignSettings, score: Score, rng: np.random.Generator, notes: list[str]
) -> tuple[pd.DataFrame, DesignSettings]:
    pool, scores = score_sparingly(pool, settings, score, rng, notes)
    features = scores[FORM_FEATURES].dropna(axis=1, how="all")
    if missing := [name for name in FORM_FEATURES if name not in features]:
        notes.append(f"Pairs were chosen without {listing(missing)}, which could not be computed.")

    halos = halo_candidates(pool, features, scores[FORM_MEASURES])
    settings = fit_to_pool(settings, len(pool), notes)
    room = len(pool) - settings.main_pairs
    if room < len(halos):
        reason = f"the main pairs leave {plural(room, 'candidate')} over"
    else:
        reason = f"{len(halos):,} of the candidates in the lowest quartile match in every form feature"
    settings = lower(settings, "halo_pairs", min(room, len(halos)), reason, notes)

    chosen = {Kind.HALO: halos[: settings.halo_pairs]}
    rest = pool.drop(chosen[Kind.HALO])
    mains = spread_evenly(rest[~rest["halo_only"]], features, settings.main_pairs, rng)
    chosen = {Kind.MAIN: mains, **chosen}
    rest = rest.drop(chosen[Kind.MAIN])
    chosen[Kind.SPARE_HALO] = halos[halos.isin(rest.index)][: SPARE_HALOS if settings.halo_pairs else 0]
    rest = rest.drop(chosen[Kind.SPARE_HALO])
    chosen[Kind.SPARE] = spread_evenly(rest[~rest["halo_only"]], features, SPARES_PER_STRATUM * STRATA, rng)
    notes += _imbalances(pool["stratum"][chosen[Kind.MAIN]], features.loc[chosen[Kind.MAIN]])
    return pd.concat(pool.loc[rows].assign(kind=kind) for kind, rows in chosen.items()), settings


def _choose_for_comparison(
    pool: pd.DataFrame,
    settings: DesignSettings,
    score: Score,
    kind: StudyKind,
    rng: np.random.Generator,
    notes: list[str],
) -> tuple[pd.DataFrame, DesignSettings, pd.DataFrame]:
    """Main pairs come first, so that every candidate has a chance and the weights stand for them all."""
    pool, scores = score_pool(pool, settings, score, kind, rng, notes)
    settings = fit_to_pool(settings, len(pool), notes)
    compared, draw = scores[settings.compare], Draw.of(settings)
    mains = target(compared, draw, settings.seed)
    chosen = {Kind.MAIN: mains}
    if kind == StudyKind.SIMILARITY:
        rest = scores.drop(mains)
        features = rest[FORM_FEATURES].dropna(axis=1, how="all")
        halos = halo_candidates(pool.drop(mains), features, rest[FORM_MEASURES])
        reason = f"{len(halos):,} of the other candidates in the lowest quartile match in every form feature"
        settings = lower(settings, "halo_pairs", len(halos), reason, notes)
        chosen[Kind.HALO] = halos[: settings.halo_pairs]
        chosen[Kind.SPARE_HALO] = halos[settings.halo_pairs :][: SPARE_HALOS if settings.halo_pairs else 0]
    taken = chain(*chosen.values())
    chosen[Kind.SPARE] = target(compared, Draw(0, SPARES_PER_STRATUM * STRATA), settings.seed, without=taken)
    pairs = pd.concat(pool.loc[rows].assign(kind=role) for role, rows in chosen.items())
    pairs = pairs.assign(raters=rater_numbers(mains, settings.shared_count, settings.raters_per_pair))
    notes += _targeting_notes(compared, settings, kind)
    return pairs, settings, with_weights(compared, [draw])


def _unused_notes(given: int, pairs: pd.DataFrame) -> list[str]:
    if not (unused := given - pairs["kind"].isin([Kind.MAIN, Kind.HALO]).sum()):
        return []
    return [f"Nobody rates {unused:,} of your {given:,} pairs. Raise design.main_pairs to have more rated."]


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


def _targeting_notes(compared: pd.DataFrame, settings: DesignSettings, kind: StudyKind) -> list[str]:
    if not rank_distances(compared).any():
        raise InputError(
            f"design.compare: {listing(compared)} put the candidates in the same order, so no rating could "
            "tell them apart. Compare other metrics."
        )
    notes = []
    if len(compared) < SCANT_POOL * settings.main_pairs:
        notes.append(
            f"There are only {len(compared):,} candidates for {plural(settings.main_pairs, 'main pair')}, "
            "so design.compare has little to choose from. More texts would help."
        )
    if kind == StudyKind.SINGLE:
        notes.append("With design.compare the models are rated on different prompts, and ranked less surely.")
    return notes
