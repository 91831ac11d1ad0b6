"""How a figure becomes files. A second process saves some of a report's figures, to use a second core."""

import os
import pickle
import subprocess
import sys
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Self, cast

import matplotlib
from fontTools import subset
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import LayoutEngine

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


class Painter:
    """Turns sketches into pictures. Enter it early: its second process needs about a second to start.

    The files are the same whichever process saves them, so this one does all that the other cannot.
    `multiprocessing` would run a user's script again, or else fork, which is unsafe beside threads.
    """

    def __enter__(self) -> Self:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._thread = ThreadPoolExecutor(1)
        with matplotlib.rc_context(STYLE):
            settings = {name: matplotlib.rcParams[name] for name in matplotlib.rcParams if name != "backend"}
        self.started = self._thread.submit(self._ask, (settings, fontManager.ttflist))
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._thread.shutdown(cancel_futures=True)
        with suppress(BrokenPipeError), self._process:
            pass  # Closes its pipes and waits for it.

    def paint(self, sketches: Mapping[str, Sketch]) -> dict[str, Picture]:
        files: dict[str, Files] = {}
        sent: dict[str, Future[Files]] = {}
        with matplotlib.rc_context(STYLE):
            for done, (name, sketch) in enumerate(sketches.items(), start=1):
                waiting = sum(not future.done() for future in sent.values())
                # One in hand and one in reserve keep it busy. Fewer near the end, so both finish together.
                if self.started.done() and waiting < min(2, len(sketches) - done):
                    sent[name] = self._thread.submit(self._ask, _draw(sketch))
                else:
                    files[name] = _save(_draw(sketch))
            for name, future in sent.items():
                files[name] = _save(_draw(sketches[name])) if future.exception() else future.result()
        return {
            name: Picture(*files[name], each.description, each.size[0]) for name, each in sketches.items()
        }

    def _ask(self, request: object) -> Files:
        requests, replies = cast(tuple[IO[bytes], IO[bytes]], (self._process.stdin, self._process.stdout))
        requests.write(pickle.dumps(request))
        requests.flush()
        return cast(Files, pickle.load(replies))


def _serve() -> None:
    """The second process: take the settings, then save each figure, until the input ends."""

    def reply(files: Files | None) -> None:
        pickle.dump(files, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    settings, fontManager.ttflist = pickle.load(sys.stdin.buffer)
    matplotlib.rcParams.update(settings)
    reply(None)
    while True:
        reply(_save(pickle.load(sys.stdin.buffer)))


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


if __name__ == "__main__":
    _serve()
