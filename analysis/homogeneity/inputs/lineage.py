"""The table of models: which releases or training stages follow which."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import pandas as pd

from analysis.errors import listing, suggest
from analysis.tables.reader import Source, read_table
from analysis.tables.table import MISSING_NUMBERS, Table, header_key

AXES = ("release", "stage")
STAGES = ("pretrained", "base", "sft", "dpo", "rlhf", "rlvr", "instruct")
# A date that does not start with its year, such as 27/06/2024 or June 2024.
YEAR_LAST = re.compile(
    r"(?:\d{1,2}[-./]\d{1,2}[-./]\d\d|\d{1,2}[-./].*\d{4}|.*[a-z].*\b20\d\d)(?: [\d:]+)?", re.I
)


@dataclass(frozen=True)
class Succession:
    """From one release or stage to a later one. `members` are all the models of the series."""

    series: str
    start: str
    end: str
    before: list[str]
    after: list[str]
    members: list[str]


@dataclass(frozen=True)
class Lineage:
    """`series` has the models at each step of each series, in order."""

    series: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    # Consecutive steps, first to last, and pooled over series.
    successions: list[Succession] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_lineage(source: Source, models: list[str]) -> Lineage:
    table = read_table(source, ["model", "series", *AXES])
    successions: list[Succession] = []
    spans: dict[str, list[Succession]] = {}
    notes, alone, series = list(table.notes), [], {}
    for name, part in _rows(table, models).groupby("series", sort=False):
        if not (axis := _axis(table, part)):
            alone.append(str(name))
            continue
        if not (labels := _in_order(table, part[axis])):
            labels = list(part[axis].unique())
            notes.append(
                f"The {axis}s of {name} are taken in the order of their rows: {listing(labels, 12)}."
            )
        at, moves = part.groupby(axis)["model"].agg(list), [*pairwise(labels), (labels[0], labels[-1])]
        successions += [
            Succession(str(name), a, b, at[a], at[b], list(part["model"])) for a, b in dict.fromkeys(moves)
        ]
        series[str(name)] = {label: at[label] for label in labels}
        spans.setdefault(axis, []).append(successions[-1])
    if not successions:
        raise table.error("no series has two releases or stages. Give related models the same series.")
    if alone:
        notes.append(f"No change is measured for a series with one release or stage: {listing(alone)}.")
    successions += [_together(axis, found) for axis, found in spans.items() if len(found) > 1]
    return Lineage(series, successions, notes)


def _rows(table: Table, models: list[str]) -> pd.DataFrame:
    headers = {name: table.find(name) for name in ("model", "series", *AXES)}
    if not (headers["model"] and headers["series"] and (headers["release"] or headers["stage"])):
        found = listing(table.frame.columns, most=12)
        raise table.error(f"the columns must include model, series, and release or stage. They are: {found}.")
    rows = pd.DataFrame(
        {name: table.identifiers(header) if header else "" for name, header in headers.items()}
    )
    rows = rows.assign(**{name: _one_spelling(rows[name]) for name in ("series", *AXES)})
    rows = rows[rows["series"] != ""].drop_duplicates()
    if len(unknown := rows[~rows["model"].isin(models)]):
        name = unknown["model"].iloc[0]
        raise table.error(f"no response is by {name!r}. {suggest(name, models)}", unknown.index[:1])
    if (twice := rows.duplicated(["series", "model"], keep=False)).any():
        raise table.error("a model has two places in one series. Keep one.", rows.index[twice])
    return rows


def _one_spelling(cells: pd.Series) -> pd.Series:
    """`SFT` and `sft.` are one label, and `n/a` or a spreadsheet's error is none."""
    cells = cells.str.normalize("NFKC")
    keys = cells.str.casefold().str.rstrip(".")
    return (
        cells.groupby(keys).transform("first").mask(keys.isin(MISSING_NUMBERS) | keys.str.match(r"#\D"), "")
    )


def _axis(table: Table, part: pd.DataFrame) -> str:
    """The column in which a series varies, or "" if there is none."""
    varied = [axis for axis in AXES if part[axis].nunique() > 1]
    if len(varied) > 1:
        problem = f"the series '{part['series'].iloc[0]}' varies in both release and stage."
        raise table.error(f"{problem} Make two series of it; a model may be in both.", part.index)
    if varied and (blank := part[varied[0]] == "").any():
        raise table.error(f"{varied[0]} is blank. Fill it in or remove the row.", part.index[blank])
    return "".join(varied)


def _in_order(table: Table, cells: pd.Series) -> list[str]:
    """Dates by time, known stages by training, and numbered names by number. Empty for anything else."""
    labels = list(cells.unique())
    if all(YEAR_LAST.fullmatch(label) for label in labels) and (dated := _by_date(table, cells)):
        return dated
    if all(header_key(label) in STAGES for label in labels):
        return sorted(labels, key=lambda label: STAGES.index(header_key(label)))
    if any("e" in label.lower() for label in labels):
        with suppress(ValueError):
            return sorted(labels, key=float)
    if len({re.sub(r"\d+(?:[-./,]\d+)*", "0", label).casefold() for label in labels}) == 1:
        return sorted(labels, key=lambda label: [int(digits) for digits in re.findall(r"\d+", label)])
    return []


def _by_date(table: Table, cells: pd.Series) -> list[str]:
    """Empty if they are not all dates."""
    labels, orders = pd.Series(cells.unique()), []
    for dayfirst in (False, True):
        dates = pd.to_datetime(labels, format="mixed", dayfirst=dayfirst, errors="coerce")
        orders.append([] if dates.isna().any() else list(labels[dates.sort_values(kind="stable").index]))
    if orders[0] != orders[1]:
        message = f"the order of {listing(labels)} depends on whether the day or the month comes first."
        raise table.error(f"{message} Write dates as 2024-06-27.", cells.index)
    return orders[0]


def _together(axis: str, spans: list[Succession]) -> Succession:
    before, after, members = (
        sorted({model for span in spans for model in getattr(span, side)})
        for side in ("before", "after", "members")
    )
    return Succession("All series", f"first {axis}", f"last {axis}", before, after, members)


def succession_title(series: str, start: str, end: str) -> str:
    return f"{series}: {start} to {end}"
