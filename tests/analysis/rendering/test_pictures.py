import re
import zlib
from io import BytesIO

import matplotlib
import pandas as pd
from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.artist import Artist

from analysis.rendering import pictures
from analysis.rendering.pictures import Painter, Sketch


class Counter(Artist):
    drawn = 0

    def draw(self, renderer):
        self.drawn += 1


def paint_one(draw):
    with Painter() as painter:
        return painter.paint({"only": Sketch(draw, (1, 1), "")})["only"]


def plot(figure):
    axes = figure.subplots()
    axes.plot(pd.Series([1, 3, 2]), "o", rasterized=True)
    axes.set_yticks([1, 2], ["$a$", "b"])


def test_the_second_process_saves_the_same_bytes_and_its_end_loses_no_figure(monkeypatch):
    saved_here, save = [], pictures._save
    monkeypatch.setattr(pictures, "_save", lambda figure: saved_here.append(figure) or save(figure))
    sketches = dict.fromkeys("ab", Sketch(plot, (2, 2), "", stamp="Simulated"))

    with matplotlib.rc_context({"font.family": "serif"}), Painter() as painter:
        painter.started.result()
        shared = painter.paint(sketches)
        assert len(saved_here) == 1
        painter._process.kill()
        alone = painter.paint(sketches)
        assert len(saved_here) == 3

    assert shared["a"] == shared["b"] == alone["a"] == alone["b"]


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
