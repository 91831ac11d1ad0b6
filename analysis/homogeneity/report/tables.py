"""The report's tables."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from analysis.homogeneity.inputs.lineage import succession_title
from analysis.homogeneity.inputs.screening import Problem
from analysis.homogeneity.measures.authors.identification import COMBINED
from analysis.homogeneity.measures.changes import SHORT_BETWEEN
from analysis.homogeneity.measures.distances import MARKS
from analysis.homogeneity.measures.resemblance import CONVENTIONS
from analysis.homogeneity.measures.separation import MODERATE_FROM, STRONG_FROM, Separation
from analysis.homogeneity.measures.tidy import Outcome, first_encoder
from analysis.homogeneity.report.lead import FIGURE_NAMES, main_figure
from analysis.homogeneity.report.wording import accuracy_digits, figure_digits
from analysis.homogeneity.results import Homogeneity
from analysis.llm.labels import Check
from analysis.metrics.catalog import MetricType, metric_for
from analysis.rendering.display import (
    MISSING,
    Cell,
    Display,
    Row,
    bounds,
    coefficient,
    digits_apart,
    digits_for,
    number,
    p_value,
    percent,
    share_cell,
    significant,
)

NOT_TESTED = "not tested"
INTERVALS = "Brackets hold 95% intervals over prompts."
MOST_CATEGORY_METRICS = 3


def display_tables(results: Homogeneity) -> dict[str, Display]:
    """Each table that applies, by its file name."""
    builders = {
        "distances": _distances,
        "categories": _categories,
        "conventions": _conventions,
        "fingerprints": _fingerprints,
        "model_fingerprints": _model_fingerprints,
        "change_counts": _change_counts,
        "source_means": _source_means,
        "encoders": _encoders,
        "screening": _screening,
    }
    tables = {name: build(results) for name, build in builders.items() if len(results.tables[name])}
    if f"fails_{Check.FOCUS}" in results.screening:
        tables["checks"] = _checks(results.screening)
    if results.distances["separation"].count():
        tables["separation"] = _separation(results.distances)
    for at, (key, rows) in enumerate(results.changes.groupby(["series", "from", "to"], sort=False), start=1):
        tables[f"changes-{at}"] = _changes(succession_title(*key), rows)
    return tables


def _cell(row: pd.Series, name: str, digits: int = 2, prefix: str = "", strong: bool = False) -> Cell:
    detail = bounds(row[f"{prefix}ci_low"], row[f"{prefix}ci_high"], digits)
    return Cell(number(row[name], digits), detail, strong)


def _distances(results: Homogeneity) -> Display:
    table = results.distances
    shown = [name for name in ("intra", "inter", "random", "homogeneity") if table[name].count()]
    if "homogeneity" not in shown and table["inter_over_random"].count():
        shown.append("inter_over_random")
    tracks = table.get("tracks", pd.Series("", table.index))

    def rows() -> Iterator[Row]:
        groups = table["dimension"].mask(tracks != "", "Metrics that track the linked study's ratings")
        for heading, part in table.groupby(groups, sort=False):
            yield [str(heading)]
            for at, row in part.iterrows():
                own = digits_for(row[["intra", "inter", "random"]].astype(float).max())
                digits = [figure_digits(row, name) if name in MARKS else own for name in shown]
                cells = [_cell(row, name, d, f"{name}_") for name, d in zip(shown, digits, strict=True)]
                marked = f"{row['metric']} ({tracks[at]})" if tracks[at] else row["metric"]
                yield [marked, *cells, f"{row['prompts']:,}"]

    header = ["Metric", *(name.replace("_", " ").capitalize() for name in shown), "Prompts"]
    caption = f"Mean distances, in each metric's own units. {results.stamp}".strip()
    return Display(caption, header, list(rows()), INTERVALS)


def _separation(distances: pd.DataFrame) -> Display:
    ranked, rows = distances.sort_values("separation", ascending=False), list[Row]()
    for name in Separation:
        if len(part := ranked[ranked["separation_class"] == name]):
            rows.append([name])
            rows += [[row["metric"], number(row["separation"])] for _, row in part.iterrows()]
    note = f"Random against same-prompt pairs. Weak is below {MODERATE_FROM}; strong from {STRONG_FROM}."
    return Display("How well each metric tells unrelated answers apart.", ["Metric", "Cohen's d"], rows, note)


def _categories(results: Homogeneity) -> Display:
    table, figure = results.categories, main_figure(results.categories)
    shown = table["metric"].unique()[:MOST_CATEGORY_METRICS]
    rows: list[Row] = []
    for category, part in table[table["metric"].isin(shown)].groupby("category", sort=False):
        cells = [_cell(row, figure, 2, f"{figure}_") for _, row in part.iterrows()]
        rows.append([str(category), *cells, f"{part['prompts'].max():,}"])
    caption = f"The {FIGURE_NAMES[figure]} within each category of prompts."
    note = f"{INTERVALS} categories.csv has every metric and distance."
    return Display(caption, ["Category", *shown, "Prompts"], rows, note)


def _conventions(results: Homogeneity) -> Display:
    means = results.conventions.pivot_table("mean", "model", "metric", sort=False)
    prompts = results.conventions.groupby("model")["prompts"].max()
    rows = [
        [
            model,
            *(number(x, 0) if name == "length" else percent(x) for name, x in row.items()),
            f"{prompts[model]:,}",
        ]
        for model, row in means.iterrows()
    ]
    caption = "Each model's mean length, and the share of its responses with each convention."
    return Display(caption, ["Model", *(CONVENTIONS[name] for name in means), "Prompts"], rows)


def _fingerprints(results: Homogeneity) -> Display:
    tests, guesses = results.fingerprints.set_index("metric"), results.identification.set_index("metric")
    rows: list[Row] = []
    for metric in guesses.index.union(tests.index, sort=False):
        cells: list[str | Cell] = ["", "", ""]
        if metric in tests.index:
            test = tests.loc[metric]
            digits = digits_for(test["others"])
            if is_closer := test["verdict"] == Outcome.CLOSER:
                digits = digits_apart([test["ci_low"], test["gap"]], [0], digits)
            p = NOT_TESTED if test["verdict"] == Outcome.UNTESTED else p_value(test["p_adjusted"])
            cells = [significant(test["own"]), _cell(test, "gap", digits, strong=is_closer), p]
        if metric in guesses.index:
            guess = guesses.loc[metric]
            digits, is_above = accuracy_digits(guess), guess["verdict"] == Outcome.ABOVE_CHANCE
            accuracy = share_cell(guess["accuracy"], guess["ci_low"], guess["ci_high"], digits, is_above)
            if guess["verdict"] == Outcome.UNTESTED:
                accuracy = Cell(accuracy.text, NOT_TESTED)
            cells += [
                accuracy,
                percent(guess["accuracy_unique"], digits),
                percent(guess["chance"], digits),
            ]
        rows.append([metric, *cells, *[MISSING] * (6 - len(cells))])
    header = [
        "Metric",
        "To its own",
        "Gap to the others",
        "Adjusted p",
        "Author named",
        "With no copy",
        "Chance",
    ]
    note = (
        f"{INTERVALS} Bold: adjusted p < 0.05. With no copy: only responses whose text is unique under "
        "their prompt. The combined guess is the model with the best mean rank over the metrics."
    )
    return Display(
        "A model's distance to its own samples, and how often that names the author.", header, rows, note
    )


def _model_fingerprints(results: Homogeneity) -> Display:
    guesses = results.model_identification
    named = {
        row["model"]: share_cell(row["accuracy"], row["ci_low"], row["ci_high"])
        for _, row in guesses[guesses["metric"] == COMBINED].iterrows()
    }
    rows: list[Row] = [
        [str(model), _closer_on(verdicts), named.get(model, MISSING)]
        for model, verdicts in first_encoder(results.model_fingerprints).groupby("model", sort=False)[
            "verdict"
        ]
    ]
    header = ["Model", "Tested metrics on which it is closer to itself", "Named as the author"]
    return Display("Each model's fingerprint.", header, rows, INTERVALS)


def _closer_on(verdicts: pd.Series) -> str:
    tested = (verdicts != Outcome.UNTESTED).sum()
    return f"{(verdicts == Outcome.CLOSER).sum()} of {tested}" if tested else NOT_TESTED


def _change(row: pd.Series) -> Cell:
    moved = row["verdict"] in (Outcome.FELL, Outcome.ROSE)
    digits = digits_apart(row[["change_percent", "ci_low", "ci_high"]], [0], 0) if moved else 0
    text = number(row["change_percent"], digits, signed=True) + "%" * pd.notna(row["change_percent"])
    if row["verdict"] == Outcome.UNTESTED:
        return Cell(text, NOT_TESTED)
    return Cell(text, bounds(row["ci_low"], row["ci_high"], digits), moved)


def _changes(title: str, changes: pd.DataFrame) -> Display:
    kinds, rows = [kind for kind in SHORT_BETWEEN if kind in set(changes["between"])], []
    for metric, part in changes.groupby("metric", sort=False):
        cells = {row["between"]: _change(row) for _, row in part.iterrows()}
        rows.append(
            [str(metric), *(cells.get(kind, MISSING) for kind in kinds), f"{part['prompts'].max():,}"]
        )
    header = ["Metric", *(SHORT_BETWEEN[kind] for kind in kinds), "Prompts"]
    return Display(f"Change in distance. {title}.", header, rows, f"{INTERVALS} Bold: adjusted p < 0.05.")


def _change_counts(results: Homogeneity) -> Display:
    rows = [
        [succession_title(name, start, end), SHORT_BETWEEN[between], *map(str, votes)]
        for name, start, end, _, between, *votes in results.change_counts.itertuples(index=False)
    ]
    header = ["Step", "Distance", "Fell", "Rose", "No clear change", "Not tested"]
    note = "Metrics overlap, so these are not independent votes."
    return Display("How many metrics moved each way.", header, rows, note, text_columns=(0, 1))


def _source_means(results: Homogeneity) -> Display:
    rows: list[Row] = []
    show = partial(number, digits=3)
    for metric, part in results.source_means.groupby("metric", sort=False):
        if not (entry := metric_for(str(metric))) or entry.type == MetricType.PAIR:
            rows.append([str(metric)])
            pairs = results.source_agreement[results.source_agreement["metric"] == metric]
            for _, row in part.iterrows():
                agreement = pairs.loc[(pairs[["model_a", "model_b"]] == row["model"]).any(axis=1), "pearson"]
                spreads = [show(row["sd_repeats"]), show(row["sd_articles"]), coefficient(agreement.mean())]
                rows.append([row["model"], _cell(row, "mean", 3), *spreads, f"{row['prompts']:,}"])
    header = ["Model", "Mean", "SD over repeats", "SD over articles", "Mean r with the others", "Articles"]
    return Display(
        "Similarity to the source.",
        header,
        rows,
        f"{INTERVALS} source_means.csv also has any feature metrics.",
    )


def _encoders(results: Homogeneity) -> Display:
    rows: list[Row] = []
    encoders = results.encoders["column"].map(lambda column: column.partition("@")[2] or "First encoder")
    names = list(encoders.unique())
    for metric, part in results.encoders.assign(encoder=encoders).groupby("metric", sort=False):
        rows.append([str(metric)])
        for question, same in part.groupby("question", sort=False):
            answers = same.set_index("encoder")["answer"].reindex(names, fill_value=MISSING)
            rows.append([str(question), *answers, "yes" if same["holds"].all() else Cell("no", strong=True)])
    header = ["Question", *names, "Same"]
    return Display("The conclusions under each encoder.", header, rows, text_columns=range(len(header)))


def _screening(results: Homogeneity) -> Display:
    rows = _counts_and_rates(results.screening, [*Problem, "duplicate"])
    header = ["Model", "Responses", "Empty", "Cut off", "Looping", "Duplicates"]
    note = "A duplicate repeats another of the model's samples for that prompt. Duplicates always count."
    return Display("Responses that look broken.", header, rows, note)


def _checks(screening: pd.DataFrame) -> Display:
    rows = _counts_and_rates(screening, [f"fails_{check}" for check in Check])
    header = ["Model", "Responses", *map(str.capitalize, Check)]
    note = "A rate is of the responses that got a readable label."
    return Display("Responses that fail each check (model-labelled).", header, rows, note)


def _counts_and_rates(screening: pd.DataFrame, kinds: list[str]) -> list[Row]:
    return [
        [row["model"], f"{row['responses']:,}"]
        + [Cell(f"{row[kind]:,}", f"({percent(row[f'{kind}_rate'], 1)})") for kind in kinds]
        for row in screening.to_dict("records")
    ]
