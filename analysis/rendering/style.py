"""The look of every figure, and how one becomes files. Colours are Okabe and Ito's colour-blind safe set."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any, cast

import matplotlib
from fontTools import subset
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from numpy.typing import ArrayLike

from analysis.rendering.display import printable

BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY, PALE = "#1c2430", "#7d8794", "#e6e9ee"
DIVERGING = LinearSegmentedColormap.from_list("diverging", ["#8a3c00", ORANGE, "#ffffff", SKY, "#004c78"])
# In inches: one column and the full width of a two-column paper.
COLUMN, PAGE = 3.3, 6.9
LONGEST_LABEL = 28
SHAPING_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "kern"]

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


@dataclass(frozen=True)
class Picture:
    svg: bytes
    pdf: bytes
    description: str  # for readers who cannot see it
    inches: float  # its width

    @property
    def uri(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.svg).decode()


def draw_picture(
    draw: Callable[[Figure], None], size: tuple[float, float], description: str, stamp: str = ""
) -> Picture:
    """Call `draw` on a new figure of `size` inches, in our style, and save it as SVG and PDF.

    `stamp` is a warning that must stay with the figure wherever it is copied.
    """
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # The SVG keeps text as text, so the browser has the glyphs that our font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=size, dpi=72, layout="constrained")
        FigureCanvasSVG(figure)  # so that text is measured as the SVG measures it
        draw(figure)
        if stamp:
            figure.suptitle(stamp, x=0.99, ha="right", size=7, color=VERMILION)
        # While a figure has a layout engine, `savefig` draws it twice.
        cast(LayoutEngine, figure.get_layout_engine()).execute(figure)
        figure.set_layout_engine(None)
        svg, pdf = BytesIO(), BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
        with _without_shaping_tables():
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Picture(svg.getvalue(), pdf.getvalue(), description, size[0])


@contextmanager
def _without_shaping_tables() -> Iterator[None]:
    """Keep kerning and ligature tables out of embedded fonts. matplotlib has no setting for this.

    A PDF places each glyph itself, and subsetting these tables takes half the time to save one.
    """
    options = subset.Options
    subset.Options = lambda **chosen: options(drop_tables=[*options().drop_tables, *SHAPING_TABLES], **chosen)
    try:
        yield
    finally:
        subset.Options = options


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
