"""Screening a pool by form, which is quick to measure, so that a model reads only part of it."""

from math import ceil, inf

import numpy as np
import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.pairs.pool import Score, score_pool, scores_of, usable_pool
from analysis.design.pairs.selection import (
    FORM_FEATURES,
    FORM_MEASURES,
    SPARE_HALOS,
    halo_candidates,
    spread_evenly,
)
from analysis.design.sizes import main_pairs_wanted
from analysis.kinds import StudyKind
from analysis.metrics.catalog import metric_for

# Enough for the main pairs, the spares, and some choice in each quartile.
SCORED_PER_MAIN_PAIR = 4 / 3
FEWEST_SCORED = 120
# If a larger share has no score, the quartiles could run short, so the whole pool is scored.
MOST_UNDEFINED = 0.05
# About one candidate in four falls in the lowest quartile.
TRIES_PER_HALO_PAIR = 4


def score_sparingly(
    pool: pd.DataFrame, settings: DesignSettings, score: Score, rng: np.random.Generator, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The candidates, each with its `stratum`, and their scores of form.

    A slow metric reads only a varied part of the pool, and then pairs that are alike in form. Those are
    marked `halo_only`, since as main pairs they would tilt the lowest quartile.
    """
    name, kind = settings.stratify_by, StudyKind.SIMILARITY
    untrimmed = max(FEWEST_SCORED, main_pairs_wanted(settings) * SCORED_PER_MAIN_PAIR) + settings.halo_pairs
    size = ceil(untrimmed / (1 - 2 * settings.trim))
    if len(pool) <= size or _is_quick(name, pool):
        return score_pool(pool.assign(halo_only=False), settings, score, kind, rng, notes)

    form = scores_of(pool, FORM_FEATURES + FORM_MEASURES, score)
    features = form[FORM_FEATURES].dropna(axis=1, how="all")
    unranked = pool.assign(stratum=1)
    scores = scores_of(pool.loc[spread_evenly(unranked, features, size, rng)], [name], score)
    if scores[name].isna().mean() > MOST_UNDEFINED:
        rest = scores_of(pool.drop(scores.index), [name], score)
        scores = rest.reindex(pool.index).fillna(scores)
    kept, _ = usable_pool(pool, scores, settings, kind, rng, notes)

    alike = halo_candidates(unranked, features, form[FORM_MEASURES]).drop(scores.index, errors="ignore")
    lowest = scores.loc[kept.index[kept["stratum"] == 1], name]
    found = _search_for_halos(pool.loc[alike], lowest, settings, score) if settings.halo_pairs else []
    kept = pd.concat([kept.assign(halo_only=False), unranked.loc[found].assign(halo_only=True)])
    return kept, form.loc[kept.index]


def _is_quick(name: str, pool: pd.DataFrame) -> bool:
    """A column of the file, or a built-in metric that needs no model."""
    metric = metric_for(name)
    return not metric.needs if metric else name in pool


def _search_for_halos(
    alike: pd.DataFrame, lowest: pd.Series, settings: DesignSettings, score: Score
) -> list[int]:
    """Enough rows of `alike`, tried in order, that score within the range of the `lowest` quartile."""
    name, step = settings.stratify_by, TRIES_PER_HALO_PAIR * settings.halo_pairs
    low, high = lowest.min() if settings.trim else -inf, lowest.max()
    found: list[int] = []
    for start in range(0, len(alike), step):
        values = scores_of(alike.iloc[start : start + step], [name], score)[name]
        found += values.index[values.between(low, high)].tolist()
        if len(found) >= settings.halo_pairs + SPARE_HALOS:
            break
    return found
