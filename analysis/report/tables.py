"""The report's tables, worded once for both the page and LaTeX."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from analysis.rendering.display import (
    MISSING,
    Cell,
    Display,
    Row,
    coefficient,
    estimate_cell,
    number,
    p_value,
    percent,
    share_cell,
)
from analysis.report.checks import TRAITS, Effect, Variant
from analysis.report.contrasts.tables import contrasts_table, corrected_table
from analysis.report.grouping import by_dimension
from analysis.report.inputs import Inputs
from analysis.report.judges.tables import judge_tables
from analysis.report.pooling.parts import parts_table
from analysis.report.ranking.tables import ranking_tables
from analysis.report.results import Results
from analysis.stats.correlation import Verdict, comparable
from analysis.stats.regression import Fit
from analysis.stats.resampling import LEVEL
from analysis.tables.caveats import stamp

AGREEMENT = {
    "Single ratings": {
        "alpha_nominal": "Krippendorff's alpha, nominal",
        "alpha_ordinal": "Krippendorff's alpha, ordinal",
        "alpha_interval": "Krippendorff's alpha, interval",
        "icc_a_1": "ICC(A,1)",
        "icc_1_1": "ICC(1,1)",
        "gwet_ac2": "Gwet's AC2, quadratic",
        "exact": "Exact agreement",
        "within_one": "Within one point",
    },
    "The mean rating": {"icc_q_k": "ICC(Q,k)", "icc_1_k": "ICC(1,k)"},
}
METHOD_NAMES = {"spearman": "Spearman's ρ", "kendall": "Kendall's tau-b", "pearson": "Pearson's r"}
EFFECTS = {
    Effect.SIDE: "Responses swapped",
    Effect.ORDER: "Last item against first",
    Effect.LEFT: "Left less right, as shares of answers",
}
ANNOTATOR_KEY = {
    "Catch": "identical pairs rated as such",
    "Repeats": "mean distance between two answers to one item",
    "Others": "correlation with co-raters",
    "Leniency": "points above co-raters, over all scales",
}
MOST_ANNOTATORS = 50
MOST_KAPPAS = 30


def display_tables(inputs: Inputs, results: Results) -> dict[str, Display]:
    """Each table that applies, by its file name. Each caption ends with the study's caveats."""
    item, results = inputs.item, results.with_headings(inputs.headings)
    builders: dict[str, Callable[[Results], Display]] = {
        "contrasts": lambda results: contrasts_table(results.contrasts, inputs.looks),
        "corrected_correlations": lambda results: corrected_table(results.corrected_correlations),
        "kappas": partial(_kappas, item=item),
        "traits": _traits,
        "comparisons": partial(_comparisons, item=item),
        "regression": _regression,
        "halo_pairs": _halo,
        "consistency": partial(_consistency, item=item),
        "presentation": _presentation,
        "sensitivity": _sensitivity,
        "annotator_checks": _annotators,
        "parts": lambda results: parts_table(results.parts),
    }
    tables = {"agreement": _agreement(results, f"{'main' if inputs.weights is None else 'shared'} {item}")}
    tables |= ranking_tables(
        results.models, results.head_to_head, results.model_correlations, item, inputs.headings
    )
    tables |= judge_tables(results)
    if len(results.correlations):
        tables |= {method: _correlations(inputs, results, method) for method in METHOD_NAMES}
    tables |= {name: build(results) for name, build in builders.items() if name not in results.omitted}
    caveats = stamp(inputs.caveats)
    return {
        name: replace(table, caption=f"{table.caption} {caveats}".strip()) for name, table in tables.items()
    }


def table_notes(results: Results) -> dict[str, list[str]]:
    """Why cells are empty or lack an interval, for the page to list under each table."""
    names = {statistic: name for group in AGREEMENT.values() for statistic, name in group.items()}
    spearman = results.correlations[results.correlations["method"] == "spearman"]
    by_model, named, corrected = results.model_correlations, results.contrasts, results.corrected_correlations
    return {
        "contrasts": _notes(named, named["metric"] + " against " + named["baseline"]) if len(named) else [],
        "corrected_correlations": _notes(corrected, corrected["scale"]) if len(corrected) else [],
        "agreement": _notes(results.agreement, results.agreement["statistic"].map(names)),
        "spearman": _notes(spearman, spearman["metric"]),
        "models": _notes(results.models, results.models["model"]) if len(results.models) else [],
        "model_correlations": _notes(by_model, by_model["metric"]) if len(by_model) else [],
    }


def _notes(table: pd.DataFrame, subjects: pd.Series) -> list[str]:
    noted = subjects[table["note"] != ""].groupby(table["note"], sort=False)
    return [f"{'; '.join(names.unique())}. {note}" for note, names in noted]


def _agreement(results: Results, item: str) -> Display:
    rows: list[Row] = []
    scales, given = results.agreement["scale"].unique(), set(results.agreement["statistic"])
    for heading, statistics in AGREEMENT.items():
        rows += [[heading]] if given & statistics.keys() else []
        for statistic in (statistic for statistic in statistics if statistic in given):
            name, cells = statistics[statistic], results.statistic(statistic).itertuples()
            if statistic in ("exact", "within_one"):
                rows.append([name, *(share_cell(cell.estimate, cell.ci_low, cell.ci_high) for cell in cells)])
            else:
                rows.append([name, *map(estimate_cell, cells)])
    if len(results.reliability):
        benchmarks = results.reliability.set_index("scale").reindex(scales)
        rows += [
            ["Benchmarks for a metric"],
            ["Approximate ceiling", *map(coefficient, benchmarks["ceiling"])],
            ["One rater against the others, ρ", *map(coefficient, benchmarks["rater_vs_others"])],
        ]
    return Display(f"Agreement on the {item}s, with 95% intervals.", ["", *scales], rows)


def _kappas(results: Results, item: str) -> Display:
    table = results.kappas
    shown = table.nlargest(MOST_KAPPAS, "n").sort_index()
    rows: list[Row] = [
        [f"{row.annotator} and {row.other}", row.scale, f"{row.n:,}", coefficient(row.kappa)]
        for row in shown.itertuples()
    ]
    note = (
        f"The {len(shown)} of {len(table):,} with most in common are shown."
        if len(shown) < len(table)
        else ""
    )
    header = ["Annotators", "Scale", f"Shared {item}s", "Cohen's kappa"]
    return Display("Agreement between two annotators at a time.", header, rows, note, (0, 1))


def _traits(results: Results) -> Display:
    rows: list[Row] = []
    for scale, cells in results.traits.groupby("scale", sort=False):
        rows += [[scale]] * (results.traits["scale"].nunique() > 1)
        for cell in cells.itertuples():
            won = share_cell(cell.estimate, cell.ci_low, cell.ci_high, strong=cell.p_adjusted < LEVEL)
            rows.append([TRAITS[cell.trait].capitalize(), f"{cell.n:,}", won])
    return Display(
        "How often the response with more of a trait was preferred, with 95% intervals.",
        ["", "Pairs that differ", "Win rate"],
        rows,
        "A tie is half a win. Bold: not 50%, at p < 0.05 after Benjamini-Hochberg adjustment.",
    )


def _correlations(inputs: Inputs, results: Results, method: str) -> Display:
    cells = results.correlations[results.correlations["method"] == method]
    by_metric, scales = dict(iter(cells.groupby("metric", sort=False))), cells["scale"].unique()
    rows: list[Row] = []
    for dimension, metrics in by_dimension(by_metric).items():
        rows += [[dimension.capitalize()]] if dimension else []
        for metric in metrics:
            own = by_metric[metric]
            n = "–".join(f"{count:,}" for count in sorted({own["n"].min(), own["n"].max()}))
            by_scale = own.set_index("scale").reindex(scales).itertuples()
            rows.append([metric, n, *(estimate_cell(cell, cell.p_adjusted < LEVEL) for cell in by_scale)])
    note = f"Bold: p < 0.05 after Benjamini-Hochberg adjustment over the table's {cells['p'].count()} tests."
    if inputs.weights is not None:
        note += f" The {inputs.item}s are weighted to stand for their pool."
    if inputs.preferences:
        note += (
            " For a preference, a metric is A's value less B's, and each pair counts in both orientations."
        )
    return Display(
        f"{METHOD_NAMES[method]} between each metric and the {inputs.item}s' mean ratings, "
        "with 95% intervals.",
        ["Metric", f"{inputs.item.capitalize()}s", *scales],
        rows,
        note,
    )


def _comparisons(results: Results, item: str) -> Display:
    table = results.comparisons.rename(columns={"difference": "estimate"})
    cells = {
        (row.metric, row.scale): estimate_cell(row, row.verdict == Verdict.BEHIND)
        for row in table.itertuples()
    }
    cells |= {(row.best, row.scale): Cell("best") for row in table.itertuples()}
    scales = table["scale"].unique()
    rows: list[Row] = [
        [metric, *(cells.get((metric, scale), MISSING) for scale in scales)]
        for metric in results.correlations["metric"].unique()
    ]
    return Display(
        f"How far each metric's Spearman ρ falls short of the best, on the same {item}s, with 95% intervals.",
        ["Metric", *scales],
        rows,
        "Signs are ignored. Bold: weaker than the best, being outside its 95% confidence set. "
        "The set allows for the number of metrics, and the intervals do not. A dash: could not be compared.",
    )


def _regression(results: Results) -> Display:
    corrected, plain = (results.regression[results.regression["model"] == name] for name in Fit)
    rows: list[Row] = [
        [cell.predictor, estimate_cell(cell), p_value(cell.p), number(slope)]
        for cell, slope in zip(corrected.itertuples(), plain["estimate"], strict=True)
    ]
    return Display(
        f"Points of {plain['outcome'].iloc[0]} for one point of each other scale, with 95% intervals.",
        ["Scale", "Corrected for rater noise", "p", "Plain regression"],
        rows,
        f"The plain regression only describes the means (R² = {number(plain['r_squared'].iloc[0])}). "
        + corrected["note"].iloc[0],
    )


def _halo(results: Results) -> Display:
    means = results.halo_pairs.pivot(index="pair_id", columns="scale", values="mean")
    means = means[results.halo_pairs["scale"].unique()]
    rows: list[Row] = [[f"Halo pair {pair}", *map(number, values)] for pair, values in means.iterrows()]
    if len(results.halo):
        found = (
            results.halo.set_index("scale").reindex(means.columns).rename(columns={"difference": "estimate"})
        )
        rows += [
            ["All halo pairs", *map(number, found["halo_mean"])],
            [
                f"Lowest quartile ({found['baseline_pairs'].max():,.0f} pairs)",
                *map(number, found["baseline_mean"]),
            ],
            ["Difference", *(estimate_cell(cell, signed=True) for cell in found.itertuples())],
        ]
    return Display("Mean ratings of the halo pairs, and of the least similar main pairs.", ["", *means], rows)


def _consistency(results: Results, item: str) -> Display:
    table = results.consistency
    columns = {
        "Scale": table["scale"],
        "Repeats": table["n"].map("{:,}".format),
        "Same answer": table["exact"].map(percent),
        "Within one point": table["within_one"].map(percent),
        "Mean distance": table["mean_absolute_difference"].map(number),
    }
    columns = {name: cells for name, cells in columns.items() if (cells != MISSING).any()}
    rows = list(zip(*columns.values(), strict=True))
    return Display(f"Second answers to a {item} against the same person's first.", list(columns), rows)


def _presentation(results: Results) -> Display:
    table = results.presentation
    scales = table["scale"].unique()
    rows: list[Row] = [
        [
            EFFECTS[effect],
            *(
                estimate_cell(cell, signed=True)
                for cell in cells.set_index("scale").reindex(scales).itertuples()
            ),
        ]
        for effect, cells in table.groupby("effect", sort=False)
    ]
    caption = "Change in rating with how an item was shown, with unadjusted 95% intervals."
    return Display(caption, ["", *scales], rows)


def _sensitivity(results: Results) -> Display:
    rows: list[Row] = []
    for scale, table in results.sensitivity.groupby("scale", sort=False):
        rows.append([scale])
        eligible = comparable(results.ranked(scale)).index
        for variant, cells in table.groupby("variant", sort=False):
            rho = cells[cells["statistic"] == "spearman"].set_index("metric").loc[eligible].dropna()
            row: list[str | Cell] = [
                variant.capitalize(),
                coefficient(cells["estimate"].iloc[0]),
                *[MISSING] * 3,
            ]
            if len(rho):
                best = rho["estimate"].abs().idxmax()
                change = MISSING if variant == Variant.AS_REPORTED else number(rho["change"].abs().max())
                row[2:] = [best, coefficient(rho["estimate"][best]), change]
            rows.append(row)
    header = ["Treatment", "Alpha", "Strongest metric", "Its ρ", "Largest change in a ρ"]
    if "correlations" in results.omitted:
        header, rows = header[:2], [row[:2] for row in rows]
    note = "Removing raters' habits can flatter alpha, so do not quote those rows as agreement."
    return Display(
        "The results under other treatments of the raters.", header, rows, note, text_columns=(0, 2)
    )


def _annotators(results: Results) -> Display:
    everyone = results.annotator_checks
    notable = ~everyone["counted"] | (everyone["flags"] != "")
    people = everyone.loc[
        notable.sort_values(ascending=False, kind="stable").index[:MOST_ANNOTATORS]
    ].sort_index()
    columns = {
        "Annotator": people["annotator"],
        "Items": people["items"].map("{:,}".format),
        "Catch": pd.Series(
            f"{row.catch_pairs - row.catch_failed} of {row.catch_pairs}" if row.catch_pairs else MISSING
            for row in people.itertuples()
        ),
        "Repeats": people["repeat_difference"].map(number),
        "Others": people["correlation"].map(number),
        "Leniency": people["leniency"].map(lambda value: number(value, signed=True)),
        "Minutes": people["minutes"].map(lambda value: number(value, 0)),
        "Flags": people["flags"].str.replace(" ", ", ").replace("", "none"),
        "Counted": people["counted"].map({True: "yes", False: "no"}),
    }
    columns = {name: cells for name, cells in columns.items() if (cells != MISSING).any()}
    note = " ".join(f"{name}: {meaning}." for name, meaning in ANNOTATOR_KEY.items() if name in columns)
    if len(people) < len(everyone):
        note += f" {len(people)} of {len(everyone):,} are shown, flagged and uncounted ones first."
    rows: list[Row] = [list(row) for row in zip(*columns.values(), strict=True)]
    return Display("The annotators.", list(columns), rows, note, (0, len(columns) - 2, len(columns) - 1))
