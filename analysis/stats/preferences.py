"""What sways a preference, apart from the models: the side of the screen, and traits such as length.

`rows` has one row per answer, with `pair_id`, `cluster` and `rating`: +1 for the stored A, 0 and -1 for B.
"""

import numpy as np
import pandas as pd
from scipy import stats

from analysis.kinds import WEIGHT
from analysis.stats.resampling import LEVEL, LOGIT, Array, jackknife


def left_pull(rows: pd.DataFrame) -> dict[str, float]:
    """The share of answers for the left response, less the share for the right.

    `rows` also has `swapped`. The two orders weigh equally, so a stronger A cannot pass for a pull.
    Where most pairs were shown both ways round only those count, which takes out the pairs' own leads.
    """
    both_ways = rows.groupby("pair_id")["swapped"].transform("nunique") == 2
    rows = rows[both_ways] if both_ways.mean() >= 0.5 else rows
    showings = rows.groupby(["cluster", "pair_id", "swapped"])["rating"].mean().reset_index()
    orders = np.stack([~showings["swapped"], showings["swapped"]]).astype(float)
    sums = orders * showings["rating"].to_numpy(float)

    def statistic(weights: Array) -> Array:
        a_left, a_right = sums @ weights / (orders @ weights)
        return (a_left - a_right) / 2

    found = jackknife(statistic, showings["cluster"]).interval()
    return {"n": len(rows)} | {name: float(value) for name, value in found._asdict().items()}


def trait_win_rate(rows: pd.DataFrame, lead: pd.Series) -> dict[str, float]:
    """How often the response with more of a trait wins, with ties as halves, and the p against a half.

    `lead` is A's value less B's, by pair. Pairs that do not differ are left out, and `n` counts the rest.
    """
    side = np.sign(rows["pair_id"].map(lead))
    weight = rows.get(WEIGHT, 1)
    rows = rows.assign(won=weight * (1 + side * rows["rating"]) / 2, answers=weight)[side.abs() > 0]
    if rows.empty:
        return {"n": 0}
    won, answers = rows.groupby("cluster")[["won", "answers"]].sum().to_numpy(float).T
    found = jackknife(lambda weights: won @ weights / (answers @ weights), np.arange(len(won)))
    share, low, high, p = map(float, found.interval(LOGIT))
    if np.isnan(p):
        # The clusters barely vary, as when the longer response always wins. Each then counts as one trial.
        wins, losses = share * len(won), (1 - share) * len(won)
        low = stats.beta.ppf(LEVEL / 2, wins, losses + 1) if wins else 0
        high = stats.beta.isf(LEVEL / 2, wins + 1, losses) if losses else 1
        p = min(1, 2 * stats.beta.cdf(0.5, max(wins, losses), min(wins, losses) + 1))
    return {"n": rows["pair_id"].nunique(), "estimate": share, "ci_low": low, "ci_high": high, "p": p}
