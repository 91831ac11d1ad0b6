"""A later wave of a study: more pairs, or more raters for the pairs that it has."""

from math import ceil

import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.sampling import Score, sample_pairs
from analysis.errors import InputError, plural
from analysis.kinds import Kind, StudyKind
from analysis.tables.texts import Texts


def more_pairs(
    texts: Texts, settings: DesignSettings, score: Score, kind: StudyKind, used: pd.DataFrame, count: int
) -> pd.DataFrame:
    """`count` main pairs that show other texts than any in `used`.

    They are what a larger study with the same seed would add, which keeps the models' balance.
    """
    larger = _flexible(
        settings, main_pairs=len(used) + count, halo_pairs=0, catch_pairs=0, annotators=1, raters_per_pair=1
    )
    drawn = sample_pairs(texts, larger, score, kind).pairs
    seen = set(_shown(used))
    mains = drawn[drawn["kind"] == Kind.MAIN]
    fresh = mains[[shown not in seen for shown in _shown(mains)]]
    if len(fresh) < count:
        raise InputError(
            f"The study's files give only {plural(len(fresh), 'further pair')}. Ask for fewer, add raters "
            "instead, or run a second study on other files and analyse the two together."
        )
    # The quartiles take turns, and each gives its pairs of new prompts first.
    if fresh["stratum"].notna().any():
        fresh = fresh.iloc[fresh["prompt_id"].isin(used["prompt_id"]).argsort(kind="stable")]
        fresh = fresh.iloc[fresh.groupby("stratum").cumcount().argsort(kind="stable")]
    return fresh.head(count)


def wave_settings(
    first: DesignSettings, number: int, raters: pd.Series, annotators: int | None
) -> DesignSettings:
    """`raters` is what each main pair needs. By default the seats are as long as the first wave's."""
    load = ceil(first.main_pairs * first.raters_per_pair / first.annotators)
    most = int(raters.max())
    seats = annotators or max(most, ceil(raters.sum() / load))
    return _flexible(first, annotators=seats, raters_per_pair=most, seed=(first.seed + number) % 2**63)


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
