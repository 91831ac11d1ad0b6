"""Which metrics a table, figure or sentence shows, and in what order."""

from collections.abc import Iterable

import pandas as pd

from analysis.metrics.catalog import DIMENSIONS, OTHER, metric_for
from analysis.report.results import Results
from analysis.report.score_sets import JUDGE_PREFIX
from analysis.stats.correlation import Verdict, comparable

JUDGES = "model judges"


def by_dimension(metrics: Iterable[str]) -> dict[str, list[str]]:
    """Metrics under their dimension. When none has one, the single heading is empty."""
    groups: dict[str, list[str]] = {name: [] for name in (*DIMENSIONS, OTHER, JUDGES)}
    for name in metrics:
        entry = metric_for(name)
        other = JUDGES if name.startswith(JUDGE_PREFIX) else OTHER
        groups[entry.dimension if entry else other].append(name)
    groups = {name: members for name, members in groups.items() if members}
    return {"": groups["other"]} if list(groups) == ["other"] else groups


def strongest(results: Results, most: int) -> list[str]:
    """The metrics with the largest correlation on any scale, in their own order."""
    cells = results.correlations[results.correlations["method"] == "spearman"]
    strength = cells["estimate"].abs().groupby(cells["metric"], sort=False).max().dropna()
    return list(strength.index[strength.rank(method="first", ascending=False) <= most])


def verdicts(results: Results, scale: str) -> pd.Series:
    """The verdict on each metric with a correlation, strongest first. The first TIED one is the best."""
    cells, rivals = results.ranked(scale), results.comparisons
    found = dict.fromkeys(comparable(cells).index[:1], Verdict.TIED)
    if len(rivals):
        found |= dict(rivals.loc[rivals["scale"] == scale, ["metric", "verdict"]].to_numpy())
    return pd.Series([found.get(metric, Verdict.UNTESTED) for metric in cells.index], cells.index, object)
