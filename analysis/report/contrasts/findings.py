"""The named comparisons in plain sentences."""

from typing import Any

import pandas as pd

from analysis.errors import plural
from analysis.rendering.display import bound, coefficient, estimate, series
from analysis.rendering.results import Finding
from analysis.report.inputs import Inputs
from analysis.stats.contrast import level_after
from analysis.stats.resampling import LEVEL


def contrast_findings(inputs: Inputs, contrasts: pd.DataFrame) -> list[Finding]:
    found = []
    for names, table in contrasts.groupby(["metric", "baseline"], sort=False) if len(contrasts) else ():
        metric, baseline = names
        sentences = [_verdict(cell, inputs.looks) for cell in table.itertuples()]
        sentences += _added(table.dropna(subset="partial_p"), metric, baseline, inputs.looks)
        if names == inputs.planned_comparison and not inputs.is_pooled:
            sentences.append("This question was recorded in the study's design before the first rating.")
        if inputs.looks:
            extensions = plural(inputs.looks, "extension")
            sentences.append(f"The intervals are widened for {extensions} made once answers could be seen.")
        found.append((f"{metric} against {baseline}", " ".join(sentences)))
    return found


def confidence(looks: int) -> str:
    return f"{100 * (1 - level_after(looks)):.10g}%"


def _verdict(cell: Any, looks: int) -> str:
    if pd.isna(cell.p):
        return f"On {cell.scale}, there is no test. {cell.note}"
    verdict = "the study cannot tell them apart"
    if cell.p < LEVEL:
        verdict = f"{cell.metric} follows the ratings {'better' if cell.estimate > 0 else 'less well'}"
    return (
        f"On {cell.scale}, {verdict}: ρ is {coefficient(cell.metric_rho)} against "
        f"{coefficient(cell.baseline_rho)}, a difference in strength of "
        f"{estimate(cell.estimate, cell.ci_low, cell.ci_high, signed=True)} "
        f"({_interval(cell.ci_low, cell.ci_high, looks)})."
    )


def _added(table: pd.DataFrame, metric: str, baseline: str, looks: int) -> list[str]:
    def scales(cells: pd.DataFrame) -> str:
        return series(
            (
                f"{cell.scale} (partial ρ {estimate(cell.partial, cell.partial_low, cell.partial_high)}, "
                f"{_interval(cell.partial_low, cell.partial_high, looks)})"
                for cell in cells.itertuples()
            ),
            12,
        )

    clear = table["partial_p"] < LEVEL
    cases = {
        "still says something about": table[clear & (table["partial"] > 0)],
        "points the opposite way on": table[clear & (table["partial"] < 0)],
        "is not shown to add anything on": table[~clear],
    }
    return [
        f"Once {baseline} is known, {metric} {wording} {scales(cells)}."
        for wording, cells in cases.items()
        if len(cells)
    ]


def _interval(low: float, high: float, looks: int) -> str:
    return f"{confidence(looks)} interval {bound(low)} to {bound(high)}"
