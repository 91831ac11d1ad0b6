"""The named comparisons and the corrected correlations, for the page and LaTeX."""

import pandas as pd

from analysis.rendering.display import (
    MISSING,
    Cell,
    Display,
    Row,
    bounds,
    coefficient,
    estimate_cell,
    p_value,
)
from analysis.report.contrasts.findings import confidence
from analysis.stats.resampling import LEVEL


def contrasts_table(contrasts: pd.DataFrame, looks: int) -> Display:
    rows: list[Row] = []
    for (metric, baseline), cells in contrasts.groupby(["metric", "baseline"], sort=False):
        rows.append([f"{metric} against {baseline}"])
        rows += [
            [
                cell.scale,
                f"{cell.n:,}",
                coefficient(cell.metric_rho),
                coefficient(cell.baseline_rho),
                estimate_cell(cell, cell.p < LEVEL, signed=True),
                p_value(cell.p),
                Cell(
                    coefficient(cell.partial),
                    bounds(cell.partial_low, cell.partial_high),
                    cell.partial_p < LEVEL,
                ),
            ]
            for cell in cells.itertuples()
        ]
    return Display(
        f"Each named metric against its baseline, by Spearman's ρ, with {confidence(looks)} intervals.",
        ["Scale", "n", "Metric's ρ", "Baseline's ρ", "Difference", "p", "Partial ρ"],
        rows,
        "The difference ignores signs. Partial ρ: the metric's, once the baseline is known. "
        "Bold: p < 0.05, not adjusted for the number of scales or comparisons.",
    )


def corrected_table(corrected: pd.DataFrame) -> Display:
    cells = {(row.metric, row.scale): estimate_cell(row) for row in corrected.itertuples()}
    scales = corrected["scale"].unique()
    rows: list[Row] = [
        [metric, *(cells.get((metric, scale), MISSING) for scale in scales)]
        for metric in corrected["metric"].unique()
    ]
    return Display(
        "Spearman's ρ corrected for the noise in the ratings, with 95% intervals.",
        ["Metric", *scales],
        rows,
        "Each is ρ divided by the ceiling: about what the metric would show against very many raters.",
    )
