"""Any text as LaTeX that pdflatex sets with no package, and how wide it will be."""

import re
import unicodedata
from string import ascii_lowercase, ascii_uppercase, digits

_SMALL_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
_CAPITAL_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SIGNS = "mu times pm leq geq neq approx rightarrow leftarrow cdot"
MATHS = dict(
    zip(
        "αβγδεζηθικλμνξπρςστυφχψω" + "ΓΔΘΛΞΠΣΥΦΨΩ" + "µ×±≤≥≠≈→←·",
        f"{_SMALL_GREEK} {_CAPITAL_GREEK} {_SIGNS}".split(),
        strict=True,
    )
)
LETTERS = dict(zip("ßæÆœŒøØłŁı", ["ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L", "i"], strict=True))
# The combining accents that LaTeX's default font encoding can draw.
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
SPELLINGS = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    # [ and * would be read as part of the row end before them, and ` joins ! or ? into one sign.
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''"}
    | {"−": "$-$", "–": "--", "—": "---", "²": "$^2$", "…": r"\dots{}"}
    | {"‘": "{`}", "’": "'", "“": "{``}", "”": "''"}
    | {character: f"$\\{name}$" for character, name in MATHS.items()}
    | {character: f"\\{name}{{}}" for character, name in LETTERS.items()}
    | dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True))  # Greek letters shaped like Latin ones.
)
# In points, at 8 pt: no less than in Computer Modern, which is wider than the other usual fonts.
WIDTHS = (
    dict.fromkeys(ascii_lowercase, 4.75)
    | dict.fromkeys(ascii_uppercase + "−wρ", 6.7)
    | dict.fromkeys(digits + "_–ago", 4.25)
    | dict.fromkeys(".,:;'![]il", 2.4)
    | dict.fromkeys(" -", 2.85)
    | dict.fromkeys("()fjrst", 3.4)
    | dict.fromkeys("cez", 3.8)
    | dict.fromkeys("m%", 7.1)
    | dict.fromkeys("MW", 8.8)
)
WIDEST = 10.0


def escape(text: str, room: float) -> str:
    """`room` is the width of a line, in points."""
    return " ".join(r"\hspace{0pt}".join(map(_latex, _pieces(word, room))) for word in split_words(text))


def line_count(text: str, room: float) -> int:
    lines, used = 1, 0.0
    for word in split_words(text):
        for piece in map(width, _pieces(word, room)):
            lines, used = (lines + 1, piece) if used + piece > room else (lines, used + piece)
        used += WIDTHS[" "]
    return lines


def split_words(text: str) -> list[str]:
    """Split at white space and at control characters."""
    return re.findall(r"[^\s\x00-\x1f\x7f-\x9f]+", unicodedata.normalize("NFC", text))


def width(text: str) -> float:
    """An upper bound, in points."""
    return sum(
        WIDTHS.get(character, WIDEST) if _spelling(character) else width(_code(character))
        for character in " ".join(split_words(text))
    )


def _pieces(word: str, room: float) -> list[str]:
    """A word wider than the line may break: after punctuation if that will do, or else anywhere."""
    if len(word) == 1 or width(word) <= room:
        return [word]
    parts = re.findall(r"[\W_]*[^\W_]+[\W_]*", word)
    return [piece for part in parts for piece in _pieces(part, room)] if len(parts) > 1 else list(word)


def _latex(piece: str) -> str:
    latex = [_spelling(character) or _unspellable(character) for character in piece]
    # TeX would join two hyphens into a dash.
    return "".join("{-}" if each == "-" and "--" in piece else each for each in latex)


def _spelling(character: str) -> str | None:
    if character in SPELLINGS or character.isascii():
        return SPELLINGS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    letter, mark = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and mark in ACCENTS:
        return f"\\{ACCENTS[mark]}{{{letter}}}"
    return None


def _unspellable(character: str) -> str:
    """Under pdflatex, the code point. Under XeTeX and LuaTeX, which define Uchar, the character itself."""
    code = f"{{{_code(character)}}}"
    return rf"\ifdefined\Uchar {character}\else{code}\fi{{}}" if character.isprintable() else code


def _code(character: str) -> str:
    return f"[U+{ord(character):04X}]"
