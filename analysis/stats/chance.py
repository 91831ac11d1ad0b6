"""Whether agreement is above chance, for studies too small for alpha's interval to say."""

from enum import Enum, auto

import numpy as np
import pandas as pd
from scipy import stats

from analysis.kinds import Level
from analysis.stats.resampling import LEVEL, tally

SHUFFLES = 2000
# With more ratings than this the interval is a sound guide, and shuffling is slow.
MOST_SHUFFLED = 1000


class Chance(Enum):
    ABOVE = auto()
    BELOW = auto()
    UNCLEAR = auto()
    UNTESTABLE = auto()


def against_chance(rows: pd.DataFrame, low: float, high: float, level: Level) -> Chance:
    """By alpha's interval, from `low` to `high`; where that leaves it open, by a permutation test."""
    if low > 0 or high < 0:
        return Chance.ABOVE if low > 0 else Chance.BELOW
    shared = rows[rows.duplicated("pair_id", keep=False)]
    if len(shared) > MOST_SHUFFLED and pd.notna(low):
        return Chance.UNCLEAR
    members = tally(pd.factorize(shared["pair_id"])[0], np.arange(len(shared)))
    sizes, values = members.sum(axis=1)[:, None], shared["rating"].to_numpy(float)
    # Each level's distance between two ratings is the squared distance between their points.
    if level == Level.NOMINAL:
        points = pd.get_dummies(values).to_numpy(float)
    else:
        points = (stats.rankdata(values) if level == Level.ORDINAL else values - values.mean())[:, None]

    def disagreement(points: np.ndarray) -> float:
        """The part of alpha that depends on which pair got which rating."""
        return float(((sizes * (members @ points**2) - (members @ points) ** 2) / (sizes - 1)).sum())

    generator = np.random.default_rng(0)
    shuffled = np.array([disagreement(generator.permutation(points)) for _ in range(SHUFFLES)])

    def is_rare(value: float) -> bool:
        """One-sided at half the level, as the interval's lower end is."""
        return bool(1 + np.sum(shuffled <= value * (1 + 1e-9)) < LEVEL / 2 * (1 + SHUFFLES))

    if is_rare(disagreement(points)):
        return Chance.ABOVE
    # If even the most extreme permutation is not significant, the test has no power.
    return Chance.UNCLEAR if is_rare(shuffled.min()) else Chance.UNTESTABLE
