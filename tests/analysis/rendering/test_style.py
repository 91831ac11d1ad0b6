import re
import zlib
from io import BytesIO

import matplotlib
from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.artist import Artist

from analysis.rendering.style import draw_picture


class Counter(Artist):
    drawn = 0

    def draw(self, renderer):
        self.drawn += 1


def test_a_figure_is_drawn_once_for_each_format_whatever_the_users_settings():
    counter = Counter()
    with matplotlib.rc_context({"figure.autolayout": True, "figure.constrained_layout.use": True}):
        draw_picture(lambda figure: figure.subplots().add_artist(counter), (1, 1), "")
    assert counter.drawn == 2


def test_a_pdf_embeds_its_glyphs_without_the_tables_that_shape_text():
    picture = draw_picture(lambda figure: figure.subplots().set_xlabel("AV"), (1, 1), "")

    stream = re.search(rb"/Length1 .*?stream\n(.*?)\nendstream", picture.pdf, re.DOTALL)[1]
    font = TTFont(BytesIO(zlib.decompress(stream)))
    assert {"A", "V"} <= set(font.getGlyphOrder())
    assert "GPOS" not in font
    assert "GPOS" not in subset.Options().drop_tables
