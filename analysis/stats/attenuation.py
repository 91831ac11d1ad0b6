"""Correlations corrected for the noise in the mean ratings, which makes every correlation smaller."""

import numpy as np
import pandas as pd

from analysis.stats.agreement import pair_clusters, weighted_ceiling
from analysis.stats.correlation import MIN_OFF_MODE, correlation_statistic, off_mode
from analysis.stats.resampling import Array, Jackknife, Statistic, jackknife, pair_weights, t_test, weighted

COLUMNS = ["metric", "n", "estimate", "ci_low", "ci_high", "note"]
CANDIDATES = np.linspace(-1, 1, 2001)


def corrected_spearman(scores: pd.DataFrame, rows: pd.DataFrame, mirrored: bool = False) -> pd.DataFrame:
    """Each metric's correlation divided by the ceiling. `scores` is indexed by the `pair_id` of `rows`."""
    mean = rows.groupby("pair_id", sort=False)["rating"].mean().round(10)
    clusters, weights, y = pair_clusters(rows), pair_weights(rows), mean.to_numpy()[:, None]
    ceiling, records = jackknife(weighted_ceiling(rows), clusters), []
    for metric, column in scores.reindex(mean.index).items():
        has = column.notna().to_numpy()
        x, cell = column.to_numpy(float)[has, None], {"metric": metric, "n": has.sum()}
        if not has.any() or min(off_mode(values[:, 0], mirrored) for values in (x, y[has])) < MIN_OFF_MODE:
            records.append(cell | {"note": "Undefined: too few scores or ratings vary."})
        elif not ceiling.estimate > 0:
            records.append(cell | {"note": "Undefined: the ratings show no agreement to correct by."})
        else:
            rho = _on_rows(correlation_statistic("spearman", x, y[has], mirrored), has)
            records.append(cell | _ratio(jackknife(weighted(rho, weights), clusters)[0, 0], ceiling))
    return pd.DataFrame(records, columns=COLUMNS)


def _on_rows(statistic: Statistic, rows: Array) -> Statistic:
    return lambda weights: statistic(weights[rows])


def _ratio(rho: Jackknife, ceiling: Jackknife) -> dict:
    """Fieller's interval: the values c for which rho - c * ceiling cannot be told from zero."""
    estimate = float(np.clip(rho.estimate / ceiling.estimate, -1, 1))
    freedom = len(rho.left_out) - 1
    (first, both), (_, second) = freedom * np.cov(rho.left_out, ceiling.left_out, ddof=0)
    if not np.isfinite(both):
        return {"estimate": estimate, "note": "No interval: it rests on a single prompt."}
    gaps = rho.estimate - CANDIDATES * ceiling.estimate
    reach, _ = t_test(gaps, np.sqrt(first - 2 * CANDIDATES * both + CANDIDATES**2 * second), freedom)
    kept = np.append(CANDIDATES[np.abs(gaps) <= reach], estimate)
    return {"estimate": estimate, "ci_low": kept.min(), "ci_high": kept.max(), "note": ""}
