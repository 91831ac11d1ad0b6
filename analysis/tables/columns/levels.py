"""A scale's cells as numbers. Each way of writing ratings is a branch of `read_values`."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from analysis.errors import Remedy, listing
from analysis.tables.options import RatingOptions, join_list
from analysis.tables.table import MISSING_NUMBERS, Table, map_distinct

MAX_LABELS = 11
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


class WrittenAs(StrEnum):
    NUMBERS = "numbers"
    ORDERED_WORDS = "ordered words"


@dataclass(frozen=True)
class Coding:
    written_as: WrittenAs
    labels: tuple[str, ...] = ()  # What the values 1, 2, 3 stand for.


def read_values(
    table: Table, header: str, options: RatingOptions, scales: pd.Series | None = None
) -> tuple[pd.Series, Coding]:
    """Floats, NaN where missing. `scales` names each row's scale where one column holds several."""
    column = _without_codes(table, header, options.missing)
    cells = answers(column, header)
    if order := labels_for(cells, options):
        points = {_folded(label): number for number, label in enumerate(order, 1)}
        if unknown := [c for c in cells if _folded(c) not in points]:
            rows = column.frame.index[column.text(header).str.strip().isin(unknown)]
            problem = f"{header} holds '{unknown[0][:40]}', which is not among the labels. Add it to them?"
            raise table.unclear(problem, [Remedy("missing", join_list(unknown))], rows)
        values = map_distinct(column.text(header), lambda cell: points.get(_folded(cell), np.nan))
        return values.astype(float), Coding(WrittenAs.ORDERED_WORDS, tuple(order))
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
        raise table.unclear(problem, [labels_remedy(cells)])
    values = column.numbers(header)
    if not options.scale_range:
        for _, part in values.groupby(scales.to_numpy()) if scales is not None else [("", values)]:
            _check_codes(table, header, part)
    return values, Coding(WrittenAs.NUMBERS)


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


def labels_remedy(cells: list[str]) -> Remedy:
    def rank(label: str) -> float:
        strength = next((value for words, value in STRENGTHS.items() if re.search(words, label)), 1)
        strength = {"tie": 1.5, "b": 2}.get(label, strength)
        return -strength if NEGATIVE.search(label) else strength

    labels = {_folded(cell): cell for cell in cells}
    return Remedy("labels", join_list(labels[key] for key in sorted(sorted(labels), key=rank)), draft=True)


def _folded(label: str) -> str:
    return " ".join(label.casefold().split())


def _without_codes(table: Table, header: str, codes: list[str]) -> Table:
    cells = table.text(header)
    if codes:
        blank = {_folded(code) + ending for code in codes for ending in ("", ".0", ".00", ",0")}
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
