"""Each study's agreement and correlations beside those of the whole."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from analysis.rendering.display import MISSING, Display, Row, estimate_cell
from analysis.report.inputs import Inputs, NotApplicable

WHOLE = "(pooled)"
COLUMNS = ["part", "scale", "statistic", "metric", "n", "estimate", "ci_low", "ci_high"]
METRICS_SHOWN = 5


def part_inputs(inputs: Inputs) -> dict[str, Inputs]:
    """The pooled inputs, with only one study's annotators counted in each."""
    if not (names := inputs.bundle.manifest.get("parts") if inputs.bundle else None):
        raise NotApplicable("There is only one study.")
    study = inputs.keys["annotator"].str.partition("/")[0]
    parts = {
        name: replace(inputs, keys=inputs.keys.assign(counted=inputs.keys["counted"] & (study == name)))
        for name in names
    }
    return {name: part for name, part in parts.items() if len(part.main)}


def side_by_side(tables: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]]) -> pd.DataFrame:
    """From each part's `agreement` and `correlations`."""
    rows = []
    for part, (agreement, correlations) in tables.items():
        spearman = correlations[correlations["method"] == "spearman"].assign(statistic="spearman")
        rows += [agreement.drop_duplicates("scale").assign(part=part, metric=""), spearman.assign(part=part)]
    return pd.concat(rows, ignore_index=True).reindex(columns=COLUMNS)


def parts_table(parts: pd.DataFrame) -> Display:
    names = list(parts["part"].unique())
    rows: list[Row] = []
    for scale, table in parts.groupby("scale", sort=False):
        whole = table[(table["part"] == WHOLE) & (table["metric"] != "")].set_index("metric")["estimate"]
        cells = {(row.metric, row.part): estimate_cell(row) for row in table.itertuples()}
        rows.append([scale])
        for metric in ["", *whole.dropna().abs().nlargest(METRICS_SHOWN).index]:
            rows.append([metric or "Alpha", *(cells.get((metric, name), MISSING) for name in names)])
    note = f"Alpha, and Spearman's ρ for up to {METRICS_SHOWN} of the strongest metrics, with 95% intervals."
    return Display(
        "Each study beside the whole.",
        ["", *(name if name != WHOLE else "Pooled" for name in names)],
        rows,
        note,
    )
