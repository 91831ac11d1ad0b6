"""A later wave of a study: more pairs, or more raters for the pairs that it has."""

from math import ceil

import numpy as np
import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.pairs.pool import Score, comparison_pool, score_pool
from analysis.design.pairs.selection import rater_numbers
from analysis.design.pairs.targeting import Draw, target, with_weights
from analysis.design.sampling import draw_sample, finished_pairs
from analysis.errors import InputError, plural
from analysis.kinds import Kind, StudyKind
from analysis.tables.texts import Texts


def more_pairs(
    texts: Texts, settings: DesignSettings, score: Score, kind: StudyKind, used: pd.DataFrame, count: int
) -> pd.DataFrame:
    """`count` main pairs that show other texts than any in `used`, the shared ones first.

    They are what a larger study with the same seed would add, which keeps the models' balance.
    """
    larger = _flexible(
        settings,
        main_pairs=len(used) + count,
        halo_pairs=0,
        catch_pairs=0,
        annotators=1,
        raters_per_pair=1,
        shared_pairs=None,
        compare=None,
    )
    drawn = draw_sample(texts, larger, score, kind).pairs
    seen = set(_shown(used))
    mains = drawn[drawn["kind"] == Kind.MAIN]
    fresh = mains[[shown not in seen for shown in _shown(mains)]]
    _require(count, len(fresh))
    # The quartiles take turns, and each gives its pairs of new prompts first.
    if fresh["stratum"].notna().any():
        fresh = fresh.iloc[fresh["prompt_id"].isin(used["prompt_id"]).argsort(kind="stable")]
        fresh = fresh.iloc[fresh.groupby("stratum").cumcount().argsort(kind="stable")]
    fresh = fresh.head(count)
    return (
        fresh
        if settings.shared_pairs is None
        else fresh.sample(frac=1, random_state=np.random.default_rng(settings.seed))
    )


def more_pairs_for_comparison(
    texts: Texts,
    settings: DesignSettings,
    score: Score,
    kind: StudyKind,
    used: pd.DataFrame,
    counts: list[int],
    pool: pd.DataFrame,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The last wave's main pairs, the shared ones first, and the grown pool with weights for all waves.

    `counts` has each wave's number of main pairs, this one's included.
    """
    seed = _seed(settings, len(counts))
    candidates = comparison_pool(texts, settings, kind, sum(counts), [])
    candidates, scores = score_pool(candidates, settings, score, kind, np.random.default_rng(seed), [])
    # A trim, or a metric that changed, could otherwise drop a pair that has been rated.
    compared = scores[settings.compare].combine_first(pool[settings.compare])[settings.compare]
    out_of_reach = compared.index.difference(candidates.index.difference(used["pair_id"]))
    _require(counts[-1], len(compared) - len(out_of_reach))
    draws = [Draw.of(settings, count) for count in counts]
    mains = candidates.loc[target(compared, draws[-1], seed, out_of_reach)].assign(kind=Kind.MAIN)
    return finished_pairs(mains, kind), with_weights(compared, draws)


def with_raters(pairs: pd.DataFrame, first: DesignSettings, raters: int) -> pd.DataFrame:
    """A wave's new pairs, of which as large a share as in the first wave gets `raters`."""
    shared = ceil(len(pairs) * first.shared_count / first.main_pairs)
    return pairs.assign(raters=rater_numbers(pairs.index, shared, raters))


def wave_settings(
    first: DesignSettings, number: int, raters: pd.Series, annotators: int | None
) -> DesignSettings:
    """`raters` is what each main pair needs. By default the seats are as long as the first wave's."""
    load = ceil(first.main_ratings / first.annotators)
    most = int(raters.max())
    seats = annotators or max(most, ceil(raters.sum() / load))
    return _flexible(first, annotators=seats, raters_per_pair=most, seed=_seed(first, number))


def _seed(first: DesignSettings, wave: int) -> int:
    return (first.seed + wave) % 2**63


def _require(count: int, available: int) -> None:
    if available < count:
        raise InputError(
            f"The study's files give only {plural(available, 'further pair')}. Ask for fewer, add raters "
            "instead, or run a second study on other files and analyse the two together."
        )


def _flexible(settings: DesignSettings, **changes: object) -> DesignSettings:
    """With every number as a default, which shrinks to fit where a set one would be refused."""
    return DesignSettings().with_defaults(dict(settings) | changes)


def _shown(pairs: pd.DataFrame) -> list[tuple[object, ...]]:
    """What an annotator sees of each pair, in either order. A single response also belongs to its model."""
    return [
        (
            pair.prompt_id,
            frozenset({pair.response_a.strip(), pair.response_b.strip()}),
            "" if pair.response_b else pair.model_a,
        )
        for pair in pairs.itertuples()
    ]
