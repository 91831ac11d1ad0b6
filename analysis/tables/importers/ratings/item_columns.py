"""A row for each rater, and a column for each item, or for each item and scale."""

import re
from collections import Counter, defaultdict

from analysis.errors import Remedy, listing
from analysis.tables.columns.spellings import ANNOTATOR_SPELLINGS, PAIR_SPELLINGS
from analysis.tables.importers.imported import Imported, reshaped, stacked
from analysis.tables.importers.ratings.rater_columns import HEADERS, RATER
from analysis.tables.options import RatingOptions, join_list
from analysis.tables.table import Table, header_key

SCALE_NAME = re.compile(r"[^\d\s]+(?: [^\d\s]+){,3}")
Groups = dict[str, dict[str, str]]  # For each item, the header of each of its scales.


def read(table: Table, options: RatingOptions) -> Imported | None:
    who = table.find(options.columns.get("annotator") or "annotator", *ANNOTATOR_SPELLINGS)
    if options.items:
        headers = table.named_range(options.items)
    elif options.named_key or options.raters or table.find(*PAIR_SPELLINGS):
        return None
    else:
        headers = largest_family([header for header in table.headers if header != who])
        if len(headers) < 3 or not (table.text(who).is_unique if who else _could_be_items(table, headers)):
            return None
        if not who:
            remedies = [Remedy("items", f"{headers[0]}..{headers[-1]}"), Remedy("pair", "HEADER", draft=True)]
            problem = f"there is no pair_id column. Are the rows raters, and {listing(headers, 3)} items?"
            raise table.unclear(problem, remedies)
    groups = choose_grid(table, item_grids(headers), options) or {
        header: {"rating": header} for header in headers
    }
    return by_item("a row for each rater", table, groups, who, [])


def _could_be_items(table: Table, headers: list[str]) -> bool:
    return len(headers) * 2 > len(table.headers) and not any(map(RATER.search, headers))


def by_item(layout: str, table: Table, groups: Groups, who: str | None, notes: list[str]) -> Imported:
    if not who:
        table = reshaped(table, {(who := "the row's number"): map(str, table.frame.index)})
    return Imported(
        layout,
        stacked(table, groups, HEADERS),
        {"annotator": who, "pair_id": HEADERS},
        notes,
        scales_of(groups),
    )


def largest_family(headers: list[str]) -> list[str]:
    """The headers that differ from others only in their numbers, such as `p01` and `p02`."""
    sizes = Counter(re.sub(r"\d+", "#", header) for header in headers)
    most = max(sizes.values(), default=0)
    return [h for h in headers if (size := sizes[re.sub(r"\d+", "#", h)]) > 1 and size * 2 > most]


def item_grids(headers: list[str]) -> list[Groups]:
    """For headers of two parts, as in `p01_meaning`: with the first part as the item, and with the second."""
    for pattern in (r"(.+?) ?\[(.+)\]", r"(.+)[_.\- ](.+)", r"(.+?)[_.\- ](.+)"):
        parts = {header: found.groups() for header in headers if (found := re.fullmatch(pattern, header))}
        sizes = [Counter(both[side] for both in parts.values()) for side in (0, 1)]
        grid = {h: both for h, both in parts.items() if sizes[0][both[0]] > 1 and sizes[1][both[1]] > 1}
        if not grid and len(sizes[1]) == 1 and len(parts) > 1:
            grid = parts
        if len(grid) * 2 > len(headers):
            by_first, by_second = (
                defaultdict[str, dict[str, str]](dict),
                defaultdict[str, dict[str, str]](dict),
            )
            for header, (first, second) in grid.items():
                by_first[first][second] = by_second[second][first] = header
            return [by_first, by_second]
    return []


def choose_grid(table: Table, grids: list[Groups], options: RatingOptions) -> Groups:
    """Scales are far fewer than items, or have names where the items have numbers. Asks otherwise."""
    if len(grids) < 2:
        return grids[0] if grids else {}
    few, many = sorted(grids, key=lambda grid: len(scales_of(grid)))
    wanted = set(map(header_key, options.scales))
    for grid in (few, many):
        if wanted and wanted <= set(map(header_key, scales_of(grid))):
            return grid
    count = len(scales_of(few))
    named = [all(map(SCALE_NAME.fullmatch, scales_of(grid))) for grid in (few, many)]
    if count == 1 or named == [True, False] or (named[0] == named[1] and len(scales_of(many)) >= 2 * count):
        return few
    choices = [scales_of(grid) for grid in ((many, few) if named[1] else (few, many))]
    problem = f"the scales could be {listing(choices[0], 3)}, or {listing(choices[1], 3)}."
    raise table.unclear(problem, [Remedy("scales", join_list(choice)) for choice in choices])


def scales_of(groups: Groups) -> list[str]:
    return list(dict.fromkeys(scale for group in groups.values() for scale in group))
