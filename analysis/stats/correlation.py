"""How well each metric follows the mean human rating, and which metrics can be told from the best.

`scores` (a column per metric) and `means` (a column per scale) have one row per pair, in the order
of `clusters`. Either may have gaps: each cell uses the pairs that have both of its values.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from analysis.errors import counted
from analysis.stats import kernels
from analysis.stats.resampling import ATANH, LEVEL, Array, benjamini_hochberg, bootstrap, jackknife

METHODS = {
    "spearman": (kernels.spearman, stats.spearmanr),
    "kendall": (kernels.kendall, stats.kendalltau),
    "pearson": (kernels.pearson, stats.pearsonr),
}
MIN_PAIRS = 4
# With fewer pairs than this away from the commonest value, resampling finds effects that are not there.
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
BEHIND, TIED = "weaker than the best", "not distinguishable from the best"


def correlate(
    scores: pd.DataFrame,
    means: pd.DataFrame,
    clusters: Array,
    methods: Sequence[str] = tuple(METHODS),
    resamples: int = 0,
) -> pd.DataFrame:
    """One row per method, metric and scale. `resamples` asks for bootstrap intervals; p is unchanged."""
    cells = {}
    for metrics, scales, rows in _complete_blocks(scores, means):
        x, y = scores.loc[rows, metrics].to_numpy(float), means.loc[rows, scales].to_numpy(float)
        for method in methods:
            for (i, j), cell in _block(method, x, y, clusters[rows], resamples):
                cells[method, metrics[i], scales[j]] = cell
    table = pd.DataFrame(
        [
            {"method": method, "metric": metric, "scale": scale, **cells[method, metric, scale]}
            for method, metric, scale in product(methods, scores, means)
        ],
        columns=CORRELATION_COLUMNS,
    )
    table["p_adjusted"] = table.groupby("method")["p"].transform(benjamini_hochberg)
    return table


def compare_with_best(
    scores: pd.DataFrame, means: pd.DataFrame, clusters: Array, correlations: pd.DataFrame
) -> pd.DataFrame:
    """Each scale's strongest Spearman correlation minus every other, on the pairs that both cover.

    Strength ignores the sign, so a distance competes fairly with a similarity.
    """
    records = []
    usable = correlations[(correlations["method"] == "spearman") & correlations["ci_low"].notna()]
    for scale, cells in usable.groupby("scale", sort=False):
        rho = cells.set_index("metric")["estimate"].sort_values(key=abs, ascending=False, kind="stable")
        best, *rivals = rho.index
        oriented = scores[rho.index] * np.where(rho < 0, -1, 1)
        target = means[[scale]].where(scores[best].notna(), axis=0)
        found = {}
        for metrics, _, rows in _complete_blocks(oriented[rivals], target):
            x, y = oriented.loc[rows, [best, *metrics]].to_numpy(float), target[rows].to_numpy(float)
            for metric, cell in zip(metrics, _differences(x, y, clusters[rows]), strict=True):
                found[metric] = {"scale": scale, "best": best, "metric": metric, "n": len(x), **cell}
        records += [found[metric] for metric in rivals]
    table = pd.DataFrame(records, columns=COMPARISON_COLUMNS)
    table["p_adjusted"] = table.groupby("scale")["p"].transform(benjamini_hochberg)
    table["verdict"] = np.where((table["p_adjusted"] < LEVEL) & (table["difference"] > 0), BEHIND, TIED)
    return table


def spearman_table(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Plain Spearman correlations, as the columns `first`, `second`, `n` and `estimate`."""
    both = pd.concat([first, second], axis=1, ignore_index=True)
    rho = both.corr("spearman", min_periods=MIN_PAIRS).to_numpy()[: first.shape[1], first.shape[1] :]
    n = first.notna().to_numpy(float).T @ second.notna().to_numpy(float)
    names = pd.DataFrame(product(first, second), columns=["first", "second"])
    return names.assign(n=n.ravel().astype(int), estimate=rho.ravel())


def _complete_blocks(first: pd.DataFrame, second: pd.DataFrame) -> Iterator[tuple[list, list, Array]]:
    """Columns of each table that share their gaps, with the rows that have no gap in either."""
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
    method: str, x: Array, y: Array, clusters: Array, resamples: int
) -> Iterator[tuple[tuple[int, ...], dict]]:
    n, places = len(x), np.ndindex(x.shape[1], y.shape[1])
    if n < MIN_PAIRS:
        note = f"Undefined: only {counted(n, 'pair')} with both a score and a rating."
        yield from ((place, {"n": n, "note": note}) for place in places)
        return
    kernel, classic = METHODS[method]
    statistic = kernel(x, y)
    estimate, low, high, p = jackknife(statistic, clusters).interval(ATANH)
    if resamples:
        low, high = bootstrap(statistic, clusters, resamples)
    x_off, y_off = [_off_mode(column) for column in x.T], [_off_mode(column) for column in y.T]
    for i, j in places:
        off, subject = min((x_off[i], "the metric"), (y_off[j], "the mean rating"))
        if off == 0:
            yield (i, j), {"n": n, "note": f"Undefined: {subject} is the same for every pair."}
            continue
        p_classic = float(classic(x[:, i], y[:, j]).pvalue)
        cell = {"n": n, "estimate": np.clip(estimate[i, j], -1, 1), "p": p_classic, "p_classic": p_classic}
        if off < MIN_OFF_MODE:
            pairs = counted(off, "pair")
            note = f"No interval, classic p: {subject} leaves its commonest value on only {pairs}."
        elif np.isnan(p[i, j]):
            note = "No interval, classic p: the correlation is perfect, or rests on a single prompt."
        else:
            note = ""
            cell |= {"ci_low": low[i, j], "ci_high": high[i, j], "p": p[i, j]}
        yield (i, j), cell | {"note": note}


def _differences(x: Array, y: Array, clusters: Array) -> list[dict]:
    """The first column's correlation with `y` minus that of each other column."""
    if len(x) <= MIN_OFF_MODE:
        return [{}] * (x.shape[1] - 1)
    rho = jackknife(kernels.spearman(x, y), clusters)[:, 0]
    found = (rho[:1] - rho[1:]).interval()
    return [
        dict(zip(("difference", "ci_low", "ci_high", "p"), row, strict=True))
        for row in zip(*found, strict=True)
    ]


def _off_mode(column: Array) -> int:
    return len(column) - int(np.unique(column, return_counts=True)[1].max())
