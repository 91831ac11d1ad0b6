"""LaTeX as MathML, which browsers set with no script or font of ours.

latex2mathml passes markup and links through, and skips or echoes what it does not know. So its tree is
rebuilt from an allow-list, and a formula that does not come through whole is not typeset at all.
"""

import re
import unicodedata
from collections import Counter
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.commands import LOCAL_FONTS
from latex2mathml.converter import convert_to_element

from analysis.markdown.maths import Formula, has_prose

MAX_FORMULA_CHARACTERS = 5_000
MAX_FORMULA_DEPTH = 60

LEAVES = {"mi", "mn", "mo", "mtext", "mspace"}
GROUPS = {"mrow", "mstyle", "msqrt", "mpadded", "menclose", "mtable", "mtr", "mtd"}
ARITY = dict.fromkeys(["mfrac", "mroot", "msub", "msup", "munder", "mover"], 2)
ARITY |= {"msubsup": 3, "munderover": 3}
_LENGTH = r"[+-]?[\d.]+[a-z]{0,2}|[a-z]+mathspace"
ATTRIBUTES = {
    **dict.fromkeys(
        ["stretchy", "fence", "accent", "accentunder", "largeop", "movablelimits", "displaystyle"],
        "true|false",
    ),
    **dict.fromkeys(["width", "height", "depth", "lspace", "rspace", "voffset"], _LENGTH),
    **dict.fromkeys(["minsize", "maxsize", "mathsize", "linethickness"], _LENGTH),
    "form": "prefix|infix|postfix",
    "scriptlevel": r"\d",
    # Chromium ignores most values of these, so the style sheets draw them.
    "mathvariant": "normal|bold|italic|bold-italic|monospace|sans-serif",
    "notation": "box|updiagonalstrike",
    "columnalign": "left|center|right",
    "class": "function|(rule-above ?)?(rule-before)?",
}
SPACING_HINTS = {"columnspacing", "rowspacing", "separator"}

# Common LaTeX that latex2mathml would misread, rewritten in a form that it supports.
REWRITES = [
    (r"\\(?:begin|end)\{(?:equation|displaymath)\*?\}|\\nonumber\b|\\notag\b", " "),
    (r"\\(begin|end)\{(?:align|aligned|eqnarray\*?)\}", r"\\\1{align*}"),  # `align` would invent numbers.
    (r"\\(begin|end)\{(?:gather\*?|gathered|multline\*?)\}", r"\\\1{matrix}"),
    (r"\\begin\{", r"{\\begin{"),  # As a group, a matrix takes a power and sizes its own brackets.
    (r"\\end\{\w+\*?\}", r"\g<0>}"),
    (r"\\\\\[[\d.]+[a-z]{2}\]", r"\\\\"),
    (r"(?<!\\)%", r"\\%"),  # A model means per cent, and not a comment.
    (r"\\setminus\b", r"\\smallsetminus"),  # Common maths fonts lack the other glyph.
    (r"\\tag\b", r"\\qquad\\tag"),
    (r"\\not\s*=", r"\\neq "),
]
# Macros can grow without bound, and the others print one thing over another.
_REFUSED = re.compile(r"\\(?:def|new(?:command|environment)|DeclareMathOperator|unicode|[a-z]*lap|shove)")
_KNOWN_ENVIRONMENT = re.compile(r"(?:[pbBvV]?matrix|align)\*?|split|cases|array|smallmatrix")
_MARKUP = re.compile(r"\\begin\{array\}\s*\{[lcr| ]*\}|\\(?:begin|end)\{\w+\*?\}|\\[A-Za-z]+|\\[^%$#]")


class _Unfaithful(Exception):
    pass


def typeset(formula: Formula) -> str | None:
    """MathML, or None if the conversion would lose part of the formula."""
    latex = formula.latex
    if len(latex) > MAX_FORMULA_CHARACTERS:
        return None
    for pattern, replacement in REWRITES:
        latex = re.sub(pattern, replacement, latex)
    if "\\\\" in latex and not re.search(r"\\begin|\\substack", latex):
        latex = rf"\begin{{matrix}} {latex} \end{{matrix}}"
    if not _is_supported(latex):
        return None
    display = "block" if formula.display else "inline"
    try:
        tree = convert_to_element(latex, display=display)[0]
    except Exception:  # Its errors share no base class, and bad input also raises built-in ones.
        return None
    try:
        html = _rebuild(tree, 0)
    except _Unfaithful:
        return None
    shown = "".join(tree.itertext())
    if not shown.strip() or _content(_MARKUP.sub("", latex)) - _content(shown):
        return None
    return f'<math display="{display}" dir="ltr">{html}</math>'


def _is_supported(latex: str) -> bool:
    depth = 0
    for mark in re.findall(r"\\.|[{}]", latex):
        depth += (mark == "{") - (mark == "}")
        if not 0 <= depth <= MAX_FORMULA_DEPTH:
            return False
    return (
        depth == 0
        and not _REFUSED.search(latex)
        and not has_prose(latex)
        and all(map(_KNOWN_ENVIRONMENT.fullmatch, re.findall(r"\\begin\s*\{([^{}]*)", latex)))
        and all(font in LOCAL_FONTS for font in re.findall(r"\\math[a-z]+", latex))
    )


def _content(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]|[+=<>/!?,;:()%$#]", unicodedata.normalize("NFKC", text)))


def _rebuild(element: Element, depth: int) -> str:
    tag = element.tag
    well_formed = not len(element) if tag in LEAVES else tag in GROUPS or len(element) == ARITY.get(tag)
    if not well_formed or depth > MAX_FORMULA_DEPTH:
        raise _Unfaithful
    element.text = _text(element)
    if tag == "mi" and len(element.text) > 1:
        element.set("class", "function")
    if tag == "mtable":
        _move_rules_to_cells(element)
    attributes = {name: value for name, value in element.items() if name not in SPACING_HINTS}
    if not all(name in ATTRIBUTES and re.fullmatch(ATTRIBUTES[name], v) for name, v in attributes.items()):
        raise _Unfaithful
    opening = "".join(f' {name}="{value}"' for name, value in attributes.items())
    children = "".join(_rebuild(child, depth + 1) for child in element)
    return f"<{tag}{opening}>{escape(element.text)}{children}</{tag}>"


def _text(element: Element) -> str:
    text = element.text or ""
    # An unknown command is echoed, and so is any command, group or formula inside `\text`.
    bare = re.sub(r"\\[%$&#_]", "", text)
    if re.search(r"[\\{]|\$[^$]*\$", bare) or bare == "&":
        raise _Unfaithful
    return re.sub(r"&#x[\dA-Fa-f]{1,6};", lambda entity: unescape(entity[0]), text.replace("\\", ""))


def _move_rules_to_cells(table: Element) -> None:
    """Chromium draws no `rowlines` or `columnlines`, yet they mark a sum or an augmented matrix."""
    above, before = (
        {index for index, line in enumerate(table.attrib.pop(name, "").split(), 1) if line != "none"}
        for name in ("rowlines", "columnlines")
    )
    for row_index, row in enumerate(table):
        for column_index, cell in enumerate(row):
            if rules := ["rule-above"] * (row_index in above) + ["rule-before"] * (column_index in before):
                cell.set("class", " ".join(rules))
