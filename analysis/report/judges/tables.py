"""The judges' tables, for the page and LaTeX."""

from typing import Any

import pandas as pd

from analysis.rendering.display import MISSING, Cell, Display, Row, bounds, estimate, estimate_cell, percent
from analysis.report.results import Results
from analysis.report.score_sets import JUDGE_PREFIX


def judge_tables(results: Results) -> dict[str, Display]:
    if (tests := results.judge_tests).empty:
        return {}
    tables = {"judge_tests": _tests(tests, results.correlations)}
    if tests[["catch_passed", "halo"]].notna().any(axis=None):
        tables["judge_controls"] = _controls(tests, results.halo)
    return tables


def _tests(tests: pd.DataFrame, correlations: pd.DataFrame) -> Display:
    spearman = correlations[correlations["method"] == "spearman"]
    rho = {(cell.metric, cell.scale): estimate_cell(cell) for cell in spearman.itertuples()}
    rows: list[Row] = []
    for scale, cells in tests.groupby("scale", sort=False):
        rows.append([scale])
        rows += [
            [
                cell.judge,
                rho.get((JUDGE_PREFIX + cell.judge, scale), MISSING),
                _signed(cell.bias, cell.bias_low, cell.bias_high),
                percent(cell.order_consistency),
                f"{cell.blanks:,} of {cell.asked:,}",
                percent(cell.advantage),
                percent(cell.winning_rate),
                cell.verdict,
            ]
            for cell in cells.itertuples()
        ]
    return Display(
        "Model judges beside the people, with 95% intervals. The judges' answers are model-made.",
        ["Judge", "ρ", "Bias", "Orders agree", "Blank", "Advantage", "Wins", "Verdict"],
        rows,
        "Bias: points above the people's mean or, for a preference, the share of answers for the left side "
        "less that for the right. Advantage: how often the judge is as close to the other people as one of "
        "them is. Wins: the share of people whom it matches, "
        f"given an epsilon of {tests['epsilon'].iloc[0]:g}.",
        (0, 7),
    )


def _controls(tests: pd.DataFrame, halo: pd.DataFrame) -> Display:
    people = {cell.scale: _signed(cell.difference, cell.ci_low, cell.ci_high) for cell in halo.itertuples()}
    rows: list[Row] = []
    for scale, cells in tests.groupby("scale", sort=False):
        rows.append([scale])
        rows += [["People", MISSING, people[scale]]] if scale in people else []
        rows += [
            [cell.judge, _passed(cell), _signed(cell.halo, cell.halo_low, cell.halo_high)]
            for cell in cells.itertuples()
        ]
    return Display(
        "Model judges on the control pairs, with 95% intervals. The judges' answers are model-made.",
        ["", "Catch pairs passed", "Halo"],
        rows,
        "Halo: the halo pairs' mean less that of the least similar main pairs.",
    )


def _passed(cell: Any) -> str:
    if pd.isna(cell.catch_passed):
        return MISSING
    return f"{round(cell.catch_passed * cell.catch_pairs)} of {cell.catch_pairs}"


def _signed(value: float, low: float, high: float) -> Cell:
    return Cell(estimate(value, low, high, signed=True), bounds(low, high))
