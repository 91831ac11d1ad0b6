"""How a figure becomes files."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any, cast

import matplotlib
from fontTools import subset
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.layout_engine import LayoutEngine

from analysis.helpers import Helper, share, start_helpers
from analysis.rendering.style import STYLE, VERMILION

SHAPING_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "kern"]
Files = tuple[bytes, bytes]  # SVG and PDF


@dataclass(frozen=True)
class Sketch:
    """A figure that is yet to be drawn."""

    draw: Callable[[Figure], None]
    size: tuple[float, float]  # in inches
    description: str  # for readers who cannot see it
    stamp: str = ""  # a warning that must stay with the figure wherever it is copied


@dataclass(frozen=True)
class Picture:
    svg: bytes
    pdf: bytes
    description: str
    inches: float  # its width

    @property
    def uri(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.svg).decode()


def start_painter() -> AbstractContextManager[list[Helper]]:
    """A helper for `paint`. Enter this early, since it needs about a second to start."""
    with matplotlib.rc_context(STYLE):
        settings = {name: matplotlib.rcParams[name] for name in matplotlib.rcParams if name != "backend"}
    return start_helpers(1, partial(_adopt, settings, fontManager.ttflist))


def paint(sketches: Mapping[str, Sketch], helpers: Sequence[Helper] = ()) -> dict[str, Picture]:
    """The files are the same whichever process saves them."""
    with matplotlib.rc_context(STYLE):
        files = share(helpers, _save, list(sketches.values()), prepare=_draw)
    return {
        name: Picture(*saved, sketch.description, sketch.size[0])
        for (name, sketch), saved in zip(sketches.items(), files, strict=True)
    }


def _adopt(settings: dict[Any, Any], fonts: list[FontEntry]) -> None:
    fontManager.ttflist = fonts
    matplotlib.rcParams.update(settings)


def _draw(sketch: Sketch) -> Figure:
    figure = Figure(figsize=sketch.size, dpi=72, layout="constrained")
    sketch.draw(figure)
    if sketch.stamp:
        figure.suptitle(sketch.stamp, x=0.99, ha="right", size=7, color=VERMILION)
    return figure


def _save(figure: Figure) -> Files:
    svg, pdf = BytesIO(), BytesIO()
    with warnings.catch_warnings():
        # The SVG keeps text as text, so the browser has the glyphs that our font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        FigureCanvasSVG(figure)  # so that text is measured as the SVG measures it
        # While a figure has a layout engine, `savefig` draws it twice.
        cast(LayoutEngine, figure.get_layout_engine()).execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(svg, format="svg", metadata={"Date": None})
        with _without_shaping_tables():
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return svg.getvalue(), pdf.getvalue()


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
