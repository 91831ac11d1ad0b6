"""A scale's cells as numbers. Each way of writing ratings is a branch of `read_values`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.errors import InputError, Remedy, listing
from analysis.kinds import PREFERENCE_CODES, Level
from analysis.tables.options import RatingOptions, join_list
from analysis.tables.table import MISSING_NUMBERS, Table, header_key, map_distinct

MAX_LABELS = 11
MAX_CHOICES = 100
# Chatbot Arena's words for the same.
ARENA_CODES = {"model_a": 1, "tie": 0, "tie (bothbad)": 0, "model_b": -1}
# How a spreadsheet may end a whole number.
DECIMAL_ENDINGS = ("", ".0", ".00", ",0")
# `4 - Similar`, `4 (Similar)`, and Potato's `scale_4`.
NUMBERED_LABEL = re.compile(r"(?:scale_)?(-?\d+)(?:\s*[-–=:.()]\s*[^\W\d].*)?")
USUAL_CODE = re.compile(r"9+|77+|88+|9+[78]")
# Only to draft the order that the user is asked to check.
NEGATIVE = re.compile(r"\b(?:dis|un|in|not|no\b|never|low|bad|poor|worse|terrible|differ|false)")
STRENGTHS = {
    "neutral|neither|middle|medium|fair|average": 0,
    "slightly": 0.4,
    "somewhat|moderately|partly": 0.6,
    "extremely|completely|identical|excellent|terrible|at all": 3,
    "very|strongly": 2,
}


@dataclass(frozen=True)
class Coding:
    level: Level = Level.ORDINAL
    codes: Mapping[str, int] = field(default_factory=dict)  # The number for each answer in words.

    def __str__(self) -> str:
        if self.level == Level.PREFERENCE:
            return "a preference, from B to A"
        return f"a choice: {listing(self.codes)}" if self.level == Level.NOMINAL else " < ".join(self.codes)


def read_values(table: Table, header: str, options: RatingOptions, scale: str) -> tuple[pd.Series, Coding]:
    """The answers to `scale` as floats, NaN where missing."""
    column = _without_codes(table, header, options.missing)
    cells = answers(column, header)
    if is_choice(scale, options):
        if len(cells) > MAX_CHOICES:
            problem = (
                f"{header} holds {len(cells):,} different answers; the limit for a choice is {MAX_CHOICES}."
            )
            raise table.unclear(problem, [Remedy("reasons", join_list([header]))])
        labels = {_folded(cell): cell for cell in sorted(cells, reverse=True)}
        codes = {labels[key]: number for number, key in enumerate(sorted(labels), 1)}
        return _coded(column, header, codes), Coding(Level.NOMINAL, codes)
    if codes := preference_codes(cells, options):
        return _coded(column, header, codes), Coding(Level.PREFERENCE, PREFERENCE_CODES)
    if order := labels_for(cells, options):
        points = set(map(_folded, order))
        if unknown := [c for c in cells if _folded(c) not in points]:
            rows = column.frame.index[column.text(header).str.strip().isin(unknown)]
            problem = f"{header} holds '{unknown[0][:40]}', which is not among the labels. Add it to them?"
            raise table.unclear(problem, [Remedy("missing", join_list(unknown))], rows)
        codes = {label: number for number, label in enumerate(order, 1)}
        return _coded(column, header, codes), Coding(Level.ORDINAL, codes)
    if are_numbered(cells) and not all(cell.lstrip("-").isdigit() for cell in cells):
        numbers = {cell: found[1] for cell in cells if (found := NUMBERED_LABEL.fullmatch(cell))}
        digits = map_distinct(column.text(header), lambda cell: numbers.get(cell.strip(), ""))
        column = column.with_frame(digits.to_frame(header))
    elif (
        0 < len(cells) <= MAX_LABELS
        and not column.is_numeric(header)
        and not any(c[0].isdigit() for c in cells)
    ):
        problem = (
            f"{header} holds words: {listing(cells, MAX_LABELS)}. Check their order, from lowest to highest."
        )
        raise table.unclear(problem, word_remedies(cells, scale))
    values = column.numbers(header)
    if not options.scale_range:
        _check_codes(table, header, values)
    return values, Coding()


def is_choice(scale: str, options: RatingOptions) -> bool:
    return header_key(scale) in map(header_key, options.choices)


def preference_codes(cells: list[str], options: RatingOptions) -> dict[str, int]:
    """The first codes of a preference that cover all these answers, if any do."""
    known = [] if labels_for(cells, options) else [PREFERENCE_CODES, ARENA_CODES]
    if given := list(map(_folded, options.preference)):
        if len(given) not in (2, 3) or len(set(given)) < len(given):
            raise InputError("--preference takes different codes for A, a tie and B, such as 1,0,2.")
        signs = zip(given, (1, 0, -1) if len(given) == 3 else (1, -1), strict=True)
        known.insert(0, {code + ending: sign for code, sign in signs for ending in DECIMAL_ENDINGS})
    found = set(map(_folded, cells))
    return next((codes for codes in known if found and found <= codes.keys()), {})


def word_remedies(cells: list[str], scale: str) -> list[Remedy]:
    """The ways to read a column of words: in order, in no order, or as a preference."""
    remedies = [_labels_remedy(cells), Remedy("choices", join_list([scale]))]
    others = [cell for cell in cells if _folded(cell) not in PREFERENCE_CODES]
    if others and PREFERENCE_CODES.keys() <= set(map(_folded, cells)):
        return [Remedy("missing", join_list(others)), remedies[1]]
    return remedies + [Remedy("preference", "A,TIE,B", draft=True)] * (len(cells) <= 3)


def answers(table: Table, header: str) -> list[str]:
    """The distinct cells that are not blank. `None` beside other words is one of them."""
    cells = table.filled(header)
    words = [cell for cell in cells if cell.lower() not in MISSING_NUMBERS]
    in_words = words and all(cell[0].isalpha() and not NUMBERED_LABEL.fullmatch(cell) for cell in words)
    return words + [cell for cell in cells if in_words and cell.lower() == "none"]


def are_numbered(cells: list[str]) -> bool:
    return bool(cells) and all(map(NUMBERED_LABEL.fullmatch, cells))


def labels_for(cells: list[str], options: RatingOptions) -> list[str]:
    """The order of `--labels` that has most of these answers, if any has half."""
    if not options.labels:
        return []
    found = set(map(_folded, cells))
    best = max(options.labels, key=lambda order: len(found.intersection(map(_folded, order))))
    return best if found and len(found.intersection(map(_folded, best))) * 2 >= len(found) else []


def _labels_remedy(cells: list[str]) -> Remedy:
    def rank(label: str) -> float:
        strength = next((value for words, value in STRENGTHS.items() if re.search(words, label)), 1)
        return -strength if NEGATIVE.search(label) else strength

    labels = {_folded(cell): cell for cell in cells}
    return Remedy("labels", join_list(labels[key] for key in sorted(sorted(labels), key=rank)), draft=True)


def _coded(table: Table, header: str, codes: Mapping[str, int]) -> pd.Series:
    numbers = {_folded(word): number for word, number in codes.items()}
    return map_distinct(table.text(header), lambda cell: numbers.get(_folded(cell), np.nan)).astype(float)


def _folded(label: str) -> str:
    return " ".join(label.casefold().split())


def _without_codes(table: Table, header: str, codes: list[str]) -> Table:
    cells = table.text(header)
    if codes:
        blank = {_folded(code) + ending for code in codes for ending in DECIMAL_ENDINGS}
        cells = map_distinct(cells, lambda cell: "" if _folded(cell) in blank else cell)
        return table.with_frame(table.frame.assign(**{header: cells}))
    return table


def _check_codes(table: Table, header: str, values: pd.Series) -> None:
    """Asks about a value that lies apart from the rest, such as -99 or 9 on a scale of 1 to 5."""
    distinct = np.sort(values.dropna().unique())
    negative = distinct[distinct < 0]
    ends = [*(negative if len(negative) <= 3 else negative[:1]), *distinct[-3:]]
    suspects = [v for v in ends if v.is_integer() and (v < 0 or USUAL_CODE.fullmatch(f"{v:.0f}"))]
    rest = distinct[~np.isin(distinct, suspects)]
    if not suspects or len(rest) < 2:
        return
    low, high = rest[0], rest[-1]
    lone_negative = len(negative) == 1 and high >= 4
    codes = [
        v
        for v in dict.fromkeys(suspects)
        if max(low - v, v - high) >= max(high - low, 4) or (v < 0 and lone_negative)
    ]
    # A scale around zero reaches about as far on either side.
    if codes := [code for code in codes if not (code < 0 and high / 2 < -code <= high)]:
        shown = [f"{code:.0f}" for code in codes]
        problem = f"{header} holds {listing(shown)}, while its other ratings run from {low:g} to {high:g}."
        remedies = [Remedy("missing", ",".join(shown)), Remedy("range", f"{distinct[0]:g},{distinct[-1]:g}")]
        raise table.unclear(
            f"{problem} Is that a code for no answer?", remedies, values.index[values.isin(codes)]
        )
