"""The first findings: how alike the models are, by which metric, and whether other metrics disagree."""

from functools import partial

import pandas as pd

from analysis.errors import plural
from analysis.homogeneity.measures.distances import NO_GAP, UNTESTED_GAP, Side, side
from analysis.homogeneity.measures.separation import Separation
from analysis.homogeneity.measures.tidy import first_encoder
from analysis.homogeneity.report.wording import figure_digits, interval
from analysis.rendering.display import coefficient, digits_apart, number, range_of, series, significant
from analysis.rendering.results import Finding

FIGURE_NAMES = {"homogeneity": "homogeneity", "inter_over_random": "ratio of inter to random distance"}
CLAIMS = {
    "homogeneity": {
        Side.ABOVE: "more like one model's repeats than like unrelated answers",
        Side.BELOW: "more like unrelated answers than like one model's repeats",
    },
    "inter_over_random": {
        Side.BELOW: "closer than unrelated answers",
        Side.ABOVE: "further apart than unrelated answers",
        Side.UNCLEAR: "not clearly closer than unrelated answers",
    },
}
SUBJECTS = {
    "inter": "two models' answers to one prompt",
    "intra": "one model's repeated answers",
    "random": "answers to different prompts",
}
NO_INTERVAL = "no interval can be given, so how alike the models are could not be tested"


def lead(distances: pd.DataFrame, people: pd.DataFrame, topic: str) -> list[Finding]:
    """By the metrics that track each scale of the linked study, or else by the first metric."""
    defined = distances[distances["prompts"] > 0].set_index("metric", drop=False)
    overall = _disagreement(first_encoder(defined), "The metrics")
    found: list[Finding] = []
    untracked = []
    for scale, rows in people.groupby("scale", sort=False) if len(people) else ():
        measured = rows[rows["metric"].isin(defined.index)]
        if len(tracking := measured[measured["tracks"]]):
            found.append((f"{topic} in {scale}", _by_people(defined, tracking, explain=not found)))
        else:
            untracked.append(_untracked(str(scale), measured, rows.iloc[0]))
    dimensions = _by_dimension(first_encoder(defined))
    if found:
        dimensions = _joined(overall, dimensions)
    elif len(defined):
        found = [(topic, _metric(defined.iloc[0], overall))]
    else:
        found = [(topic, "No chosen metric is defined for these responses.")]
    return [
        *found,
        ("The linked study", _joined(*untracked)),
        ("By dimension", dimensions),
        ("Separation", _separation(first_encoder(defined))),
    ]


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def main_figure(distances: pd.DataFrame) -> str:
    return "homogeneity" if distances["homogeneity"].notna().any() else "inter_over_random"


def _disagreement(distances: pd.DataFrame, subject: str) -> str:
    """Empty unless two metrics' intervals lie on opposite sides of the mark that decides the verdict."""
    figure = main_figure(distances)
    sides = {name: side(row, figure) for name, row in distances.iterrows()}
    camps = {key: [str(name) for name in sides if sides[name] == key] for key in (Side.ABOVE, Side.BELOW)}
    if not all(camps.values()):
        return ""
    above, below = (series(names, 4) for names in camps.values())
    return (
        f"{subject} disagree. By {above}, different models' answers are {CLAIMS[figure][Side.ABOVE]}. "
        f"By {below}, they are {CLAIMS[figure][Side.BELOW]}."
    )


def _metric(row: pd.Series, disagreement: str, explain: bool = True) -> str:
    """The verdict, then the figures behind it. A disagreement between metrics replaces the verdict."""
    parts = [f"{significant(row[key])} between {who}" for key, who in SUBJECTS.items() if pd.notna(row[key])]
    means = f"mean distance is {series(parts)}."
    if pd.notna(row["homogeneity"]):
        verdict, figure = _verdict(row), f"homogeneity is {_interval(row, 'homogeneity')}"
        if explain:
            figure += ", where 1 is as alike as one model's own answers and 0 is as unlike as unrelated ones"
    elif pd.isna(row["intra"]) and pd.notna(row["inter_over_random"]):
        claim = CLAIMS["inter_over_random"].get(side(row, "inter_over_random"))
        verdict = f"different models' answers to a prompt are {claim}" if claim else NO_INTERVAL
        figure = f"two models' answers are {_interval(row, 'inter_over_random')} times as far apart"
    else:
        reasons = [reason for reason in (NO_GAP, UNTESTED_GAP) if reason in row["note"]]
        return _joined(disagreement, f"By {row['metric']}, the {means}", *reasons)
    by = f"By {row['metric']},"
    text = f"{disagreement} {by} {figure}." if disagreement else f"{by} {verdict}. {figure.capitalize()}."
    return text + f" The {means}" * explain


def _interval(row: pd.Series, figure: str) -> str:
    return interval(row, figure, partial(number, digits=figure_digits(row, figure)))


def _verdict(row: pd.Series) -> str:
    low, high, claims = row["homogeneity_ci_low"], row["homogeneity_ci_high"], CLAIMS["homogeneity"]
    match side(row, "homogeneity"):
        case Side.UNTESTED:
            return NO_INTERVAL
        case Side.BELOW:
            return f"different models' answers are {claims[Side.BELOW]}"
        case Side.ABOVE if high < 1:
            return f"models differ, but their answers are {claims[Side.ABOVE]}"
        case Side.ABOVE if low > 1:
            return "different models' answers are even closer than one model's repeats"
        case Side.ABOVE:
            return "different models' answers are not clearly further apart than one model's repeats"
    if low > 0 and high < 1:
        return "different models' answers are closer than unrelated ones, but not as close as one model's own"
    return "these prompts leave open how alike the models are"


def _by_people(distances: pd.DataFrame, tracking: pd.DataFrame, explain: bool) -> str:
    first, used = tracking.iloc[0], distances.loc[tracking["metric"]]
    scale, figure = first["scale"], main_figure(distances)
    is_outdone = abs(first["strongest_rho"]) > first["rho"]
    digits = digits_apart([first["rho"]], [0, 1, abs(first["strongest_rho"])])
    rho = f"(ρ = {number(first['rho'], digits)})"
    if len(used) == 1:
        why = f"It is the only metric measured here that tracks the linked study's ratings of {scale} {rho}."
    else:
        why = (
            f"Of the {len(used)} metrics measured here that track the linked study's ratings of {scale}, "
            f"none had a larger correlation {rho}."
        )
    rest = ""
    if len(others := used[figure].iloc[1:].dropna()):
        rest = f"On {plural(len(others), 'other metric')} tracking {scale}, "
        rest += f"the {FIGURE_NAMES[figure]} is {range_of(others)}."
    if is_outdone:
        stronger = number(first["strongest_rho"], digits)
        why += (
            f" In that study {first['strongest']} was stronger (ρ = {stronger}), but it is not measured here."
        )
    disagreement = _disagreement(used, f"The metrics that track {scale}")
    return _joined(_metric(used.iloc[0], disagreement, explain), why, rest)


def _untracked(scale: str, rows: pd.DataFrame, any_row: pd.Series) -> str:
    if rows["p_adjusted"].count():
        text = f"No metric measured here clearly tracked the ratings of {scale}."
    else:
        text = f"No metric measured here was tested against the ratings of {scale}."
    if any_row["strongest"]:
        rho = coefficient(any_row["strongest_rho"])
        text += (
            f" In that study {any_row['strongest']} tracked them (ρ = {rho}), but it is not measured here."
        )
    return text


def _separation(distances: pd.DataFrame) -> str:
    ranked = distances.sort_values("separation", ascending=False)
    groups = {name: ranked["metric"][ranked["separation_class"] == name] for name in Separation}
    parts = [f"{name} on {series(metrics, 4)}" for name, metrics in groups.items() if len(metrics)]
    if not parts:
        return ""
    return f"The separation of answers to one prompt from unrelated answers is {'; '.join(parts)}."


def by_category(categories: pd.DataFrame) -> str:
    """The highest and the lowest category, by the first metric that has a figure for two."""
    if categories.empty:
        return ""
    figure = main_figure(categories)
    for metric, rows in categories.dropna(subset=figure).groupby("metric", sort=False):
        if len(rows) > 1:
            ends = (rows.sort_values(figure).iloc[end] for end in (0, -1))
            low, high = (f"{_interval(row, figure)} for {row['category']}" for row in ends)
            return (
                f"By {metric}, the {FIGURE_NAMES[figure]} runs from {low} to {high}. "
                "The categories are not tested against each other."
            )
    return ""


def _by_dimension(distances: pd.DataFrame) -> str:
    figure = main_figure(distances)
    if distances[figure].count() < 2:
        return ""
    medians = distances.groupby("dimension")[figure].median().dropna()
    medians = medians.sort_values(ascending=figure != "homogeneity")
    values = series(f"{number(value)} on {name} metrics" for name, value in medians.items())
    text = f"The median {FIGURE_NAMES[figure]} is {values}."
    text += " These medians are not tested against each other." * (len(medians) > 1)
    if len(undefined := distances[distances[figure].isna()]):
        text += f" It is undefined for {series(undefined['metric'])}."
    return text
