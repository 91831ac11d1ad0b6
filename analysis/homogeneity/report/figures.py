"""The report's figures."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from analysis.homogeneity.measures.changes import SHORT_BETWEEN
from analysis.homogeneity.measures.resemblance import PAIR
from analysis.homogeneity.measures.sources import SOURCE_METRICS
from analysis.homogeneity.measures.tidy import first_encoder
from analysis.homogeneity.report.lead import FIGURE_NAMES, main_figure
from analysis.homogeneity.results import Homogeneity
from analysis.rendering import style
from analysis.rendering.pictures import Sketch
from analysis.rendering.style import BLUE, GREY, INK, PAGE, VERMILION, label
from analysis.stats.resampling import ROUNDING

MOST_MAPPED_MODELS = 40
MOST_CURVES = 12
MOST_CURVE_POINTS = 100
COLOURS = (BLUE, VERMILION, style.GREEN, style.ORANGE, style.PURPLE, style.SKY)
NEAR_IS_DARK = LinearSegmentedColormap.from_list("near", ["#003a5c", BLUE, style.SKY, "#eef6fb"])


def sketch_figures(results: Homogeneity) -> dict[str, Sketch]:
    """Each figure that applies, by its file name."""
    sketches = {}
    if len(scaled := results.distances[results.distances["random"] > ROUNDING]):
        description = "Each metric's distances as a share of the random one, and its homogeneity"
        size = (PAGE, 1.1 + 0.17 * len(scaled))
        sketches["distances"] = Sketch(partial(_distances, table=scaled), size, description, results.stamp)
    if len(categories := results.categories) and categories[shown := main_figure(categories)].count():
        grid = categories.pivot_table(shown, "metric", "category", sort=False)
        description = f"The {FIGURE_NAMES[shown]} on each metric, within each category of prompts"
        size = (min(PAGE, 2.6 + 0.4 * grid.shape[1]), 1.3 + 0.17 * len(grid))
        sketches["categories"] = Sketch(partial(_categories, grid=grid, shown=shown), size, description)
    if len(results.course):
        course = first_encoder(results.course).merge(results.distances[["metric", "dimension"]], how="left")
        for at, (name, rows) in enumerate(course.dropna(subset="relative").groupby("series", sort=False), 1):
            description = f"{name}: the distances at each step, as a share of the random one"
            sketches[f"course-{at}"] = Sketch(partial(_course, rows=rows), (PAGE, 2.3), description)
    if len(models := _map_order(results.maps)) > 1:
        side = 0.13 * len(models)
        for dimension, cells in results.maps.groupby("dimension", sort=False):
            draw = partial(_map, cells=_square(cells, models), title=str(dimension).capitalize())
            description = f"The {dimension} distance between each two models"
            sketches[f"map-{dimension}"] = Sketch(
                draw, (max(2.4 + side, 3.3), max(0.9 + side, 1.6)), description
            )
    for metric in SOURCE_METRICS if len(results.source_curves) else ():
        if len(curves := results.source_curves[results.source_curves["metric"] == metric]):
            description = f"Each model's {metric} similarity to the source, article by article"
            sketches[f"source-{metric}"] = Sketch(partial(_curves, curves=curves), (PAGE, 2.4), description)
    return sketches


def _distances(figure: Figure, table: pd.DataFrame) -> None:
    rows, has_homogeneity = np.arange(len(table)), table["homogeneity"].notna().any()
    left, *rest = figure.subplots(1, 1 + has_homogeneity, sharey=True, squeeze=False)[0]
    shares = table[["intra", "inter"]].div(table["random"], axis=0)
    left.hlines(rows, shares["intra"], shares["inter"], color=GREY, linewidth=0.8)
    for name, marker, colour, who in (
        ("intra", "o", BLUE, "one model"),
        ("inter", "D", VERMILION, "two models"),
    ):
        if shares[name].count():
            left.plot(
                shares[name], rows, marker, color=colour, markersize=3.8, label=f"{name.title()}: {who}"
            )
    _frame(left, "Distance as a share of the random one")
    style.label_rows(left, table["metric"])
    left.set_ylim(len(table) - 0.3, -0.7)
    for tick, tracks in zip(left.get_yticklabels(), table.get("tracks", []), strict=False):
        tick.set_fontweight("bold" if tracks else "normal")
    for right in rest:
        right.hlines(rows, table["homogeneity_ci_low"], table["homogeneity_ci_high"], color=INK, linewidth=1)
        right.plot(table["homogeneity"], rows, "o", color=INK, markersize=3.5)
        style.label_rows(right, table["metric"])
        _frame(right, "Homogeneity, 95% interval")
        # One wide interval should not squeeze the rest.
        right.set_xlim(left=max(right.get_xlim()[0], min(-0.5, table["homogeneity"].min() - 0.2)))
    figure.legend(loc="outside upper left", ncols=2)


def _frame(axes: Axes, title: str) -> None:
    for edge in (0, 1):
        axes.axvline(edge, color=GREY, linewidth=0.6)
    axes.set_xlabel(title)
    axes.grid(axis="y")


def _categories(figure: Figure, grid: pd.DataFrame, shown: str) -> None:
    axes = figure.subplots()
    # Darker is more alike, as in the maps.
    colours = NEAR_IS_DARK.reversed() if shown == "homogeneity" else NEAR_IS_DARK
    mesh = style.tiles(axes, grid.to_numpy(float), cmap=colours, vmin=0, vmax=1)
    axes.patch.set(hatch="////", edgecolor=style.PALE)  # Shows through where a cell has no value.
    axes.set_yticks(np.arange(len(grid)) + 0.5, map(label, grid.index), size=7)
    axes.set_xticks(np.arange(grid.shape[1]) + 0.5, map(label, grid.columns), size=7, rotation=40, ha="right")
    figure.colorbar(mesh, extend="both", label=shown.replace("_", " ").capitalize()).outline.set_visible(
        False
    )


def _course(figure: Figure, rows: pd.DataFrame) -> None:
    steps, dimensions = list(rows["step"].unique()), list(rows["dimension"].unique())
    kinds = [kind for kind in SHORT_BETWEEN if kind in set(rows["between"])]
    slanted = {"rotation": 30, "ha": "right"} if sum(map(len, steps)) * len(kinds) > 60 else {}
    panels = figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0]
    for axes, kind in zip(panels, kinds, strict=True):
        means = rows[rows["between"] == kind].pivot_table("relative", "step", "dimension")
        for (_, line), colour in zip(means.reindex(steps, columns=dimensions).items(), COLOURS, strict=False):
            axes.plot(range(len(steps)), line, "o-", color=colour, linewidth=1.1, markersize=3)
        axes.set_xticks(range(len(steps)), map(label, steps), **slanted)
        axes.set_xlim(-0.3, len(steps) - 0.7)
        axes.set_title(SHORT_BETWEEN[kind], size=8)
        axes.grid(axis="y")
    panels[0].set_ylim(bottom=0)
    panels[0].set_ylabel("Share of the random distance")
    figure.supxlabel(label(rows["series"].iloc[0]), size=8)
    figure.legend(panels[0].lines, map(str.capitalize, dimensions), loc="outside right upper")


def _square(cells: pd.DataFrame, models: list[str]) -> pd.DataFrame:
    half = cells.groupby(PAIR)["relative"].mean().unstack().reindex(models, columns=models)
    return half.fillna(half.T)


def _map_order(maps: pd.DataFrame) -> list[str]:
    """The models with the most prompts, those that resemble each other side by side."""
    counts = maps.melt("prompts", PAIR).groupby("value", sort=False)["prompts"].max()
    models = list(counts.nlargest(MOST_MAPPED_MODELS).index)
    if len(models) < 3:
        return models
    between = squareform(_square(maps, models).fillna(1).to_numpy(), checks=False)
    return [models[at] for at in leaves_list(linkage(between, "average", optimal_ordering=True))]


def _map(figure: Figure, cells: pd.DataFrame, title: str) -> None:
    axes = figure.subplots()
    mesh = style.tiles(axes, cells.to_numpy(), cmap=NEAR_IS_DARK)
    centres, numbers = np.arange(len(cells)) + 0.5, [str(at + 1) for at in range(len(cells))]
    names = [
        f"{label(model)} {at:\N{FIGURE SPACE}>3}" for model, at in zip(cells.index, numbers, strict=True)
    ]
    axes.set_yticks(centres, names, size=6.5)
    axes.set_xticks(centres, numbers, size=6)
    axes.set_title(title)
    bar = figure.colorbar(mesh, shrink=0.8)
    bar.ax.tick_params(labelsize=6.5)
    bar.outline.set_visible(False)


def _curves(figure: Figure, curves: pd.DataFrame) -> None:
    wide = curves.pivot(index="prompt_id", columns="model", values="mean")
    wide = wide.loc[wide.mean(axis=1).sort_values().index, wide.count().nlargest(MOST_CURVES).index]
    places = pd.Series(np.arange(1, len(wide) + 1), wide.index)
    run = -(-len(wide) // MOST_CURVE_POINTS)
    runs = (places - 1) // run
    axes, looks = figure.subplots(), product(("-", "--"), COLOURS)
    for means, (dashes, colour) in zip(wide.groupby(runs).mean().to_numpy().T, looks, strict=False):
        axes.plot(
            places.groupby(runs).mean(), means, f".{dashes}", color=colour, linewidth=0.9, markersize=2.5
        )
    axes.set_xlabel("Articles, in order of their mean" + f" (averaged {run} at a time)" * (run > 1))
    axes.set_ylabel(f"{curves['metric'].iloc[0]} with the source")
    axes.locator_params(axis="x", integer=True)
    figure.legend(axes.lines, [label(model) for model in wide], loc="outside right upper")
