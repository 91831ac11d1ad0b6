"""Which metrics follow human judgments, according to a study's report."""

from os import PathLike
from pathlib import Path

import pandas as pd

from analysis.errors import InputError
from analysis.report.findings import SIMULATED
from analysis.stats.resampling import LEVEL
from analysis.tables.reader import Source, read_table

NEEDED = ("metric", "scale", "estimate", "p_adjusted")
SCALES = ("meaning", "form")


def read_people(source: Source, metrics: list[str]) -> pd.DataFrame:
    """`scale`, `metric`, `rho`, `p_adjusted`, `tracks` and `simulated`, strongest first within a scale.

    `source` is a report's folder, its `report.html` or its `correlations.csv`.
    """
    simulated = False
    if isinstance(source, str | PathLike):
        source = Path(source)
        folder = source if source.is_dir() else source.parent
        if source.is_dir() or source.suffix == ".html":
            source = folder / "correlations.csv"
            if not source.is_file():
                remedy = "Name the folder that `pairjury report` or `pairjury analyze --metrics` wrote."
                raise InputError(f"{folder} has no correlations.csv. {remedy}")
        page = folder / "report.html"
        simulated = page.is_file() and SIMULATED.encode() in page.read_bytes()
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
    rows = rows[rows["metric"].isin(metrics)].dropna(subset="rho").drop_duplicates(["scale", "metric"])
    if rows.empty:
        raise table.error("the study has a Spearman correlation for none of these metrics. Choose others.")
    scales = sorted(set(rows["scale"].str.lower()) & set(SCALES), key=SCALES.index)
    rows["order"] = pd.Index(scales or rows["scale"].str.lower().unique()).get_indexer(
        rows["scale"].str.lower()
    )
    rows = rows[rows["order"] >= 0].sort_values(["order", "rho"], ascending=[True, False], ignore_index=True)
    rows["tracks"] = (rows["rho"] > 0) & (rows["p_adjusted"] < LEVEL)
    return rows.drop(columns="order").assign(simulated=simulated)


def led_by_people(distances: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """Adds `tracks`, the scales that a metric follows, and puts the metrics that follow any first."""
    tracking = people[people["tracks"]]
    scales = tracking.groupby("metric")["scale"].agg(", ".join)
    # A metric is listed with the scale that it follows most closely.
    closest = tracking.loc[tracking.groupby("metric")["rho"].idxmax()].sort_index()
    order = list(dict.fromkeys([*closest["metric"], *distances["metric"]]))
    table = distances.set_index("metric").loc[order].reset_index()
    return table.assign(tracks=[scales.get(metric, "") for metric in order])
