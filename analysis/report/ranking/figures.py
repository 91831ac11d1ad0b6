"""The figure that ranks the models, one for each scale."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.rendering import style
from analysis.rendering.folder import file_names
from analysis.rendering.pictures import Sketch
from analysis.rendering.style import BLUE, COLUMN, GREY, INK, label
from analysis.report.ranking.tables import rank_range

MOST_MODELS = 40


def ranking_figures(
    models: pd.DataFrame, mean_name: str, stamp: str, headings: dict[str, str]
) -> dict[str, Sketch]:
    """By file name. `mean_name` says what a model's mean is a mean of."""
    by_scale = dict(iter(models.groupby("scale", sort=False))) if len(models) else {}
    return {
        name: Sketch(
            partial(_ranking, models=by_scale[scale], scale=headings[scale], mean_name=mean_name),
            (COLUMN, 1.1 + 0.17 * min(len(by_scale[scale]), MOST_MODELS)),
            f"The models on {headings[scale]}, best first, with their intervals and rank ranges",
            stamp,
        )
        for scale, name in file_names("ranking", by_scale).items()
    }


def _ranking(figure: Figure, models: pd.DataFrame, scale: str, mean_name: str) -> None:
    shown = models.head(MOST_MODELS)[::-1]
    axes, rows = figure.subplots(), np.arange(len(shown))
    values, measure = shown["estimate"], f"Mean {mean_name}, 95% interval"
    if values.isna().all():
        values, measure = 100 * shown["win_rate"], "Win rate, %"
        axes.set_xlim(-5, 105)
    elif shown["win_rate"].notna().any():
        measure = "Strength in logits, 95% interval"
        axes.axvline(0, color=INK, linewidth=0.6)
    colours = np.where(shown["rank_low"] == 1, BLUE, GREY)
    axes.hlines(rows, shown["ci_low"], shown["ci_high"], color=colours, linewidth=1.1)
    axes.scatter(values, rows, s=12, color=colours, zorder=3)
    for row in rows[values.isna()]:
        axes.text(0.02, row, "no strength", transform=axes.get_yaxis_transform(), va="center", size=7)
    title = label(scale) + (f", best {len(shown)} of {len(models):,}" if len(shown) < len(models) else "")
    axes.set(ylim=(-0.7, len(shown) - 0.3), title=title)
    axes.set_xlabel(f"{measure}\nBlue: could be first", size=7.5)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")
    style.label_rows(axes, shown["model"])
    ranks = axes.secondary_yaxis("right", (np.positive, np.positive))  # The default cannot be pickled.
    ranks.set_ticks(rows, list(map(rank_range, shown["rank_low"], shown["rank_high"])), fontsize=7.5)
    ranks.tick_params(length=0)
    ranks.spines[:].set_visible(False)
    ranks.set_ylabel("Rank range", size=7.5)
