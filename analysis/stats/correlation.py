"""How well each metric follows the mean human rating, and which metrics can be told from the best.

`scores` (a column per metric) and `means` (a column per scale) have one row per pair, in the order
of `clusters`. Either may have gaps: each cell uses the pairs that have both of its values.

With `mirrored`, both are A's lead over B, and each pair counts in both orientations. Which response a
file calls A then changes nothing.

With `weights`, one for each pair, the correlations are those of the pool that the pairs were drawn from.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from analysis.stats import kernels
from analysis.stats.confidence_set import exclusion_p
from analysis.stats.resampling import (
    ATANH,
    LEVEL,
    Array,
    Statistic,
    benjamini_hochberg,
    bootstrap,
    jackknife,
    weighted,
)

METHODS = {
    "spearman": (kernels.spearman, stats.spearmanr),
    "kendall": (kernels.kendall, stats.kendalltau),
    "pearson": (kernels.pearson, stats.pearsonr),
}
MIN_PAIRS = 4
# With fewer pairs than this away from the mode, the jackknife gives too many false positives.
MIN_OFF_MODE = 10
# A kernel holds its columns sorted, so a large table is taken a few columns at a time.
BLOCK_SCORES = 300_000
CORRELATION_COLUMNS = [
    *("metric", "scale", "method", "n", "estimate", "ci_low", "ci_high"),
    *("p", "p_adjusted", "p_classic", "note"),
]
COMPARISON_COLUMNS = [
    *("scale", "best", "metric", "n", "difference", "ci_low", "ci_high", "p", "p_adjusted", "verdict"),
]
PERFECT = "No interval, classic p: the correlation is perfect, or is so without one prompt or item."


class Verdict(StrEnum):
    BEHIND = "weaker than the best"
    TIED = "not distinguishable from the best"
    UNTESTED = "could not be compared with the best"


def correlate(
    scores: pd.DataFrame,
    means: pd.DataFrame,
    clusters: Array,
    methods: Sequence[str] = tuple(METHODS),
    resamples: int = 0,
    mirrored: bool = False,
    weights: Array | None = None,
) -> pd.DataFrame:
    """One row per method, metric and scale. `resamples` asks for bootstrap intervals; p is unchanged."""
    cells = {}
    for metrics, scales, rows in _complete_blocks(scores, means):
        x, y = scores.loc[rows, metrics].to_numpy(float), means.loc[rows, scales].to_numpy(float)
        for method in methods:
            for (i, j), cell in _block(
                method, x, y, clusters[rows], resamples, mirrored, _weights_of(weights, rows)
            ):
                cells[method, metrics[i], scales[j]] = cell
    table = pd.DataFrame(
        [
            {"method": method, "metric": metric, "scale": scale, **cells[method, metric, scale]}
            for method, metric, scale in product(methods, scores, means)
        ],
        columns=CORRELATION_COLUMNS,
    )
    return with_adjusted_p(table)


def with_adjusted_p(correlations: pd.DataFrame) -> pd.DataFrame:
    """Each method's tests are one family, over all metrics and scales."""
    return correlations.assign(p_adjusted=correlations.groupby("method")["p"].transform(benjamini_hochberg))


def compare_with_best(
    scores: pd.DataFrame,
    means: pd.DataFrame,
    clusters: Array,
    correlations: pd.DataFrame,
    mirrored: bool = False,
    weights: Array | None = None,
) -> pd.DataFrame:
    """Each scale's strongest Spearman correlation minus every other, on the pairs that both cover.

    Strength ignores the sign, so a distance competes fairly with a similarity. The metrics that are not
    found weaker form a 95% confidence set for the best.
    """
    records = []
    usable = comparable(correlations[correlations["method"] == "spearman"])
    for scale, cells in usable[usable["scale"].isin(means)].groupby("scale", sort=False):
        rho = cells.set_index("metric")["estimate"].sort_values(key=abs, ascending=False, kind="stable")
        best, *rivals = rho.index
        if not rivals:
            continue
        oriented = scores[rho.index] * np.where(rho < 0, -1, 1)
        target = means[[scale]].where(scores[best].notna(), axis=0)
        found = {}
        for metrics, _, rows in _complete_blocks(oriented[rivals], target):
            x, y = oriented.loc[rows, [best, *metrics]].to_numpy(float), target[rows].to_numpy(float)
            differences = _differences(x, y, clusters[rows], mirrored, _weights_of(weights, rows))
            for metric, cell in zip(metrics, differences, strict=True):
                found[metric] = {"scale": scale, "best": best, "metric": metric, "n": len(x), **cell}
        excluded = _exclusion_p(oriented, means[[scale]], clusters, mirrored, weights)
        records += [found[metric] | {"p_adjusted": excluded[metric]} for metric in rivals]
    table = pd.DataFrame(records, columns=COMPARISON_COLUMNS)
    # The confidence set uses each metric's own pairs, so also require the paired test on shared pairs.
    direct = table["p"].where(table["difference"] > 0).fillna(1)
    table["p_adjusted"] = np.maximum(table["p_adjusted"], direct).where(table["difference"].notna())
    table["verdict"] = np.select(
        [table["p_adjusted"].isna(), table["p_adjusted"] < LEVEL],
        [Verdict.UNTESTED, Verdict.BEHIND],
        Verdict.TIED,
    )
    return table


def comparable(correlations: pd.DataFrame) -> pd.DataFrame:
    """The rows that rest on enough pairs to be judged: those with an interval, and perfect ones."""
    return correlations[correlations["ci_low"].notna() | (correlations["note"] == PERFECT)]


def attainable(scores: pd.Series) -> float:
    """The largest Spearman correlation that these scores' ties allow with values that have none.

    It is 0.87 for a yes/no metric that splits the pairs evenly, and less for an uneven split.
    """
    ties = scores.value_counts().to_numpy(float)
    return float(np.sqrt(1 - (ties**3 - ties).sum() / (ties.sum() ** 3 - ties.sum())))


def spearman_table(first: pd.DataFrame, second: pd.DataFrame, weights: Array | None = None) -> pd.DataFrame:
    """Spearman correlations without intervals, as the columns `first`, `second`, `n` and `estimate`."""
    if weights is None:
        both = pd.concat([first, second], axis=1, ignore_index=True)
        rho = both.corr("spearman", min_periods=MIN_PAIRS).to_numpy()[: first.shape[1], first.shape[1] :]
    else:
        rho = _weighted_spearman(first, second, weights)
    n = first.notna().to_numpy(float).T @ second.notna().to_numpy(float)
    names = pd.DataFrame(product(first, second), columns=["first", "second"])
    return names.assign(n=n.ravel().astype(int), estimate=rho.ravel())


def correlation_statistic(method: str, x: Array, y: Array, mirrored: bool) -> Statistic:
    """Of each column of `x` with each of `y`."""
    kernel = METHODS[method][0]
    if not mirrored:
        return kernel(x, y)
    both = kernel(np.vstack([x, -x]), np.vstack([y, -y]))
    return lambda weights: both(np.vstack([weights, weights]))


def _weighted_spearman(first: pd.DataFrame, second: pd.DataFrame, weights: Array) -> Array:
    rho = pd.DataFrame(np.nan, first.columns, second.columns)
    for left, right, rows in _complete_blocks(first, second):
        if rows.sum() >= MIN_PAIRS:
            x, y = first.loc[rows, left].to_numpy(float), second.loc[rows, right].to_numpy(float)
            with np.errstate(all="ignore"):
                values = kernels.spearman(x, y)(weights[rows, None])[..., 0]
            rho.loc[left, right] = np.where(
                np.outer(np.ptp(x, axis=0) > 0, np.ptp(y, axis=0) > 0), values, np.nan
            )
    return rho.to_numpy()


def _weights_of(weights: Array | None, rows: Array) -> Array | None:
    return None if weights is None else weights[rows]


def _classic_p(method: str, x: Array, y: Array, mirrored: bool) -> float:
    """For independent pairs. For leads, the sign test of whether the metric picks the raters' winner."""
    if not mirrored:
        return float(METHODS[method][1](x, y).pvalue)
    agrees = np.sign(x) * np.sign(y)
    return (
        stats.binomtest(np.count_nonzero(agrees > 0), np.count_nonzero(agrees)).pvalue if agrees.any() else 1
    )


def _complete_blocks(first: pd.DataFrame, second: pd.DataFrame) -> Iterator[tuple[list, list, Array]]:
    """Groups of columns with the same pattern of missing values, and the rows complete in both."""
    for (left, has_left), (right, has_right) in product(_patterns(first), _patterns(second)):
        yield left, right, has_left & has_right


def _patterns(frame: pd.DataFrame) -> list[tuple[list, Array]]:
    columns = defaultdict(list)
    for name, present in frame.notna().items():
        columns[present.to_numpy().tobytes()].append(name)
    width = max(1, BLOCK_SCORES // len(frame))
    return [
        (names[start : start + width], np.frombuffer(pattern, dtype=bool))
        for pattern, names in columns.items()
        for start in range(0, len(names), width)
    ]


def _block(
    method: str, x: Array, y: Array, clusters: Array, resamples: int, mirrored: bool, weights: Array | None
) -> Iterator[tuple[tuple[int, ...], dict]]:
    n, places = len(x), np.ndindex(x.shape[1], y.shape[1])
    if n < MIN_PAIRS:
        note = f"Undefined: only {n} with both a score and a rating."
        yield from ((place, {"n": n, "note": note}) for place in places)
        return
    statistic = weighted(correlation_statistic(method, x, y, mirrored), weights)
    resampled = jackknife(statistic, clusters)
    estimate, low, high, p = resampled.interval(ATANH)
    if resamples:
        low, high = bootstrap(statistic, clusters, resamples)
    x_off, y_off = ([off_mode(column, mirrored) for column in side.T] for side in (x, y))
    for i, j in places:
        off, subject = min((x_off[i], "the metric"), (y_off[j], "the mean rating"))
        if off == 0:
            yield (i, j), {"n": n, "note": f"Undefined: {subject} is the same throughout."}
            continue
        p_classic = _classic_p(method, x[:, i], y[:, j], mirrored)
        cell = {"n": n, "estimate": np.clip(estimate[i, j], -1, 1), "p": p_classic, "p_classic": p_classic}
        if off < MIN_OFF_MODE:
            note = f"No interval, classic p: {subject} has the same value for all but {off} of {n:,}."
        elif np.abs(resampled.left_out[i, j]).max() > 1 - 1e-12:
            note = PERFECT
        elif np.isnan(p[i, j]):
            note = "No interval, classic p: the correlation rests on a single prompt."
        else:
            note = ""
            cell |= {"ci_low": low[i, j], "ci_high": high[i, j], "p": p[i, j]}
        yield (i, j), cell | {"note": note}


def _differences(x: Array, y: Array, clusters: Array, mirrored: bool, weights: Array | None) -> list[dict]:
    """The first column's correlation with `y` minus that of each other column."""
    if len(x) <= MIN_OFF_MODE:
        return [{}] * (x.shape[1] - 1)
    rho = jackknife(weighted(correlation_statistic("spearman", x, y, mirrored), weights), clusters)[:, 0]
    found = (rho[:1] - rho[1:]).interval()
    return [
        dict(zip(("difference", "ci_low", "ci_high", "p"), row, strict=True))
        for row in zip(*found, strict=True)
    ]


def _exclusion_p(
    scores: pd.DataFrame, mean: pd.DataFrame, clusters: Array, mirrored: bool, weights: Array | None
) -> pd.Series:
    """For each metric, the p of its having the largest correlation with the one column of `mean`."""
    rated = mean.notna().all(axis=1).to_numpy()
    scores, mean, clusters = scores[rated], mean[rated], clusters[rated]
    blocks = [
        (
            metrics,
            rows,
            correlation_statistic(
                "spearman", scores.loc[rows, metrics].to_numpy(float), mean[rows].to_numpy(float), mirrored
            ),
        )
        for metrics, _, rows in _complete_blocks(scores, mean)
    ]

    def every_metric(resample: Array) -> Array:
        return np.concatenate([statistic(resample[rows])[:, 0] for _, rows, statistic in blocks])

    found = jackknife(weighted(every_metric, _weights_of(weights, rated)), clusters)
    covered = pd.concat(pd.Series(len(set(clusters[rows])), metrics) for metrics, rows, _ in blocks)
    freedom = np.minimum(covered.to_numpy(), found.left_out.shape[-1]) - 1
    return pd.Series(exclusion_p(found, freedom), covered.index)


def off_mode(column: Array, mirrored: bool) -> int:
    """How many values differ from the commonest, or for leads from zero."""
    if mirrored:
        return int(np.count_nonzero(column))
    return len(column) - int(np.unique(column, return_counts=True)[1].max())
