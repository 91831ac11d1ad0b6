"""What the control items and the order of presentation say about the ratings of one scale.

Each table has one row per rating, with `pair_id` and `rating`, and `annotator` where it is known.
"""

import numpy as np
import pandas as pd
from scipy import stats

from analysis.stats.agreement import pair_clusters
from analysis.stats.resampling import LEVEL, jackknife, pair_weights
from analysis.stats.variance import RatingGrid, estimable_grid


def halo_difference(halo: pd.DataFrame, baseline: pd.DataFrame, main: pd.DataFrame) -> dict[str, float]:
    """The halo pairs' mean minus that of the `baseline` pairs, which are some of the `main` ones.

    The unit of analysis is the pair, not the rating. Halo pairs are too few to estimate a variance,
    so the main pairs' variance is used.
    """
    values = main["rating"].to_numpy(float)
    pair, _, residual = estimable_grid(main, values).variances(values)
    groups = [
        rows.groupby("pair_id", sort=False)["rating"].agg(["mean", "size"]) for rows in (halo, baseline)
    ]
    weights = pair_weights(baseline)
    groups = [groups[0].assign(weight=1), groups[1].assign(weight=1 if weights is None else weights)]
    variances = (
        ((pair + residual / each["size"]) * each["weight"] ** 2).mean() / len(each) for each in groups
    )
    error = np.sqrt(sum(variances)) or np.nan
    halo_mean, baseline_mean = ((group["mean"] * group["weight"]).mean() for group in groups)
    difference, t = halo_mean - baseline_mean, stats.t(main["pair_id"].nunique() - 1)
    reach = t.isf(LEVEL / 2) * error
    return {
        "halo_pairs": len(groups[0]),
        "halo_mean": halo_mean,
        "baseline_pairs": len(groups[1]),
        "baseline_mean": baseline_mean,
        "difference": difference,
        "ci_low": difference - reach,
        "ci_high": difference + reach,
        "p": 2 * t.sf(abs(difference / error)),
    }


def retest(main: pd.DataFrame, repeats: pd.DataFrame) -> dict[str, float]:
    """How far people's second answers to a pair lie from their first, pooled over the study."""
    both = repeats.merge(main, on=["annotator", "pair_id"], suffixes=("_again", ""))
    change = both["rating_again"] - both["rating"]
    return {
        "n": len(change),
        "exact": (change == 0).mean(),
        "within_one": (change.abs() <= 1).mean(),
        "mean_absolute_difference": change.abs().mean(),
        "mean_change": change.mean(),
    }


def presentation_effect(rows: pd.DataFrame, column: str) -> dict[str, float]:
    """The change in rating for one unit of `column`, among people who rated the same pair.

    `rows` also has `cluster`. Raters' leniency is taken out first.
    """
    grid, values = RatingGrid(rows["pair_id"], rows["annotator"]), rows["rating"].to_numpy(float)
    cause = grid.within_pairs(rows[column].to_numpy(float)).round(12)
    products = np.bincount(grid.pairs, cause * (values - grid.leniency(values)))
    squares = np.bincount(grid.pairs, cause**2)
    found = jackknife(lambda weights: products @ weights / (squares @ weights), pair_clusters(rows))
    return {"n": len(rows)} | {name: float(value) for name, value in found.interval()._asdict().items()}
