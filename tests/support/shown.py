"""What a reader sees of rendered HTML, found with nothing from the renderer."""

import re
import unicodedata
from collections import Counter
from html.parser import HTMLParser


class Shown(HTMLParser):
    """`text` has the numbers of list items. `paths` has the tags around each text."""

    def __init__(self):
        super().__init__()
        self.text, self.paths, self.tags, self.attributes = "", {}, Counter(), set()
        self._open, self._numbers = [], []

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags[tag] += 1
        self.attributes |= set(attrs)
        if tag == "ol":
            self._numbers.append(int(attrs.get("start", 1)) - 1)
        if tag == "li" and self._open[-1] == "ol":
            self._numbers[-1] = int(attrs.get("value", self._numbers[-1] + 1))
            self.text += f"{self._numbers[-1]}. "
        self._open.append(tag)

    def handle_endtag(self, tag):
        assert self._open.pop() == tag
        if tag == "ol":
            self._numbers.pop()

    def handle_data(self, data):
        self.text += data
        self.paths[data.strip()] = " ".join(self._open)


def shown(html):
    reader = Shown()
    reader.feed(html)
    reader.close()
    return reader


def lost_content(source, html):
    """What the page lacks of the letters, digits and symbols, and of the marks that are no markup."""
    page = shown(html)
    if page.tags["td"]:
        source = re.sub(r"(?i)<br ?/?>", "", source)
    source = re.sub(r"\[([^\]]+)\]\(\1\)", r"\1", source)
    if page.tags["math"]:  # Commands become symbols, and a root's index moves.
        source = re.sub(r"\\(?:begin|end)\{\w+\*?\}(?:\{[lcr|]+\})?|\\[A-Za-z]+", "", source)
        written, seen = (re.findall(r"[^\W_]", unicodedata.normalize("NFKC", t)) for t in (source, page.text))
        return list(Counter(written) - Counter(seen))
    rest = iter(page.text)
    lost = [
        mark for mark in re.findall(r"""[^\W_]|[^\x00-\x7f\s]|["%&',/;?@^{}$]""", source) if mark not in rest
    ]
    marks = re.findall(r"\d\*\d|\b__[a-z]+__\b|\\[A-Za-z]+|\w\(\w\|\w\)", source)
    return lost[:1] + [mark for mark in marks if mark not in page.text]
