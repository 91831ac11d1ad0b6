"""Qualtrics: a row for each person, under rows of names, questions and `ImportId`s."""

import re
from collections import Counter, defaultdict

from analysis.errors import Remedy
from analysis.tables.formats.cells import as_text, parsed
from analysis.tables.importers.imported import Imported, holds, inside, without_rows
from analysis.tables.importers.ratings.item_columns import (
    Groups,
    by_item,
    choose_grid,
    item_grids,
    largest_family,
)
from analysis.tables.options import RatingOptions
from analysis.tables.table import Table, header_key

QUESTION = re.compile(r"(?:\w+_)?QID\d+.*")
NO_ANSWER = re.compile(
    r"_(?:FIRST_CLICK|LAST_CLICK|PAGE_SUBMIT|CLICK_COUNT|DO|BROWSER|VERSION|OS|RESOLUTION)$"
)
TIMING = re.compile(r"(?:First Click|Last Click|Page Submit|Click Count)$|_DO(?:_|$)")
# Its codes for a preview, a test and an offline preview, and for spam.
PREVIEW = ("1", "2", "17", "survey preview", "survey test", "offline survey preview")
SPAM = ("8", "9", "12", "spam", "survey preview spam", "imported spam")


def read(table: Table, options: RatingOptions) -> Imported | None:
    who = table.find("ResponseId")
    second = table.frame.iloc[1] if len(table.frame) > 1 else {}
    ids = {header: as_text(inside(parsed(cell), "ImportId")) for header, cell in second.items()}
    if any(ids.values()):
        asked = [h for h in table.headers if QUESTION.fullmatch(ids[h]) and not NO_ANSWER.search(ids[h])]
    elif who and header_key(as_text(table.frame[who].iloc[0])) == "responseid":  # XLSX has no third row.
        asked = table.headers[table.headers.index(table.find("UserLanguage") or who) + 1 :]
    else:
        return None
    texts = {h: as_text(table.frame[h].iloc[0]).strip() for h in table.headers}
    table = table.with_frame(table.frame.iloc[2 if any(ids.values()) else 1 :])
    progress = table.find("Progress")
    unfinished = holds(table, "Finished", "false", "0") | (
        bool(progress) and (table.numbers(str(progress)) < 100)
    )
    unwanted = {
        "preview": holds(table, "Status", *PREVIEW) | holds(table, "DistributionChannel", "preview", "test"),
        "spam response": holds(table, "Status", *SPAM),
        "unfinished response": unfinished,
    }
    table, notes = without_rows(table, unwanted)
    asked = [header for header in asked if not TIMING.search(header)]
    # Each person may have rated the one item that a column names.
    if options.named_key or table.find("pair_id", "item_id"):
        return Imported("a Qualtrics export", table, {"annotator": who} if who else {}, notes, asked)
    named = table.named_range(options.items)
    grids = [_named_scales(grid, texts) for grid in item_grids(named or asked)]
    if grids and all(item.isdigit() for item in grids[0]):  # Loop & Merge puts the round's number first.
        grids = grids[:1]
    groups = choose_grid(table, grids, options) or _by_question(named or asked, texts, bool(named))
    if not groups:
        remedy = Remedy("items", f"{asked[0]}..{asked[-1]}" if asked else "FIRST..LAST", draft=True)
        raise table.unclear("it is not clear which of the questions are the rated items.", [remedy])
    return by_item("a Qualtrics export", table, groups, who, notes)


def _named_scales(groups: Groups, texts: dict[str, str]) -> Groups:
    """The rows of a matrix question are only numbered. Their names end the question's text."""
    endings = defaultdict(set)
    for group in groups.values():
        for scale, header in group.items():
            endings[scale].add(texts[header].rpartition(" - ")[2][:60])
    names = {s: min(ends) if s.isdigit() and len(ends) == 1 else s for s, ends in endings.items()}
    if len(set(names.values())) < len(names):
        return groups
    return {item: {names[scale]: header for scale, header in group.items()} for item, group in groups.items()}


def _by_question(headers: list[str], texts: dict[str, str], all_are_items: bool) -> Groups:
    """A question that is asked many times is a scale. One that is asked once is about the person."""
    times = Counter(texts[header] for header in headers)
    repeated = [header for header in headers if times[texts[header]] > 1]
    if all_are_items or len(repeated) * 2 <= len(headers):
        family = headers if all_are_items else largest_family(headers)
        # Qualtrics's own names, such as Q7, do not tell an item from a question about age.
        unnamed = not all_are_items and all(re.fullmatch(r"Q\d+", header) for header in family)
        return {} if unnamed else {header: {"rating": header} for header in family}
    several = len({texts[header] for header in repeated}) > 1
    scales = [texts[header][:60] if several else "rating" for header in repeated]
    size = len(set(scales))
    if scales != scales[:size] * (len(scales) // size):
        size = 1
    # Questions that come round in the same order are about one item, which is named after the first.
    return {
        repeated[start]: dict(zip(scales[start : start + size], repeated[start : start + size], strict=True))
        for start in range(0, len(repeated), size)
    }
