"""The look of every figure. Colours are Okabe and Ito's colour-blind safe set."""

from collections.abc import Collection
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from analysis.rendering.display import printable

BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY, PALE = "#1c2430", "#7d8794", "#e6e9ee"
DIVERGING = LinearSegmentedColormap.from_list("diverging", ["#8a3c00", ORANGE, "#ffffff", SKY, "#004c78"])
# In inches: one column and the full width of a two-column paper.
COLUMN, PAGE = 3.3, 6.9
LONGEST_LABEL = 28

STYLE: dict[Any, Any] = {
    "font.size": 8,
    "text.color": INK,
    "text.parse_math": False,  # A `$` in a user's name is a dollar sign.
    "text.usetex": False,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # No title has ticks to avoid, and looking for them is slow.
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "pairjury",  # A fixed salt and no date make the files reproducible.
}


def label(name: str) -> str:
    """A user's name on one line, short enough to leave room for the plot."""
    name = printable(name)
    half = LONGEST_LABEL // 2
    return name if len(name) <= LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}"


def tiles(axes: Axes, values: ArrayLike, **colours: Any) -> QuadMesh:
    """A heatmap with its first row on top, and no frame or tick marks."""
    mesh = axes.pcolormesh(values, edgecolors="white", linewidth=0.5, **colours)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return mesh


def label_rows(axes: Axes, names: Collection[str]) -> None:
    """Name the rows of a dot plot, which lie at 0, 1, 2 and so on, in place of its y axis."""
    axes.set_yticks(range(len(names)), map(label, names), fontsize=7.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
