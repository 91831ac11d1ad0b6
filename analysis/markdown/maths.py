"""Where LaTeX maths is, and where a dollar sign or an escaped bracket is literal text."""

import re
from typing import NamedTuple

ENVIRONMENTS = r"(?:equation|displaymath|align|gather|multline|eqnarray|[pbBvV]?matrix)\*?"
ENVIRONMENTS += "|aligned|gathered|split|cases|array|smallmatrix"
DISPLAY_OPENER = re.compile(rf"\$\$|(?<!\\)\\\[|\\begin\{{(?:{ENVIRONMENTS})\}}")

# A formula never extends past the next opening delimiter of its kind, which keeps matching linear.
_FORMULA = re.compile(
    rf"""
      \\\( (?P<parentheses> (?:[^\\]|\\[^()])++ ) \\\)
    | \\\[ (?P<brackets> (?:[^\\]|\\[^\[\]])++ ) \\\]
    | (?<![$\\]) \$\$ (?P<dollars> (?:[^\\$]|\\.)++ ) \$\$ (?![$\d])
    | (?<![A-Za-z\d$\\]) \$ (?P<dollar> (?:[^\\$\n`]|\\.)++ ) \$ (?!(?!th\b)[A-Za-z\d_{{])
    | (?P<environment> \\begin\{{(?P<name>{ENVIRONMENTS})\}}
        (?:(?!\\(?:begin|end)\{{(?P=name)\}}).)*+ \\end\{{(?P=name)\}} )
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMAND = re.compile(r"\\(?:text\w{0,6}|mbox|operatorname)\{[^{}]*+\}|\\[A-Za-z]+")
_SURE_SIGN = re.compile(r"\\[A-Za-z]|[\^_]")
_PROSE = re.compile(r"\b[^\W\d_]{2,}+\s++[^\W\d_]{3}|\b[^\W\d_]{3,}+\s++[^\W\d_]{2}|\*\*|```")
# What lies between two prices: `$5 or US$`, `$5/$`.
_PRICE = re.compile(r"^\d.*[\s(/-][^\W\d_]{2}|[-–+/,;:=(\"~]$|^[,;/)\"']|[\u2e80-\ud7ff]")


class Formula(NamedTuple):
    latex: str  # Without its delimiters.
    display: bool
    end: int


def formula_at(text: str, start: int, stop: int) -> Formula | None:
    if not (match := _FORMULA.match(text, start, stop)):
        return None
    kind = match.lastgroup or ""
    latex = match[kind]
    if not _is_maths(latex, kind):
        return None
    return Formula(latex, kind not in ("parentheses", "dollar"), match.end())


def has_prose(latex: str) -> bool:
    """Words outside `\\text`, which typesetting would run together."""
    return bool(_PROSE.search(_COMMAND.sub("#", latex)))


def _is_maths(latex: str, kind: str) -> bool:
    if kind == "dollar" and latex[0].isspace() != latex[-1].isspace():
        return False
    if re.search(r"\\[A-Za-z]", latex):
        return True
    if has_prose(latex) or not any(map(str.isalnum, latex)):
        return False
    if _SURE_SIGN.search(latex) or kind == "parentheses":
        return True
    if kind == "dollar":
        return not latex[0].isspace() and not _PRICE.search(latex)
    # `\[1\]` is a citation, and `$$` also rates a restaurant's prices.
    if kind == "brackets":
        return latex[0].isspace() or bool(re.search("[=+<>]", latex))
    return "=" in latex or (not re.search(r"[^\W\d_]{4}", latex) and not _PRICE.search(latex.strip()))
