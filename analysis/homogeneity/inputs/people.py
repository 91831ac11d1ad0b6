"""Which metrics follow human judgments, according to a study's report."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.errors import InputError
from analysis.stats.resampling import LEVEL
from analysis.tables.caveats import Caveat, read_caveats, with_caveats
from analysis.tables.reader import Source, read_table

NEEDED = ("metric", "scale", "estimate", "p_adjusted")
SCALES = ("meaning", "form")


class LinkedStudy(NamedTuple):
    """`people` has a row for each scale and chosen metric, strongest first within a scale."""

    people: pd.DataFrame
    caveats: list[Caveat]


def read_study(source: Source, metrics: list[str]) -> LinkedStudy:
    """`source` is a report's folder, its `report.html` or its `correlations.csv`."""
    if isinstance(source, str | PathLike):
        source = Path(source)
        folder = source if source.is_dir() else source.parent
        if source.is_dir() or source.suffix == ".html":
            source = folder / "correlations.csv"
            if not source.is_file():
                remedy = "Name the folder that `pairjury report` or `pairjury analyze --metrics` wrote."
                raise InputError(f"{folder} has no correlations.csv. {remedy}")
    table = read_table(source, NEEDED)
    headers = [table.find(name) or "" for name in NEEDED]
    if not all(headers):
        raise table.error(
            f"there is no {NEEDED[headers.index('')]} column. Give a report's correlations.csv."
        )
    metric, scale, estimate, p = headers
    rows = pd.DataFrame({"scale": table.identifiers(scale), "metric": table.identifiers(metric)})
    rows = rows.assign(rho=table.numbers(estimate), p_adjusted=table.numbers(p))
    if method := table.find("method"):
        rows = rows[table.identifiers(method).str.lower() == "spearman"]
    rows = rows.dropna(subset="rho").drop_duplicates(["scale", "metric"])
    chosen, clear = rows["metric"].isin(metrics), rows["p_adjusted"] < LEVEL
    rows["tracks"] = clear & (rows["rho"] > 0)
    # A metric from elsewhere may be a distance, which correlates negatively with the ratings.
    strongest = _strongest(rows[rows["tracks"] | (clear & ~chosen)])
    rows = rows[chosen].join(strongest, on="scale").fillna({"strongest": ""})
    if rows.empty:
        raise table.error("the study has a Spearman correlation for none of these metrics. Choose others.")
    scales = sorted(set(rows["scale"].str.lower()) & set(SCALES), key=SCALES.index)
    rows["order"] = pd.Index(scales or rows["scale"].str.lower().unique()).get_indexer(
        rows["scale"].str.lower()
    )
    rows = rows[rows["order"] >= 0].sort_values(["order", "rho"], ascending=[True, False], ignore_index=True)
    caveats = read_caveats(table)
    people = rows.drop(columns="order").assign(simulated=Caveat.SIMULATED in caveats)
    return LinkedStudy(with_caveats(people, caveats), caveats)


def _strongest(rows: pd.DataFrame) -> pd.DataFrame:
    """By scale, the metric with the largest correlation of either sign."""
    first = rows.sort_values("rho", key=abs, ascending=False, kind="stable").drop_duplicates("scale")
    return first.set_index("scale")[["metric", "rho"]].set_axis(["strongest", "strongest_rho"], axis=1)


def led_by_people(distances: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """Adds `tracks`, the scales that a metric follows, and puts the metrics that follow any first."""
    tracking = people[people["tracks"]]
    scales = tracking.groupby("metric")["scale"].agg(", ".join)
    # A metric is listed with the scale that it follows most closely.
    closest = tracking.loc[tracking.groupby("metric")["rho"].idxmax()].sort_index()
    order = list(dict.fromkeys([*closest["metric"], *distances["metric"]]))
    table = distances.set_index("metric").loc[order].reset_index()
    return table.assign(tracks=[scales.get(metric, "") for metric in order])
