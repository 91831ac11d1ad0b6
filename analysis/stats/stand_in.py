"""Can a judge stand in for a person? The alternative annotator test of Calderon, Reichart and Dror (2025)."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from analysis.errors import InputError
from analysis.kinds import EPSILON
from analysis.stats.resampling import LEVEL

FEWEST_ITEMS = 30
PASSING_RATE = 0.5


class StandIn(StrEnum):
    PASSES = "passes"
    NOT_SHOWN = "not shown"  # The data show neither that it passes nor that it is worse.
    WORSE = "worse"  # By more than epsilon, against at least half of the people.
    NOT_TESTED = "not tested"  # Nobody shares enough items with the judge and another person.


class StandInTest(NamedTuple):
    n: int  # The items that the judge and two or more people answered.
    people: int  # Those with enough of these items.
    winning_rate: float
    advantage: float
    verdict: StandIn


def check_epsilon(epsilon: float) -> None:
    if not 0 <= epsilon < 1:
        raise InputError("epsilon must be from 0 to below 1: 0.1 for crowd workers, 0.2 for experts.")


def alternative_annotator_test(
    rows: pd.DataFrame, judge: pd.Series, numeric: bool, epsilon: float = EPSILON
) -> StandInTest:
    """`rows` has people's `annotator`, `pair_id` and `rating`, and `judge` its answer by `pair_id`.

    Numbers are scored by their distance from the other people's. Preferences and choices, which are not
    `numeric`, are scored by how many of the others gave the same answer.
    """
    check_epsilon(epsilon)
    rows = rows[["annotator", "pair_id", "rating"]].assign(judge=rows["pair_id"].map(judge)).dropna()
    rows = rows[rows.duplicated("pair_id", keep=False)]
    lead = _judge_lead(rows, numeric)
    outcomes = pd.DataFrame({"judge": lead >= 0, "gap": -np.sign(lead)}).groupby(rows["annotator"])
    enough = outcomes.size() >= FEWEST_ITEMS
    items = rows["pair_id"].nunique()
    if not enough.any():
        return StandInTest(items, 0, np.nan, np.nan, StandIn.NOT_TESTED)
    gaps = outcomes["gap"].agg(["mean", "sem", "size"])[enough]
    t = ((gaps["mean"] - epsilon) / gaps["sem"]).fillna(0)
    winning, losing = (
        float(np.mean(stats.false_discovery_control(tail(t, gaps["size"] - 1), method="by") <= LEVEL))
        for tail in (stats.t.cdf, stats.t.sf)
    )
    verdict = StandIn.WORSE if losing >= PASSING_RATE else StandIn.NOT_SHOWN
    advantage = float(outcomes["judge"].mean()[enough].mean())
    return StandInTest(
        items, len(gaps), winning, advantage, StandIn.PASSES if winning >= PASSING_RATE else verdict
    )


def _judge_lead(rows: pd.DataFrame, numeric: bool) -> pd.Series:
    """For each rating, above 0 where the judge is closer to the other people than its giver is."""
    if numeric:
        ratings, judge = rows["rating"].astype(float), rows["judge"].astype(float)
        by_item = ratings.groupby(rows["pair_id"])
        # Whoever is nearer the others' mean has the smaller root mean squared difference.
        others = (by_item.transform("sum") - ratings) / (by_item.transform("size") - 1)
        return ((ratings - others).abs() - (judge - others).abs()).round(9)
    same = rows["rating"] == rows["judge"]
    with_judge = same.groupby(rows["pair_id"]).transform("sum") - same
    return with_judge - (rows.groupby(["pair_id", "rating"])["rating"].transform("size") - 1)
