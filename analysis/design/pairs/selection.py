"""Which of the scored candidates become main, halo and catch pairs, and which spare replaces one."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd

from analysis.design.pairs.candidates import CONTEXT, side_by_side
from analysis.kinds import Kind, StudyKind

STRATA = 4
FORM_FEATURES = ["header_use", "list_use", "emphasis_use", "opening_template", "closing_template"]
FORM_MEASURES = ["length", "paragraph_density", "list_density", "emphasis_density", "punctuation_density"]
# Each form feature should match in this share of the main pairs at least, and differ in as many.
FEATURE_SHARE = 0.05
# Candidates compared for each pick, which bounds the time for a large pool.
SHORTLIST = 128
SPARE_HALOS = 3
SPARE_KINDS = {Kind.MAIN: Kind.SPARE, Kind.HALO: Kind.SPARE_HALO}


def quartiles(values: pd.Series, trim: float, rng: np.random.Generator) -> pd.Series:
    """Each candidate's stratum, 1 (least alike) to 4, without the trimmed ones. Ties fall at random."""
    ranked = values.sample(frac=1, random_state=rng).sort_values(kind="stable").index
    cut = int(len(ranked) * trim)
    kept = ranked[cut : len(ranked) - cut]
    return pd.Series(np.arange(len(kept)) * STRATA // len(kept) + 1, index=kept)


def halo_candidates(pool: pd.DataFrame, features: pd.DataFrame, measures: pd.DataFrame) -> pd.Index:
    """Pairs of the lowest quartile whose form features all match, the closest in form first."""
    eligible = pool[(pool["stratum"] == 1) & features.eq(1).all(axis=1)]
    # Ranks make lengths and densities comparable.
    closeness = measures.rank(pct=True).fillna(0).sum(axis=1)
    return _new_prompts_first(
        eligible.loc[closeness[eligible.index].sort_values(ascending=False, kind="stable").index]
    ).index


def spread_evenly(
    pool: pd.DataFrame, features: pd.DataFrame, count: int, rng: np.random.Generator
) -> pd.Index:
    """Up to `count` pairs from the strata in turn, each of the least-used prompt, responses and models."""
    # Codes for each candidate's models, responses and prompt. np.lexsort gives the last key priority.
    things = [
        _numbered(pool, "model_a", "model_b"),
        _numbered(pool, "response_a", "response_b"),
        _numbered(pool, "prompt_id"),
    ]
    uses = [np.zeros(numbers.size, dtype=int) for numbers in things]
    shows = np.hstack([features.loc[pool.index].to_numpy() == value for value in (0, 1)])
    lacking = np.full(shows.shape[1], ceil(count * FEATURE_SHARE))
    chosen = []
    for rest in _strata_in_turn(pool["stratum"].to_numpy(), count, rng):
        places = np.arange(len(rest)) if len(rest) <= SHORTLIST else rng.integers(len(rest), size=SHORTLIST)
        rows = np.array([rest[place] for place in places.tolist()])
        costs = [used[numbers[rows]].sum(axis=1) for numbers, used in zip(things, uses, strict=True)]
        best = places[np.lexsort([*costs, -shows[rows][:, lacking > 0].sum(axis=1)])[0]]
        rest[best], rest[-1] = rest[-1], rest[best]
        chosen.append(row := rest.pop())
        lacking -= shows[row]
        for numbers, used in zip(things, uses, strict=True):
            used[numbers[row]] += 1
    return pool.index[chosen]


def rater_numbers(mains: pd.Index, shared: int, raters: int) -> pd.Series:
    """`raters` for the first `shared` of these main pairs, and one for the others."""
    return pd.Series(np.where(np.arange(len(mains)) < shared, raters, 1), mains)


def share_at_random(mains: pd.Index, shared: int, raters: int, rng: np.random.Generator) -> pd.Series:
    return rater_numbers(mains[rng.permutation(len(mains))], shared, raters)


def catch_candidates(pool: pd.DataFrame, shown: pd.DataFrame) -> pd.DataFrame:
    """The pool's responses paired with themselves, best first: of ordinary length, and seldom shown."""
    responses, seen = _responses(pool).drop_duplicates("response"), _responses(shown)["response"]
    low, median, high = seen.str.len().quantile([0.25, 0.5, 0.75])
    lengths = responses["response"].str.len()
    uses = responses["response"].map(seen.value_counts()).fillna(0)
    order = np.lexsort([(lengths - median).abs(), uses, ~lengths.between(low, high)])
    best = _new_prompts_first(responses.iloc[order])
    return side_by_side(best, best)


def going_with(pairs: pd.DataFrame, pair_id: str, study_kind: StudyKind) -> list[str]:
    """A single response goes with all others to its prompt, so that the models keep the same prompts."""
    if study_kind != StudyKind.SINGLE:
        return [pair_id]
    prompt = pairs.loc[pairs["pair_id"] == pair_id, "prompt_id"].iloc[0]
    return pairs.loc[(pairs["kind"] == Kind.MAIN) & (pairs["prompt_id"] == prompt), "pair_id"].tolist()


def replacements(
    pairs: pd.DataFrame, pair_id: str, study_kind: StudyKind, weighted: bool = False
) -> dict[str, str]:
    """The spare for each pair that must go, by id; empty if none would keep the design's balance.

    Where the pairs are `weighted`, any spare will do, since it has a weight of its own.
    """
    pair = pairs[pairs["pair_id"] == pair_id].iloc[0]
    spares = pairs[pairs["kind"] == SPARE_KINDS.get(pair["kind"])]
    if weighted:
        return {pair_id: spares["pair_id"].iloc[0]} if len(spares) else {}
    if study_kind == StudyKind.SINGLE:
        going = pairs[pairs["pair_id"].isin(going_with(pairs, pair_id, study_kind))]
        for _, block in spares.groupby("prompt_id", sort=False):
            if sorted(block["model_a"]) == sorted(going["model_a"]):
                old, new = (rows.sort_values("model_a")["pair_id"] for rows in (going, block))
                return dict(zip(old, new, strict=True))
        return {}
    if study_kind == StudyKind.PREFERENCE:
        a, b = pair["model_a"], pair["model_b"]
        spares = pd.concat(
            spares[(spares["model_a"] == first) & (spares["model_b"] == second)]
            for first, second in ((a, b), (b, a))
        )
    else:
        spares = spares[spares["stratum"].isin([pair["stratum"]])]
    return {pair_id: spares["pair_id"].iloc[0]} if len(spares) else {}


def _strata_in_turn(strata: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[list[int]]:
    """The rows left in the stratum whose turn it is, `count` times. The caller takes one row out."""
    left = [rng.permutation(np.flatnonzero(strata == number)).tolist() for number in range(1, STRATA + 1)]
    for _ in range(min(count, len(strata))):
        left = [rows for rows in left if rows]
        left.append(left.pop(0))
        yield left[-1]


def _numbered(pool: pd.DataFrame, *columns: str) -> np.ndarray:
    """Integer codes for the columns' values, shared between the columns, with a row per pair."""
    return pd.factorize(pd.concat([pool[column] for column in columns]))[0].reshape(len(columns), -1).T


def _responses(pairs: pd.DataFrame) -> pd.DataFrame:
    sides = (
        pairs.filter(CONTEXT).assign(model=pairs[f"model_{side}"], response=pairs[f"response_{side}"])
        for side in "ab"
    )
    return pd.concat(sides, ignore_index=True)


def _new_prompts_first(ranked: pd.DataFrame) -> pd.DataFrame:
    return ranked.iloc[np.argsort(ranked["prompt_id"].duplicated().to_numpy(), kind="stable")]
