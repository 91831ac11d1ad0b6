"""Each metric's intra, inter and random distance, and the homogeneity that they give."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from analysis.errors import plural
from analysis.homogeneity.measures.averages import enough_shared, unanimous_p
from analysis.homogeneity.measures.tidy import Outcome
from analysis.metrics.arrays import ratio
from analysis.metrics.catalog import Metric
from analysis.stats.resampling import LEVEL, ROUNDING, Array, Jackknife, benjamini_hochberg, jackknife

PARTS = ("", "_ci_low", "_ci_high")
FIGURES = ("intra", "inter", "random", "homogeneity", "inter_over_random")
COLUMNS = [
    *("metric", "dimension", *(figure + part for figure in FIGURES for part in PARTS)),
    *("prompts", "p", "p_adjusted", "note"),
]
MISSING = {
    "intra": "No intra distance or homogeneity: they need two samples from one model for a prompt.",
    "inter": "No inter distance or homogeneity: they need two models' responses to one prompt.",
    "random": "No random distance or homogeneity: they need at least two prompts.",
}
NO_VALUES = "Undefined for every pair."
NO_GAP = "No homogeneity: random pairs are not clearly further apart than one model's own samples."
UNTESTED_GAP = "No homogeneity: the prompts are too few to test random pairs against one model's own samples."
# The threshold that each figure's interval is compared with.
MARKS = {"inter_over_random": 1, "homogeneity": 0.5}


class Side(StrEnum):
    ABOVE = "above"
    BELOW = "below"
    UNCLEAR = Outcome.UNCLEAR
    UNTESTED = Outcome.UNTESTED


def side(row: pd.Series, figure: str) -> Side:
    """Where a figure's interval lies against its threshold in `MARKS`."""
    low, high = row[f"{figure}_ci_low"], row[f"{figure}_ci_high"]
    if pd.isna(low):
        return Side.UNTESTED
    return Side.ABOVE if low > MARKS[figure] else Side.BELOW if high < MARKS[figure] else Side.UNCLEAR


def distance_table(
    metrics: Mapping[str, Metric], intra: Array, inter: Array, random: pd.DataFrame, notes: Mapping[str, str]
) -> pd.DataFrame:
    """`intra` and `inter` have a row for each prompt, and `random` one for each sampled pair of prompts.

    `p` tests random against intra. Homogeneity divides by their difference, so it needs a significant one.
    """
    rows = [
        {
            "metric": name,
            "dimension": metric.dimension,
            **_row(intra[:, at], inter[:, at], random[at].dropna()),
        }
        for at, (name, metric) in enumerate(metrics.items())
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    table["p_adjusted"] = benjamini_hochberg(table["p"])
    apart = (table["p_adjusted"] < LEVEL) & (table["random"] > table["intra"])
    table.loc[~apart, [f"homogeneity{part}" for part in PARTS]] = np.nan
    reasons = pd.Series([UNTESTED_GAP if row.get("untestable") else NO_GAP for row in rows])
    table["note"] = table["note"].mask(~apart & (table["note"] == ""), reasons)
    own = table["metric"].map(lambda name: notes.get(name, ""))
    table["note"] = (
        table["note"].mask((table["note"] == NO_VALUES) & (own != ""), "") + " " + own
    ).str.strip()
    return table


def _row(intra: Array, inter: Array, random: pd.Series) -> dict[str, Any]:
    has_intra, has_inter = ~np.isnan(intra), ~np.isnan(inter)
    both = has_intra & has_inter
    if not (has_intra | has_inter).any():
        return {"prompts": 0, "note": NO_VALUES}
    # Prompts differ far more than models do, so the three distances must come from the same ones.
    paired = enough_shared(both.sum(), has_inter.sum())
    used = both if paired else has_inter if has_inter.any() else has_intra
    found = {"random": _over_prompt_pairs(random, used)}
    if has_intra.any():
        found["intra"] = _over_prompts(intra[used if paired else has_intra])
    if has_inter.any():
        found["inter"] = _over_prompts(inter[used])
        found["inter_over_random"] = _divided(found["inter"], found["random"])

    lacking = [name for name in MISSING if name not in found or np.isnan(found[name].estimate)]
    row: dict[str, Any] = {"prompts": used.sum(), "note": " ".join(MISSING[name] for name in lacking)}
    if paired and not lacking:
        gap = found["random"] - found["intra"]
        found["homogeneity"] = _divided(found["random"] - found["inter"], gap)
        steady = np.allclose(gap.left_out, gap.estimate, rtol=0, atol=1e-10)
        row["p"] = float(unanimous_p(gap.estimate, used.sum()) if steady else gap.interval().p)
        row["untestable"] = gap.estimate > ROUNDING and (steady or np.isnan(row["p"]))
    elif not lacking:
        row["note"] = f"No homogeneity: {plural(both.sum(), 'prompt')} with both intra and inter is too few."
    for name, figure in found.items():
        estimate, low, high, _ = figure.interval()
        low = low if name == "homogeneity" else np.maximum(low, 0)
        row |= {name + part: float(value) for part, value in zip(PARTS, (estimate, low, high), strict=True)}
    return row


def _over_prompts(values: Array) -> Jackknife:
    return jackknife(lambda weights: values @ weights / weights.sum(axis=0), np.arange(len(values)))


def _over_prompt_pairs(values: pd.Series, used: Array) -> Jackknife:
    """A pair's weight is the product of its prompts' weights, so it is left out with either prompt."""
    ends = tuple(values.index.get_level_values(side).to_numpy(int) for side in (0, 1))
    totals, counts = (
        csr_array((cells, ends), shape=(len(used), len(used)))[used][:, used]
        for cells in (values.to_numpy(), np.ones(len(values)))
    )

    def mean(weights: Array) -> Array:
        return (weights * (totals @ weights)).sum(axis=0) / (weights * (counts @ weights)).sum(axis=0)

    return jackknife(mean, np.arange(used.sum()))


def _divided(top: Jackknife, bottom: Jackknife) -> Jackknife:
    return Jackknife(ratio(top.estimate, bottom.estimate), ratio(top.left_out, bottom.left_out))
