import re
import zlib
from io import BytesIO

import matplotlib
import pandas as pd
from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from analysis.rendering.pictures import Sketch, paint, start_painter


class Counter(Artist):
    drawn = 0

    def draw(self, renderer):
        self.drawn += 1


def paint_one(draw):
    return paint({"only": Sketch(draw, (1, 1), "")})["only"]


def plot(figure):
    axes = figure.subplots()
    axes.plot(pd.Series([1, 3, 2]), "o", rasterized=True)
    axes.set_yticks([1, 2], ["$a$", "b"])


def test_a_helper_saves_the_same_bytes_under_the_users_settings(two_cores, monkeypatch):
    saved_here, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda *given, **how: saved_here.append(how) or save(*given, **how)
    )
    sketches = dict.fromkeys("ab", Sketch(plot, (2, 2), "", stamp="Simulated"))

    with matplotlib.rc_context({"font.family": "serif"}), start_painter() as helpers:
        helpers[0].started.result()
        painted = paint(sketches, helpers)

    assert [how["format"] for how in saved_here] == ["svg", "pdf"]
    assert painted["a"] == painted["b"]


def test_a_figure_is_drawn_once_for_each_format_whatever_the_users_settings():
    counter = Counter()
    with matplotlib.rc_context({"figure.autolayout": True, "figure.constrained_layout.use": True}):
        paint_one(lambda figure: figure.subplots().add_artist(counter))
    assert counter.drawn == 2


def test_a_pdf_embeds_its_glyphs_without_the_tables_that_shape_text():
    picture = paint_one(lambda figure: figure.subplots().set_xlabel("AV"))

    stream = re.search(rb"/Length1 .*?stream\n(.*?)\nendstream", picture.pdf, re.DOTALL)[1]
    font = TTFont(BytesIO(zlib.decompress(stream)))
    assert {"A", "V"} <= set(font.getGlyphOrder())
    assert "GPOS" not in font
    assert "GPOS" not in subset.Options().drop_tables
