"""The judges in plain sentences."""

import pandas as pd

from analysis.errors import plural
from analysis.rendering.display import number, percent, series
from analysis.rendering.results import Finding
from analysis.report.inputs import Inputs
from analysis.stats.stand_in import FEWEST_ITEMS, StandIn

MOST_JUDGES = 8
# The shares that earn a sentence: of blank answers, of answers alike, and of answers kept in both orders.
MANY_BLANKS, FLAT, STEADY = 0.05, 0.9, 0.5
VERDICTS = {
    StandIn.PASSES: "It can stand in for one of these annotators on {scales}.",
    StandIn.WORSE: "It is worse than these annotators on {scales}.",
    StandIn.NOT_SHOWN: "On {scales}, it is shown neither to match a person nor to be worse.",
    StandIn.NOT_TESTED: "On {scales} it was not tested against a person, which takes a named annotator who "
    f"shares {FEWEST_ITEMS} items with the judge and with others.",
}


def judge_findings(inputs: Inputs, tests: pd.DataFrame) -> list[Finding]:
    """For the judges that come closest to the people. The table has all."""
    if tests.empty:
        return []
    shown = tests.groupby("judge")["advantage"].mean().sort_values(ascending=False, kind="stable")
    return [
        (f"Model judge {judge}", _sentences(inputs, tests[tests["judge"] == judge]))
        for judge in shown.index[:MOST_JUDGES]
    ]


def _sentences(inputs: Inputs, cells: pd.DataFrame) -> str:
    def scales(chosen: pd.Series) -> str:
        return series(cells.loc[chosen.fillna(False).astype(bool), "scale"], 12)

    blanks, asked = int(cells["blanks"].sum()), int(cells["asked"].sum())
    if blanks == asked:
        return f"It gave no usable answer about a rated {inputs.item}, so it cannot stand in for a person."
    cases = [(wording, cells["verdict"] == verdict) for verdict, wording in VERDICTS.items()]
    cases += [
        ("On {scales} it nearly always gave one answer, which says little.", cells["modal_share"] > FLAT),
        ("It failed a catch pair, with one text on both sides, on {scales}.", cells["catch_passed"] < 1),
        ("Swapping the sides changed most of its answers on {scales}.", cells["order_consistency"] < STEADY),
        ("It rated the halo pairs above other dissimilar pairs on {scales}.", cells["halo_low"] > 0),
    ]
    found = [wording.format(scales=names) for wording, chosen in cases if (names := scales(chosen))]
    if blanks >= MANY_BLANKS * asked:
        found.append(f"It left {percent(blanks / asked)} of {plural(asked, 'answer')} blank.")
    return " ".join([*found, *_leanings(inputs, cells)])


def _leanings(inputs: Inputs, cells: pd.DataFrame) -> list[str]:
    clear = cells[(cells["bias_low"] > 0) | (cells["bias_high"] < 0)]
    sides = clear["scale"].isin([inputs.headings[scale] for scale in inputs.preferences])
    found = [
        f"On {cell.scale} it favours the {'left' if cell.bias > 0 else 'right'} side."
        for cell in clear[sides].itertuples()
    ]
    if gaps := [f"{number(cell.bias, signed=True)} on {cell.scale}" for cell in clear[~sides].itertuples()]:
        found.append(f"Its ratings differ from the people's mean by {series(gaps, 12)}.")
    return found
