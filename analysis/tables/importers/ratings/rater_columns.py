"""A row for each item, and a column for each rater, or for each rater and scale."""

import re
from collections import defaultdict
from unicodedata import normalize

from analysis.errors import listing
from analysis.tables.columns.keys import pair_columns, pair_ids, refuse_duplicates
from analysis.tables.columns.spellings import ANNOTATOR_SPELLINGS, RATER_WORDS, is_descriptive
from analysis.tables.importers.imported import Imported, stacked
from analysis.tables.options import RatingOptions
from analysis.tables.table import Table

PEOPLE = "|".join((*RATER_WORDS, "evaluator", "expert", "reviewer", "labell?er", "human", "turker"))
RATER = re.compile(
    rf"(?:{PEOPLE})(?:[\W_]*(?:score|rating|label)?[\W_]*\d+|[\W_]*[a-z](?![a-z]))", re.IGNORECASE
)
LONGEST_LABEL = 80  # Longer cells under `human_a` are texts, not ratings.
HEADERS = "the columns' headers"


def read(table: Table, options: RatingOptions) -> Imported | None:
    if options.raters:
        headers = table.named_range(options.raters)
    elif options.columns.get("annotator") or ((who := table.find(*ANNOTATOR_SPELLINGS)) and table.first(who)):
        return None
    else:
        found = table.named_range(options.scales) if all(map(table.find, options.scales)) else []
        headers = [h for h in found or table.headers if h.isdigit() or _rater_in(h)]
        headers = [h for h in headers if not is_descriptive(h) and h not in options.named_key]
        headers = [header for header in headers if len(table.first(header)) <= LONGEST_LABEL]
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for header in headers:
        rater = _rater_in(header)
        scale = RATER.sub("", rater.string).strip(" _.-:()") if rater else ""
        groups[rater[0] if rater else header][scale or "rating"] = header
    if len(groups) < 2 and not options.raters:
        return None
    key = pair_columns(table, options.named_key)
    rows = pair_ids(table, key).to_frame("pair_id")
    rows = rows.assign(**{h: table.identifiers(h) for h in map(table.find, ("kind", "scale")) if h})
    refuse_duplicates(table, rows, "With a column for each rater, keep one row for each item.", key)
    answers = list(dict.fromkeys(scale for group in groups.values() for scale in group))
    layout = f"a column for each rater ({listing(groups)})"
    return Imported(
        layout, stacked(table, groups, HEADERS), {"annotator": HEADERS, "pair_id": key[0]}, answers=answers
    )


def _rater_in(header: str) -> re.Match[str] | None:
    return RATER.search(normalize("NFKC", header))
