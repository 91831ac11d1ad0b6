"""The main pairs of a design, from a pool that was scored elsewhere and is rated elsewhere."""

import numpy as np
import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.pairs.selection import (
    FORM_FEATURES,
    quartiles,
    rater_numbers,
    share_at_random,
    spread_evenly,
)
from analysis.design.pairs.targeting import Draw, target, with_weights
from analysis.design.sizes import fit_main_pairs, fit_seats
from analysis.errors import InputError, listing, plural, suggest
from analysis.kinds import WEIGHT

# What `create` spreads its pairs over. Where the table lacks one, no two pairs share it.
SPREAD_OVER = ["prompt_id", "model_a", "model_b", "response_a", "response_b"]


def sample_pairs(scores: pd.DataFrame, design: DesignSettings | None = None) -> pd.DataFrame:
    """Main pairs from this pool, by the rules of `create`: `pair_id`, `raters` and `sampling_weight`.

    Args:
        scores: `pair_id` and a column per metric. Pairs that lack a score to be chosen by are left out.
        design: With `compare`, a weight is the number of the pool's pairs that a pair stands for.
            Without it every weight is 1, and the pairs come evenly from the quartiles of `stratify_by`,
            or at random if that setting is left out and the table has no such column.

    Raises:
        InputError: With the cause and remedy.
    """
    design = design or DesignSettings()
    rng = np.random.default_rng(design.seed)
    stratified = design.trim > 0 or (
        not design.compare and (design.stratify_by in scores or "stratify_by" in design.model_fields_set)
    )
    pool = _usable(scores, [*(design.compare or ()), *([design.stratify_by] if stratified else ())])
    if stratified:
        strata = quartiles(pool[design.stratify_by], design.trim, rng)
        pool = pool.loc[strata.index].assign(stratum=strata)
    reason = f"the scores give only {plural(len(pool), 'usable pair')}"
    design = fit_seats(fit_main_pairs(design, [], len(pool), reason), [])
    if design.compare:
        compared, draw = pool[design.compare], Draw.of(design)
        raters = rater_numbers(
            target(compared, draw, design.seed), design.shared_count, design.raters_per_pair
        )
        weights = with_weights(compared, [draw])[WEIGHT][raters.index].to_numpy()
    else:
        mains = (
            _spread(pool, design.main_pairs, rng)
            if stratified
            else pool.sample(design.main_pairs, random_state=rng).index
        )
        raters = share_at_random(mains, design.shared_count, design.raters_per_pair, rng)
        weights = np.ones(len(raters))
    ids = pool["pair_id"][raters.index].to_numpy()
    return pd.DataFrame({"pair_id": ids, "raters": raters.to_numpy(), WEIGHT: weights})


def _usable(scores: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """The rows that have these scores, by their ids as text and in that order."""
    for name in ["pair_id", *metrics]:
        if name not in scores:
            raise InputError(f"The scores have no column '{name}'. {suggest(name, map(str, scores.columns))}")
        if name != "pair_id" and not pd.api.types.is_numeric_dtype(scores[name]):
            raise InputError(
                f"The scores' column {name} holds more than numbers. Leave a missing score blank."
            )
    pool = scores.set_axis(scores["pair_id"].astype(str).to_numpy()).astype(dict.fromkeys(metrics, float))
    if pool.index.has_duplicates:
        twice = pool.index[pool.index.duplicated()].unique()
        raise InputError(f"The scores have several rows for {listing(twice)}. Keep one row for each pair.")
    if (pool := pool.dropna(subset=["pair_id", *metrics])).empty:
        raise InputError(f"No row of the scores has {listing(['pair_id', *metrics])}. Give the scored pool.")
    return pool.sort_index()


def _spread(pool: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.Index:
    unknown = {name: name + pool.index for name in SPREAD_OVER if name not in pool}
    return spread_evenly(pool.assign(**unknown), pool.filter(FORM_FEATURES), count, rng)
