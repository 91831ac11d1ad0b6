"""A row for each rater, and a column for each item, or for each item and scale."""

import re
from collections import Counter, defaultdict

from analysis.tables.columns.spellings import (
    ANNOTATOR_SPELLINGS,
    PAIR_SPELLINGS,
)
from analysis.tables.importers.imported import (
    Imported,
    reshaped,
    stacked,
)
from analysis.tables.options import RatingOptions
from analysis.tables.table import Table

HEADERS = "the columns' headers"
Groups = dict[str, dict[str, str]]  # For each item, the header of each of its scales.


def read(table: Table, options: RatingOptions) -> Imported | None:
    who = table.find(options.columns.get("annotator") or "annotator", *ANNOTATOR_SPELLINGS)
    if options.items:
        headers = table.named_range(options.items)
    elif who and not options.pair and not table.find(*PAIR_SPELLINGS) and table.text(who).is_unique:
        headers = largest_family([header for header in table.headers if header != who])
        if len(headers) < 3:
            return None
    else:
        return None
    groups = item_grid(headers) or {header: {"rating": header} for header in headers}
    return by_item("a row for each rater", table, groups, who, [])


def by_item(layout: str, table: Table, groups: Groups, who: str | None, notes: list[str]) -> Imported:
    if not who:
        table = reshaped(table, {(who := "the row's number"): map(str, table.frame.index)})
    answers = list(dict.fromkeys(scale for group in groups.values() for scale in group))
    return Imported(
        layout, stacked(table, groups, HEADERS), {"annotator": who, "pair_id": HEADERS}, notes, answers
    )


def largest_family(headers: list[str]) -> list[str]:
    """The headers that differ from others only in their numbers, such as `p01` and `p02`."""
    sizes = Counter(re.sub(r"\d+", "#", header) for header in headers)
    most = max(sizes.values(), default=0)
    return [h for h in headers if (size := sizes[re.sub(r"\d+", "#", h)]) > 1 and size * 2 > most]


def item_grid(headers: list[str]) -> Groups:
    """For headers of two parts, as in `p01_meaning`. The part with fewer values is the scale."""
    for pattern in (r"(.+)[_.\- ](.+)", r"(.+?)[_.\- ](.+)"):
        parts = {header: found.groups() for header in headers if (found := re.fullmatch(pattern, header))}
        sizes = [Counter(both[side] for both in parts.values()) for side in (0, 1)]
        grid = {h: both for h, both in parts.items() if sizes[0][both[0]] > 1 and sizes[1][both[1]] > 1}
        if not grid and len(sizes[1]) == 1 and len(parts) > 1:
            grid = parts
        if len(grid) * 2 > len(headers):
            side = int(len({b for _, b in grid.values()}) <= len({a for a, _ in grid.values()}))
            groups: Groups = defaultdict(dict)
            for header, both in grid.items():
                groups[both[1 - side]][both[side]] = header
            return groups
    return {}
