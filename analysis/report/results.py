"""Every number of a report, as tidy tables. `docs/report.md` lists their columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from analysis.kinds import Level
from analysis.progress import Progress
from analysis.rendering.results import TidyResults
from analysis.report import checks, reasons
from analysis.report.annotators import ANONYMOUS, annotator_checks
from analysis.report.contrasts.results import Comparison, contrasts, corrected_correlations
from analysis.report.inputs import UNORDERED, Inputs, NotApplicable, by_scale
from analysis.report.judges.results import judge_tests
from analysis.report.pooling.parts import WHOLE, part_inputs, side_by_side
from analysis.report.ranking import results as ranking
from analysis.report.score_sets import JUDGE_PREFIX
from analysis.stats import correlation
from analysis.stats.agreement import MIN_SHARED_PAIRS, agreement, cohens_kappas, evenly_drawn, reliability
from analysis.stats.regression import regress

OUTCOME = "overall"
DISAGREEMENTS_EACH_WAY = 5


@dataclass(frozen=True)
class Results(TidyResults):
    """A table that does not apply is empty, and `omitted` holds the reason under its name."""

    contrasts: pd.DataFrame
    agreement: pd.DataFrame
    kappas: pd.DataFrame
    reliability: pd.DataFrame
    models: pd.DataFrame
    head_to_head: pd.DataFrame
    model_correlations: pd.DataFrame
    traits: pd.DataFrame
    correlations: pd.DataFrame
    corrected_correlations: pd.DataFrame
    comparisons: pd.DataFrame
    metric_correlations: pd.DataFrame
    judge_tests: pd.DataFrame
    regression: pd.DataFrame
    halo: pd.DataFrame
    halo_pairs: pd.DataFrame
    consistency: pd.DataFrame
    presentation: pd.DataFrame
    annotator_checks: pd.DataFrame
    sensitivity: pd.DataFrame
    pair_means: pd.DataFrame
    disagreements: pd.DataFrame
    reasons: pd.DataFrame
    parts: pd.DataFrame
    omitted: dict[str, str]

    @property
    def reported_alphas(self) -> pd.DataFrame:
        """By scale, the row of `agreement` to report, which is its first, and that alpha's `level`."""
        first = self.agreement.drop_duplicates("scale").set_index("scale")
        return first.assign(level=first["statistic"].map({f"alpha_{level}": level for level in Level}))

    def statistic(self, name: str) -> pd.DataFrame:
        """One statistic of `agreement` by scale, empty for the scales that it does not suit."""
        cells = self.agreement[self.agreement["statistic"] == name].set_index("scale")
        return cells.reindex(self.agreement["scale"].unique())

    def with_headings(self, headings: Mapping[str, str]) -> Self:
        """For display. The CSV files keep the scales' names, which are the columns of the ratings."""

        def shown(table: pd.DataFrame) -> pd.DataFrame:
            names = table.filter(["scale", "outcome", "predictor"])
            return table.assign(
                **{key: names[key].map(lambda name: headings.get(name, name)) for key in names}
            )

        return replace(self, **{name: shown(table) for name, table in self.tables.items()})

    def ranked(self, scale: str) -> pd.DataFrame:
        """A scale's defined Spearman correlations by metric, strongest first, whatever the sign."""
        cells = self.correlations
        cells = cells[(cells["method"] == "spearman") & (cells["scale"] == scale) & cells["estimate"].notna()]
        return cells.set_index("metric").sort_values("estimate", key=abs, ascending=False, kind="stable")


def compute(inputs: Inputs, resamples: int, named: list[Comparison], progress: Progress) -> Results:
    tables: dict[str, pd.DataFrame] = {}
    rankings = ranking.rank_models(inputs)
    steps: dict[str, Callable[[], pd.DataFrame]] = {
        "contrasts": lambda: contrasts(inputs, named),
        "agreement": lambda: _agreement(inputs),
        "kappas": lambda: _kappas(inputs),
        "reliability": lambda: _reliability(inputs),
        "models": lambda: ranking.models(inputs, rankings),
        "head_to_head": lambda: ranking.head_to_head(inputs, rankings),
        "model_correlations": lambda: ranking.model_correlations(inputs, rankings),
        "traits": lambda: checks.traits(inputs),
        "correlations": lambda: _correlations(inputs, resamples),
        "corrected_correlations": lambda: corrected_correlations(inputs),
        "comparisons": lambda: _comparisons(inputs, tables["correlations"]),
        "metric_correlations": lambda: _metric_correlations(inputs),
        "judge_tests": lambda: judge_tests(inputs),
        "regression": lambda: _regression(inputs),
        "halo_pairs": lambda: checks.halo_pairs(inputs),
        "halo": lambda: checks.halo(inputs),
        "consistency": lambda: checks.consistency(inputs),
        "presentation": lambda: checks.presentation(inputs),
        "annotator_checks": lambda: annotator_checks(inputs),
        "sensitivity": lambda: checks.sensitivity(inputs, tables["annotator_checks"]),
        "pair_means": lambda: _pair_means(inputs),
        "disagreements": lambda: _disagreements(inputs, tables["correlations"]),
        "reasons": lambda: reasons.reasons(inputs),
        "parts": lambda: _parts(inputs, tables, resamples),
    }
    omitted = {} if inputs.metrics else {"correlations": inputs.why_no_metrics}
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
    return Results(**tables, omitted=omitted, notes=inputs.notes, readings=inputs.readings)


def _parts(inputs: Inputs, whole: dict[str, pd.DataFrame], resamples: int) -> pd.DataFrame:
    parts = {
        name: (_agreement(part), _correlations(part, resamples)) for name, part in part_inputs(inputs).items()
    }
    return side_by_side(parts | {WHOLE: (whole["agreement"], whole["correlations"])})


def _agreement(inputs: Inputs) -> pd.DataFrame:
    return by_scale(
        {
            s: agreement(inputs.rows(s), inputs.limits.get(s), inputs.level(s), inputs.item)
            for s in inputs.scales
        }
    )


def _kappas(inputs: Inputs) -> pd.DataFrame:
    if not (scales := inputs.scales_at(Level.PREFERENCE, Level.NOMINAL)):
        raise NotApplicable("Cohen's kappa is for preferences and choices.")
    if not inputs.has_annotators:
        raise NotApplicable(ANONYMOUS)
    if (table := by_scale({scale: cohens_kappas(inputs.rows(scale)) for scale in scales})).empty:
        raise NotApplicable(f"No two annotators share {MIN_SHARED_PAIRS} {inputs.item}s.")
    return table


def _reliability(inputs: Inputs) -> pd.DataFrame:
    if not inputs.ordered:
        raise NotApplicable(UNORDERED)
    return pd.DataFrame({"scale": scale} | reliability(inputs.rows(scale)) for scale in inputs.ordered)


def _correlations(inputs: Inputs, resamples: int) -> pd.DataFrame:
    clusters = inputs.clusters.to_numpy()
    parts = [
        correlation.correlate(
            each.scores,
            each.means,
            clusters,
            resamples=resamples,
            mirrored=each.mirrored,
            weights=each.weights,
        )
        for each in inputs.score_sets
    ]
    return correlation.with_adjusted_p(_stacked(parts, correlation.CORRELATION_COLUMNS))


def _comparisons(inputs: Inputs, correlations: pd.DataFrame) -> pd.DataFrame:
    clusters = inputs.clusters.to_numpy()
    parts = [
        correlation.compare_with_best(
            each.scores, each.means, clusters, correlations, each.mirrored, each.weights
        )
        for each in inputs.score_sets
    ]
    if (table := _stacked(parts, correlation.COMPARISON_COLUMNS)).empty:
        raise NotApplicable(
            "Fewer than two metrics could be tested." if len(correlations) else inputs.why_no_metrics
        )
    return table


def _stacked(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    filled = [part for part in parts if len(part)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=columns)


def _metric_correlations(inputs: Inputs) -> pd.DataFrame:
    """Of the first score set, since a metric's name can stand for other values in the second."""
    if not inputs.metrics:
        raise NotApplicable(inputs.why_no_metrics)
    chosen = next(each for each in inputs.score_sets if len(each.scores.columns))
    scores = chosen.scores.loc[:, chosen.counted(chosen.scores).nunique() > 1]
    if len(inputs.ordered) > 1:  # A judge has other values on each scale.
        scores = scores[[name for name in scores if not name.startswith(JUDGE_PREFIX)]]
    if len(scores.columns) < 2:
        raise NotApplicable("Fewer than two metrics vary.")
    return chosen.spearman(scores, scores).rename(columns={"first": "metric", "second": "other"})


def _regression(inputs: Inputs) -> pd.DataFrame:
    predictors = [scale for scale in inputs.graded if scale != OUTCOME]
    if OUTCOME not in inputs.graded or len(predictors) < 2:
        raise NotApplicable(f"It needs a scale named {OUTCOME} and at least two others.")
    ratings = inputs.analysed[[OUTCOME, *predictors]].dropna()
    rows = inputs.rows(OUTCOME).loc[ratings.index]
    if rows["pair_id"][rows["pair_id"].duplicated()].nunique() < correlation.MIN_OFF_MODE:
        raise NotApplicable(
            f"Under {correlation.MIN_OFF_MODE} {inputs.item}s were rated twice or more on every scale."
        )
    rows = evenly_drawn(rows)
    return regress(rows, ratings.loc[rows.index])


def _pair_means(inputs: Inputs) -> pd.DataFrame:
    if not inputs.ordered:
        raise NotApplicable(UNORDERED)
    rows = pd.concat(inputs.rows(scale).assign(scale=scale) for scale in inputs.ordered)
    table = rows.groupby(["pair_id", "scale"])["rating"].agg(n="size", mean="mean", sd="std").reset_index()
    return table if inputs.weights is None else table.join(inputs.weights, on="pair_id")


def _disagreements(inputs: Inputs, correlations: pd.DataFrame) -> pd.DataFrame:
    """The pairs that people and each scale's strongest graded metric rank furthest apart."""
    parts = []
    usable = correlation.comparable(correlations[correlations["method"] == "spearman"])
    for scale, cells in usable.groupby("scale", sort=False):
        chosen = inputs.score_set(scale)
        graded = chosen.scores.columns[chosen.counted(chosen.scores).nunique() > 2 + chosen.mirrored]
        if (cells := cells[cells["metric"].isin(graded)]).empty:
            continue
        best = cells.loc[cells["estimate"].abs().idxmax()]
        table = pd.DataFrame({"mean": chosen.means[scale], "score": chosen.scores[best["metric"]]}).dropna()
        oriented = chosen.counted(table * [1, -1 if best["estimate"] < 0 else 1])
        percentiles = 100 * (oriented.rank() - 0.5) / len(oriented)
        table[["people_percentile", "metric_percentile"]] = percentiles.iloc[: len(table)]
        gap = table["people_percentile"] - table["metric_percentile"]
        table = table.assign(scale=scale, metric=best["metric"], higher=np.where(gap > 0, "people", "metric"))
        widest = gap[gap != 0].abs().sort_values(ascending=False, kind="stable").index
        parts.append(table.loc[widest].groupby("higher").head(DISAGREEMENTS_EACH_WAY).reset_index())
    if not parts:
        raise NotApplicable(
            "No metric with more than two values could be tested."
            if len(correlations)
            else inputs.why_no_metrics
        )
    if not sum(map(len, parts)):
        raise NotApplicable(f"The strongest metric ranks every {inputs.item} as the raters do.")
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
