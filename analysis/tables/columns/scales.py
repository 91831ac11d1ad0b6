"""Which columns of a table of ratings are scales."""

import re

import pandas as pd

from analysis.errors import Remedy, listing
from analysis.tables.caveats import CAVEATS_COLUMN
from analysis.tables.columns.levels import (
    MAX_LABELS,
    answers,
    are_numbered,
    labels_for,
    preference_codes,
    word_remedies,
)
from analysis.tables.columns.spellings import is_descriptive
from analysis.tables.importers.imported import Imported
from analysis.tables.options import RatingOptions, join_list
from analysis.tables.table import Table, header_key, header_words

USUAL_SCALES = ("overall", "meaning", "form")
# Never scales, whatever they hold.
BOOKKEEPING = ("round", "position", "seat", "seconds", "duration", "time", "timestamp", "swapped")
BOOKKEEPING_WORD = re.compile(
    "time|timestamp|seconds|secs?|ms|rt|minutes|duration|elapsed|date|index|idx|trial|order|position|row|"
    "batch|block|page|session|seed|version|age|count|num|number|n|length|tokens|reward|progress|attempt"
)
SUMMARY_WORD = re.compile(
    "mean|avg|average|median|mode|sd|std|stdev|variance|sum|total|majority|gold|agreement"
)
REASON_WORD = re.compile("reasons?|rationale|explanation|justification|why")
REMARK_WORD = re.compile(f"comments?|feedback|notes?|remarks?|{REASON_WORD.pattern}")
PREFERENCE_WORD = re.compile(r"better|best|prefer\w*|winner|choice|vote|verdict")
SCALE_WORD = re.compile(
    "overall|meaning|form|rating|score|label|grade|judge?ment|answer|value|style|content|tone|grammar|safety|"
    r"better|correct|helpful|similar|sim|\w{3,}(?:ness|ity|ence|ance|ency|acy)"
)
NUMBER_LIKE = r"[-+−(]?\d[\d \xa0']*(?:[.,]\d+)? ?[-%)]?"


def has_word(header: str, words: re.Pattern[str]) -> bool:
    return any(map(words.fullmatch, header_words(header)))


def is_measured(table: Table, header: str) -> bool:
    """Numbers that we cannot read, such as `45%`, count, so that they are refused rather than ignored."""
    if not table.is_text(header):
        return False
    return table.is_numeric(header) or table.text(header).head(1000).str.fullmatch(NUMBER_LIKE).mean() > 0.5


def choose_reasons(imported: Imported, options: RatingOptions, taken: list[str]) -> list[str]:
    """The headers to read as free text. Other remarks may be private, and stay out of the report."""
    table = imported.table
    if options.reasons:
        return table.named_range(options.reasons)
    return [
        header
        for header in (table.headers if imported.answers is None else imported.answers)
        if header not in taken
        and has_word(header, REASON_WORD)
        and table.is_text(header)
        and not is_measured(table, header)
    ]


def choose_scales(
    imported: Imported, options: RatingOptions, keys: pd.DataFrame, taken: list[str]
) -> list[str]:
    """The headers to read as scales. Asks where a column could as well be a scale as not."""
    table = imported.table
    choices = table.named_range(options.choices)
    if options.scales:
        return list(dict.fromkeys([*table.named_range(options.scales), *choices]))
    if imported.answers is not None:
        free = [h for h in imported.answers if h not in taken and not is_descriptive(h)]
    else:
        never = set(map(header_key, (*BOOKKEEPING, CAVEATS_COLUMN)))
        free = [
            h
            for h in table.headers
            if h not in taken and not is_descriptive(h) and header_key(h) not in never
        ]
    preferences = [header for header in free if _is_preference(table, header, options, only=len(free) == 1)]
    # A graded preference counts by its side alone.
    strengths = {header_key(f"{header}_strength") for header in preferences}
    free = [header for header in free if header_key(header) not in strengths]
    numeric, worded = [], []
    for header in free:
        if (
            header_key(header) in USUAL_SCALES
            or header in (*preferences, *choices)
            or is_measured(table, header)
            or labels_for(cells := answers(table, header), options)
            or are_numbered(cells)
        ):
            numeric.append(header)
        elif _are_labels(cells) and not has_word(header, REMARK_WORD):
            worded.append(header)

    clerical = [
        h
        for h in numeric
        if h not in choices and (has_word(h, BOOKKEEPING_WORD) or _is_summary(table, h, keys))
    ]
    likely = [header for header in numeric if header not in clerical]
    named = [
        h
        for h in likely
        if has_word(h, SCALE_WORD) or not table.is_numeric(h) or h in (*preferences, *choices)
    ]
    doubtful = [h for h in likely if h not in named and _is_unlike_ratings(table, h, keys, likely)]
    sure = [header for header in likely if header not in doubtful]
    by_person = "annotator" in keys
    # `word_order` is a scale if it holds what the others hold.
    doubtful += [
        h for h in clerical if (by_person or not has_word(h, SUMMARY_WORD)) and _is_like(table, h, keys, sure)
    ]
    rivals = [
        header
        for header in worded
        if not sure
        or imported.answers is not None
        or has_word(header, SCALE_WORD)
        or (not named and not _describes(table.text(header), keys))
    ]
    if rivals:
        header = min(rivals, key=lambda h: (not has_word(h, SCALE_WORD), _describes(table.text(h), keys)))
        cells = answers(table, header)
        problem = f"{header} holds words: {listing(cells, MAX_LABELS)}. "
        problem += "If they are ratings, check their order, from lowest to highest."
        remedies = [*word_remedies(cells, header), *([Remedy("scales", join_list(sure))] if sure else [])]
        raise table.unclear(problem, remedies)
    if not likely:
        means = [h for h in clerical if has_word(h, SUMMARY_WORD)]
        if len(means) == 1 and free == means:
            return means
        problem = f"there is no column of numbers to read as ratings among {table.quoted_headers()}."
        remedies = [Remedy("scales", join_list([header])) for header in means]
        raise table.unclear(problem, remedies or [Remedy("scales", "HEADER", draft=True)])
    if doubtful and len(free) > 1:
        readings = (
            [sure, [h for h in numeric if h in sure or h in doubtful]] if sure else [[h] for h in doubtful]
        )
        problem = f"{listing(doubtful)} could be ratings, or something else such as a time or a count."
        raise table.unclear(problem, [Remedy("scales", join_list(each)) for each in readings])
    if "annotator" not in keys and "annotator" not in options.columns and imported.answers is None:
        _check_not_raters(table, keys, likely, named)
    return likely


def _check_not_raters(table: Table, keys: pd.DataFrame, headers: list[str], named: list[str]) -> None:
    """With a row for each item and no annotator, columns may be people."""
    stems = {tuple(word for word in header_words(header) if not word.isdigit()) for header in headers}
    one_row_each = keys["pair_id"].duplicated().mean() < 0.25
    if len(headers) > 1 and one_row_each and (len(stems) == 1 or len(named) * 3 < len(headers) * 2):
        problem = f"each of the columns {listing(headers)} could be a rater or a scale."
        raise table.unclear(problem, [Remedy(option, join_list(headers)) for option in ("raters", "scales")])


def _is_preference(table: Table, header: str, options: RatingOptions, only: bool) -> bool:
    """A and B alone could be two conditions or groups, so they need a tie or a telling header beside them."""
    if not table.is_text(header):
        return False
    cells = [cell for cell in answers(table, header) if cell not in options.missing]
    if not preference_codes(cells, options):
        return False
    named = has_word(header, PREFERENCE_WORD) or has_word(header, SCALE_WORD)
    return only or named or bool(options.preference) or "tie" in map(str.lower, cells)


def _is_summary(table: Table, header: str, keys: pd.DataFrame) -> bool:
    """An `agreement` that differs between the raters of a pair is their answer, and no statistic."""
    if header_key(header) == "agreement" and table.is_text(header):
        return table.text(header).groupby(keys["pair_id"].to_numpy()).nunique().max() <= 1
    return has_word(header, SUMMARY_WORD)


def _are_labels(cells: list[str]) -> bool:
    return 2 <= len(cells) <= MAX_LABELS and all(len(cell) <= 80 and cell[0] not in "[{" for cell in cells)


def _describes(cells: pd.Series, keys: pd.DataFrame) -> bool:
    """Whether a column is fixed for each pair, or for each annotator, though they have several rows."""
    for name in keys.columns.intersection(["pair_id", "annotator"]):
        groups = cells.groupby(keys[name].to_numpy())
        if len(cells) - groups.ngroups >= 5 and groups.nunique().max() <= 1:
            return True
    return False


def _is_unlike_ratings(table: Table, header: str, keys: pd.DataFrame, candidates: list[str]) -> bool:
    values = table.numbers(header)
    others = [table.numbers(other) for other in candidates if other != header and table.is_numeric(other)]
    if _describes(values, keys):
        return True
    if not others:
        return values.nunique() > 2 * MAX_LABELS and len(candidates) > 1
    fractions = (values % 1 > 0).any() and any(not (other % 1 > 0).any() for other in others)
    larger = values.abs().max() > 2 * min(max(other.abs().max(), 3) for other in others)
    return bool(fractions or larger)


def _is_like(table: Table, header: str, keys: pd.DataFrame, scales: list[str]) -> bool:
    if not table.is_numeric(header):
        return False
    cells = set(table.filled(header))
    return any(cells <= set(table.filled(scale)) for scale in scales) and not _describes(
        table.text(header), keys
    )
