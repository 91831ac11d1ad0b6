"""Every number of a report, as tidy tables. `docs/report.md` lists their columns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.progress import Progress
from analysis.rendering.results import TidyResults
from analysis.report import checks
from analysis.report.annotators import annotator_checks
from analysis.report.inputs import Inputs, NotApplicable
from analysis.stats import correlation
from analysis.stats.agreement import agreement, reliability
from analysis.stats.regression import regress

NO_METRICS = "No metric scores were given."
OUTCOME = "overall"
DISAGREEMENTS_EACH_WAY = 5


@dataclass(frozen=True)
class Results(TidyResults):
    """A table that does not apply is empty, and `omitted` holds the reason under its name."""

    agreement: pd.DataFrame
    reliability: pd.DataFrame
    correlations: pd.DataFrame
    comparisons: pd.DataFrame
    metric_correlations: pd.DataFrame
    regression: pd.DataFrame
    halo: pd.DataFrame
    halo_pairs: pd.DataFrame
    consistency: pd.DataFrame
    presentation: pd.DataFrame
    annotator_checks: pd.DataFrame
    sensitivity: pd.DataFrame
    pair_means: pd.DataFrame
    disagreements: pd.DataFrame
    omitted: dict[str, str]

    def ranked(self, scale: str) -> pd.DataFrame:
        """A scale's defined Spearman correlations by metric, strongest first, whatever the sign."""
        cells = self.correlations
        cells = cells[(cells["method"] == "spearman") & (cells["scale"] == scale) & cells["estimate"].notna()]
        return cells.set_index("metric").sort_values("estimate", key=abs, ascending=False, kind="stable")


def compute(inputs: Inputs, resamples: int, progress: Progress) -> Results:
    tables: dict[str, pd.DataFrame] = {}
    scores, means, clusters = inputs.main_scores, inputs.means, inputs.clusters.to_numpy()
    steps: dict[str, Callable[[], pd.DataFrame]] = {
        "agreement": lambda: _agreement(inputs),
        "reliability": lambda: pd.DataFrame(
            {"scale": s} | reliability(inputs.rows(s)) for s in inputs.scales
        ),
        "correlations": lambda: correlation.correlate(scores, means, clusters, resamples=resamples),
        "comparisons": lambda: _comparisons(inputs, tables["correlations"]),
        "metric_correlations": lambda: _metric_correlations(inputs),
        "regression": lambda: _regression(inputs),
        "halo_pairs": lambda: checks.halo_pairs(inputs),
        "halo": lambda: checks.halo(inputs),
        "consistency": lambda: checks.consistency(inputs),
        "presentation": lambda: checks.presentation(inputs),
        "annotator_checks": lambda: annotator_checks(inputs),
        "sensitivity": lambda: checks.sensitivity(inputs, tables["annotator_checks"]),
        "pair_means": lambda: _pair_means(inputs),
        "disagreements": lambda: _disagreements(inputs, tables["correlations"]),
    }
    omitted = {} if len(scores.columns) else {"correlations": NO_METRICS}
    for done, (name, step) in enumerate(steps.items()):
        progress("Computing statistics", done, len(steps))
        try:
            tables[name] = step()
        except NotApplicable as reason:
            tables[name], omitted[name] = pd.DataFrame(), str(reason)
    progress("Computing statistics", len(steps), len(steps))

    # Say why a metric could not be computed, where the study knows.
    cells = tables["correlations"]
    for metric, entry in inputs.signatures.items():
        if entry.get("note"):
            cells.loc[(cells["metric"] == metric) & (cells["n"] == 0), "note"] = entry["note"]
    return Results(**tables, omitted=omitted, notes=inputs.notes)


def _agreement(inputs: Inputs) -> pd.DataFrame:
    parts = {scale: agreement(inputs.rows(scale), inputs.limits.get(scale)) for scale in inputs.scales}
    return pd.concat(parts, names=["scale", None]).reset_index("scale").reset_index(drop=True)


def _comparisons(inputs: Inputs, correlations: pd.DataFrame) -> pd.DataFrame:
    table = correlation.compare_with_best(
        inputs.main_scores, inputs.means, inputs.clusters.to_numpy(), correlations
    )
    if table.empty:
        raise NotApplicable("Fewer than two metrics could be tested." if len(correlations) else NO_METRICS)
    return table


def _metric_correlations(inputs: Inputs) -> pd.DataFrame:
    scores = inputs.main_scores.loc[:, inputs.main_scores.nunique() > 1]
    if len(scores.columns) < 2:
        raise NotApplicable("Fewer than two metrics vary." if len(inputs.scores.columns) else NO_METRICS)
    return correlation.spearman_table(scores, scores).rename(columns={"first": "metric", "second": "other"})


def _regression(inputs: Inputs) -> pd.DataFrame:
    predictors = [scale for scale in inputs.scales if scale != OUTCOME]
    if OUTCOME not in inputs.scales or len(predictors) < 2:
        raise NotApplicable(f"It needs a scale named {OUTCOME} and at least two others.")
    ratings = inputs.analysed[[OUTCOME, *predictors]].dropna()
    rows = inputs.rows(OUTCOME).loc[ratings.index]
    if rows["pair_id"][rows["pair_id"].duplicated()].nunique() < correlation.MIN_OFF_MODE:
        raise NotApplicable(
            f"Under {correlation.MIN_OFF_MODE} pairs were rated twice or more on every scale."
        )
    return regress(rows, ratings)


def _pair_means(inputs: Inputs) -> pd.DataFrame:
    rows = pd.concat(inputs.rows(scale).assign(scale=scale) for scale in inputs.scales)
    return rows.groupby(["pair_id", "scale"])["rating"].agg(n="size", mean="mean", sd="std").reset_index()


def _disagreements(inputs: Inputs, correlations: pd.DataFrame) -> pd.DataFrame:
    """The pairs that people and each scale's strongest graded metric rank furthest apart."""
    graded = inputs.main_scores.columns[inputs.main_scores.nunique() > 2]
    usable = correlation.comparable(correlations[correlations["method"] == "spearman"])
    if not len(usable := usable[usable["metric"].isin(graded)]):
        raise NotApplicable(
            "No metric with more than two values could be tested." if len(correlations) else NO_METRICS
        )
    parts = []
    for scale, cells in usable.groupby("scale", sort=False):
        best = cells.loc[cells["estimate"].abs().idxmax()]
        table = pd.DataFrame(
            {"mean": inputs.means[scale], "score": inputs.main_scores[best["metric"]]}
        ).dropna()
        oriented = table * [1, -1 if best["estimate"] < 0 else 1]
        table[["people_percentile", "metric_percentile"]] = 100 * (oriented.rank() - 0.5) / len(table)
        gap = table["people_percentile"] - table["metric_percentile"]
        table = table.assign(scale=scale, metric=best["metric"], higher=np.where(gap > 0, "people", "metric"))
        widest = gap[gap != 0].abs().sort_values(ascending=False, kind="stable").index
        parts.append(table.loc[widest].groupby("higher").head(DISAGREEMENTS_EACH_WAY).reset_index())
    if not sum(map(len, parts)):
        raise NotApplicable("The strongest metric ranks every pair as the raters do.")
    columns = [
        "scale",
        "metric",
        "pair_id",
        "higher",
        "mean",
        "score",
        "people_percentile",
        "metric_percentile",
    ]
    return pd.concat(parts, ignore_index=True)[columns]
