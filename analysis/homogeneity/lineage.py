"""The table of models: which releases or training stages follow which."""

import re
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from analysis.errors import listing, suggest
from analysis.tables.reader import Source, read_table
from analysis.tables.table import Table, header_key

AXES = ("release", "stage")
STAGES = ("pretrained", "base", "sft", "dpo", "rlhf", "rlvr", "instruct")
# A date that does not start with its year, such as 27/06/2024 or June 2024.
YEAR_LAST = re.compile(
    r"(?:\d{1,2}[-./]\d{1,2}[-./]\d\d|\d{1,2}[-./].*\d{4}|.*[a-z].*\b20\d\d)(?: [\d:]+)?", re.I
)


@dataclass(frozen=True)
class Step:
    """From one release or stage to a later one. `members` are all the models of the series."""

    series: str
    start: str
    end: str
    before: list[str]
    after: list[str]
    members: list[str]


def read_steps(source: Source, models: list[str]) -> list[Step]:
    """Each series' steps in turn and its whole span; then, with several series, all their spans as one."""
    table = read_table(source, ["model", "series", *AXES])
    rows = _rows(table, models)
    steps: list[Step] = []
    spans: dict[str, list[Step]] = {}
    for name, part in rows.groupby("series", sort=False):
        varied = [axis for axis in AXES if part[axis].replace("", None).nunique() > 1]
        if len(varied) > 1:
            remedy = "Make two series of it; a model may be in both."
            raise table.error(f"the series '{name}' varies in both release and stage. {remedy}", part.index)
        for axis in varied:
            if (blank := part[axis] == "").any():
                raise table.error(f"{axis} is blank. Fill it in or remove the row.", part.index[blank])
            labels, at = _in_order(table, part[axis]), part.groupby(axis)["model"].agg(list)
            moves = dict.fromkeys([*pairwise(labels), (labels[0], labels[-1])])
            steps += [Step(str(name), a, b, at[a], at[b], list(part["model"])) for a, b in moves]
            spans.setdefault(axis, []).append(steps[-1])
    if not steps:
        raise table.error("no series has two releases or stages. Give related models the same series.")
    return steps + [_together(axis, found) for axis, found in spans.items() if len(found) > 1]


def _rows(table: Table, models: list[str]) -> pd.DataFrame:
    headers = {name: table.find(name) for name in ("model", "series", *AXES)}
    if not (headers["model"] and headers["series"] and (headers["release"] or headers["stage"])):
        found = listing(table.frame.columns, most=12)
        raise table.error(f"the columns must include model, series, and release or stage. They are: {found}.")
    rows = pd.DataFrame(
        {name: table.identifiers(header) if header else "" for name, header in headers.items()}
    )
    rows = rows[rows["series"] != ""]
    if len(unknown := rows[~rows["model"].isin(models)]):
        name = unknown["model"].iloc[0]
        raise table.error(f"no response is by '{name}'. {suggest(name, models)}", unknown.index[:1])
    rows = rows.drop_duplicates()
    if (twice := rows.duplicated(["series", "model"], keep=False)).any():
        raise table.error("a model has two places in one series. Keep one.", rows.index[twice])
    return rows


def _in_order(table: Table, cells: pd.Series) -> list[str]:
    """Dates by time, known stages by training, numbered names by number, and anything else as listed."""
    labels = list(cells.unique())
    if all(YEAR_LAST.fullmatch(label) for label in labels) and (dated := _by_date(table, cells)):
        return dated
    if all(header_key(label) in STAGES for label in labels):
        return sorted(labels, key=lambda label: STAGES.index(header_key(label)))
    if len({re.sub(r"\d+(?:[-./,]\d+)*", "0", label).casefold() for label in labels}) == 1:
        return sorted(labels, key=lambda label: [int(digits) for digits in re.findall(r"\d+", label)])
    return labels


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


def _together(axis: str, spans: list[Step]) -> Step:
    before, after, members = (
        sorted({model for span in spans for model in getattr(span, side)})
        for side in ("before", "after", "members")
    )
    return Step("All series", f"first {axis}", f"last {axis}", before, after, members)
