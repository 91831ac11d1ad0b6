"""The report's figures."""

from collections.abc import Iterable
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis.rendering import style
from analysis.rendering.display import coefficient, number
from analysis.rendering.folder import file_names
from analysis.rendering.pictures import Sketch
from analysis.rendering.style import BLUE, COLUMN, GREY, INK, PAGE, VERMILION, label
from analysis.report.grouping import by_dimension, strongest, verdicts
from analysis.report.inputs import Inputs
from analysis.report.ranking.figures import ranking_figures
from analysis.report.results import Results
from analysis.stats.correlation import Verdict, attainable, comparable
from analysis.stats.resampling import LEVEL
from analysis.tables.caveats import stamp

MOST_METRICS = 40
PANELS_ACROSS = 3
MOST_SCATTER_SCALES = 6
MOST_VECTOR_POINTS = 1000
MOST_BARS = 11
MOST_LEVEL_CHARACTERS = 20  # More than this do not fit side by side under a panel.
KEY_LINES = 4
UNWEIGHTED = "The unweighted sample, not the pool."
RHO_COLOURS = {"cmap": style.DIVERGING, "vmin": -1, "vmax": 1}


def sketch_figures(inputs: Inputs, results: Results) -> dict[str, Sketch]:
    """Each figure that applies, by its file name."""
    sketch = partial(Sketch, stamp=stamp(inputs.caveats))
    unweighted = "" if inputs.weights is None else UNWEIGHTED
    sketch_sample = partial(Sketch, stamp="\n".join(filter(None, [stamp(inputs.caveats), unweighted])))
    sketches = ranking_figures(
        results.models, "z-score" if inputs.standardize else "rating", stamp(inputs.caveats), inputs.headings
    )
    ranked = {scale: cells for scale in inputs.scales if len(cells := results.ranked(scale))}
    for scale, name in file_names("forest", ranked).items():
        size = (COLUMN, 1.6 + 0.15 * min(len(ranked[scale]), MOST_METRICS))
        description = (
            f"Each metric's correlation with the {inputs.headings[scale]} ratings, "
            "with its interval and the ceiling"
        )
        sketches[name] = sketch(
            partial(_forest, inputs=inputs, results=results, scale=scale), size, description
        )

    if ranked:
        groups = by_dimension(strongest(results, MOST_METRICS))
        count = sum(map(len, groups.values()))
        by_heading = {inputs.headings[scale]: cells for scale, cells in ranked.items()}
        heatmap = partial(_heatmap, ranked=by_heading, groups=groups)
        size = (max(COLUMN, 2 + 0.5 * len(ranked)), 1.2 + 0.16 * (count + len(groups)))
        sketches["heatmap"] = sketch(heatmap, size, "Correlations of metrics with scales, by dimension")

        shown = dict(list(ranked.items())[:MOST_SCATTER_SCALES])
        columns = min(PANELS_ACROSS, max(map(len, shown.values())))
        scatter = partial(_scatter, inputs=inputs, ranked=shown, columns=columns)
        size = (_width(columns), 1.85 * len(shown))
        sketches["scatter"] = sketch_sample(
            scatter, size, "Mean ratings against each scale's strongest metrics"
        )

        related = set(results.metric_correlations.get("metric", ()))
        if (
            count := len(compared := [name for names in groups.values() for name in names if name in related])
        ) > 1:
            matrix = partial(_matrix, table=results.metric_correlations, groups=by_dimension(compared))
            side = 2.2 + 0.11 * count
            sketches["metrics"] = sketch(matrix, (side + 0.4, side), "Correlations between the metrics")

    grid = ceil(len(inputs.scales) / PANELS_ACROSS), min(len(inputs.scales), PANELS_ACROSS)
    bars = partial(_distributions, inputs=inputs, shape=grid)
    height = 2.6 if any(map(_needs_slant, inputs.codes.values())) else 1.8
    sketches["distributions"] = sketch_sample(
        bars, (_width(grid[1]), height * grid[0]), "How often each rating was given"
    )
    return sketches


def _width(panels: int) -> float:
    return max(COLUMN, PAGE * panels / PANELS_ACROSS)


def _forest(figure: Figure, inputs: Inputs, results: Results, scale: str) -> None:
    cells = results.ranked(scale).head(MOST_METRICS)[::-1]
    rows, verdict = np.arange(len(cells)), verdicts(results, scale)[cells.index].to_numpy()
    axes, key = figure.subplots(), []
    axes.axvline(0, color=INK, linewidth=0.6)
    for kind, name, colour, marker, fill in (
        (Verdict.TIED, "Best, or not distinguishable from it", BLUE, "D", BLUE),
        (Verdict.BEHIND, "Weaker than the best", GREY, "o", GREY),
        (Verdict.UNTESTED, "Could not be compared", GREY, "o", "white"),
    ):
        if (chosen := verdict == kind).any():
            part, at = cells[chosen], rows[chosen]
            axes.hlines(at, part["ci_low"], part["ci_high"], color=colour, linewidth=1.1)
            key += axes.plot(part["estimate"], at, marker, color=colour, mfc=fill, markersize=3.5, label=name)
    ceiling = results.reliability.set_index("scale")["ceiling"][scale]
    if ceiling > 0:
        own = ceiling * _reach(inputs, results, scale)[cells.index]
        name = f"Ceiling: about {coefficient(ceiling)}, less with few values"
        axes.vlines(own, rows - 0.5, rows + 0.5, color=VERMILION, linewidth=1, gid="ceilings")
        key.append(Line2D([], [], color=VERMILION, linestyle="", marker="|", markersize=7, label=name))
    # One axis for every scale, so that the plots can be read side by side.
    every = results.correlations[results.correlations["method"] == "spearman"]
    lowest = -1 if _is_inverse(every).any() else min(0, every[["estimate", "ci_low"]].min(axis=None))
    axes.set(xlim=(lowest - 0.05, 1.02), ylim=(-0.7, len(cells) - 0.3), title=label(inputs.headings[scale]))
    axes.set_xlabel("Spearman ρ, 95% interval")
    style.label_rows(axes, cells.index)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2.5, 5, 10]))
    axes.grid(axis="x")
    key += [Line2D([], [], linestyle="", label=" ")] * (KEY_LINES - len(key))
    figure.legend(handles=key, loc="outside lower right", labelspacing=0.25)


def _is_inverse(cells: pd.DataFrame) -> pd.Series:
    """Whether each correlation is clearly negative, as a distance's is."""
    return (cells["estimate"] < 0) & (cells["p_adjusted"] < LEVEL)


def _reach(inputs: Inputs, results: Results, scale: str) -> pd.Series:
    """Each metric's ceiling as a share of the scale's. Ties lower it, and a distance's is negative."""
    cells, chosen = results.ranked(scale), inputs.score_set(scale)
    scores = chosen.counted(chosen.scores[chosen.means[scale].notna()])
    return scores[cells.index].apply(attainable) * np.where(_is_inverse(cells), -1, 1)


def _heatmap(figure: Figure, ranked: dict[str, pd.DataFrame], groups: dict[str, list[str]]) -> None:
    # None stands for a dimension's heading, which takes a row of its own.
    rows = [(name, metric) for name, metrics in groups.items() for metric in [*[None] * bool(name), *metrics]]
    metrics = [metric for _, metric in rows]
    rho, p = (
        np.column_stack([cells[column].reindex(metrics) for cells in ranked.values()])
        for column in ("estimate", "p_adjusted")
    )
    axes = figure.subplots()
    style.tiles(axes, rho, **RHO_COLOURS)
    for (row, column), value in np.ndenumerate(rho):
        if metrics[row] is not None:
            weight, colour = (
                "bold" if p[row, column] < LEVEL else "normal",
                "white" if abs(value) > 0.72 else INK,
            )
            place = (column + 0.5, row + 0.55)
            axes.text(
                *place, coefficient(value), ha="center", va="center", size=7, weight=weight, color=colour
            )
    axes.set_yticks(np.arange(len(rows)) + 0.5, [label(metric or name.capitalize()) for name, metric in rows])
    for tick, metric in zip(axes.get_yticklabels(), metrics, strict=True):
        tick.set(fontsize=7.5, fontweight="normal" if metric else "bold")
    slant: dict[str, Any] = (
        {"rotation": 35, "ha": "left"} if max(map(len, ranked)) > 8 and len(ranked) > 1 else {}
    )
    axes.set_xticks(np.arange(len(ranked)) + 0.5, map(label, ranked), **slant)
    axes.xaxis.tick_top()
    axes.set_xlabel("Spearman ρ. Bold: adjusted p < 0.05", size=7, loc="right")


def _matrix(figure: Figure, table: pd.DataFrame, groups: dict[str, list[str]]) -> None:
    metrics = [metric for members in groups.values() for metric in members]
    rho = table.pivot(index="metric", columns="other", values="estimate").reindex(metrics, columns=metrics)
    axes = figure.subplots()
    mesh = style.tiles(axes, rho.to_numpy(), **RHO_COLOURS)
    for edge in np.cumsum([len(members) for members in groups.values()])[:-1]:
        axes.axhline(edge, color=INK, linewidth=0.6)
        axes.axvline(edge, color=INK, linewidth=0.6)
    centres = np.arange(len(metrics)) + 0.5
    axes.set_xticks(centres, map(label, metrics), rotation=90, size=7)
    axes.set_yticks(centres, map(label, metrics), size=7)
    bar = figure.colorbar(mesh, shrink=0.6, label="Spearman ρ", ticks=[-1, -0.5, 0, 0.5, 1])
    bar.outline.set_visible(False)


def _scatter(figure: Figure, inputs: Inputs, ranked: dict[str, pd.DataFrame], columns: int) -> None:
    grid = figure.subplots(len(ranked), columns, sharey="row", squeeze=False)
    figure.set_layout_engine("constrained", hspace=0.08, wspace=0.05)
    crowded = len(inputs.means) > MOST_VECTOR_POINTS
    dots = {"markersize": 1.5, "alpha": 0.2} if crowded else {"markersize": 4, "alpha": 0.45}
    for row, (scale, cells) in zip(grid, ranked.items(), strict=True):
        chosen = inputs.score_set(scale)
        mean = "mean z-score" if inputs.standardize else "mean rating"
        row[0].set_ylabel(
            f"{label(inputs.headings[scale])}, {'B (−1) to A (+1)' if chosen.mirrored else mean}"
        )
        cells = cells.loc[comparable(cells).index.union(cells.index, sort=False)]
        for axes, (metric, cell) in zip(row, cells.iterrows(), strict=False):
            points = chosen.scores[metric], chosen.means[scale]
            axes.plot(*points, "o", color=BLUE, markeredgewidth=0, rasterized=crowded, **dots)
            axes.set_xlabel(
                f"{label(metric)}{', A less B' * chosen.mirrored} (ρ = {coefficient(cell['estimate'])})"
            )
            axes.locator_params(axis="x", nbins=4)
            axes.locator_params(axis="y", nbins=5, integer=True)
            if points[0].nunique() == 2:
                axes.set_xticks(points[0].dropna().unique())
                axes.margins(x=0.5)
        for axes in row[len(cells) :]:
            axes.set_visible(False)


def _needs_slant(answers: Iterable[str]) -> bool:
    return sum(map(len, answers)) > MOST_LEVEL_CHARACTERS


def _distributions(figure: Figure, inputs: Inputs, shape: tuple[int, int]) -> None:
    grid = figure.subplots(*shape, sharey=True, squeeze=False)
    for axes, scale in zip(grid.flat, inputs.scales, strict=False):
        ratings = inputs.rows(scale, raw=True)["rating"]
        low, high = inputs.limits.get(scale, (ratings.min(), ratings.max()))
        axes.set(title=label(inputs.headings[scale]), xlabel=f"Rating (mean {number(ratings.mean())})")
        if codes := inputs.codes.get(scale):
            shares = ratings.value_counts(normalize=True).reindex(codes.values(), fill_value=0).to_numpy()
            axes.bar(range(len(codes)), shares, color=BLUE, width=0.75)
            slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if _needs_slant(codes) else {}
            axes.set_xticks(range(len(codes)), map(label, codes), **slant)
            axes.set_xlabel("Answer")
        elif ratings.mod(1).any() or high - low >= MOST_BARS:
            shares = np.full(len(ratings), 1 / len(ratings))
            axes.hist(ratings, bins=20, range=(low, high), weights=shares, color=BLUE, rwidth=0.9)
        else:
            counts = ratings.value_counts(normalize=True).reindex(np.arange(low, high + 1), fill_value=0)
            axes.bar(counts.index, counts, color=BLUE, width=0.75)
            axes.set_xticks(counts.index)
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="y")
    for axes in grid.flat[len(inputs.scales) :]:
        axes.set_visible(False)
