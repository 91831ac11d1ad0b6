"""Which metrics a table, figure or sentence shows, and in what order."""

from collections.abc import Iterable

from analysis.metrics.catalog import DIMENSIONS, metric_for
from analysis.report.results import Results
from analysis.stats.correlation import TIED


def by_dimension(metrics: Iterable[str]) -> dict[str, list[str]]:
    """Metrics under their dimension. When none has one, the single heading is empty."""
    groups: dict[str, list[str]] = {name: [] for name in (*DIMENSIONS, "other")}
    for name in metrics:
        entry = metric_for(name)
        groups[entry.dimension if entry else "other"].append(name)
    groups = {name: members for name, members in groups.items() if members}
    return {"": groups["other"]} if list(groups) == ["other"] else groups


def strongest(results: Results, most: int) -> list[str]:
    """The metrics with the largest correlation on any scale, in their own order."""
    cells = results.correlations[results.correlations["method"] == "spearman"]
    strength = cells["estimate"].abs().groupby(cells["metric"], sort=False).max().dropna()
    return list(strength.index[strength.rank(method="first", ascending=False) <= most])


def leaders(results: Results, scale: str) -> list[str]:
    """The strongest metric that has an interval, then those that cannot be told from it."""
    best = list(results.ranked(scale).dropna(subset="ci_low").index[:1])
    rivals = results.comparisons
    if rivals.empty:
        return best
    return best + list(rivals.loc[(rivals["scale"] == scale) & (rivals["verdict"] == TIED), "metric"])
