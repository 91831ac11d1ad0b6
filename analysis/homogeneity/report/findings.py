"""The findings in plain sentences. A claim rests on an interval or an adjusted p, or says it has none."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import plural
from analysis.homogeneity.inputs.lineage import Succession
from analysis.homogeneity.inputs.responses import Responses
from analysis.homogeneity.inputs.screening import PROBLEMS
from analysis.homogeneity.measures.changes import FELL, ROSE
from analysis.homogeneity.measures.distances import MISSING
from analysis.homogeneity.measures.fingerprints import CLOSER, FURTHER
from analysis.homogeneity.measures.identification import ABOVE, BELOW, COMBINED
from analysis.homogeneity.measures.resemblance import PAIR
from analysis.homogeneity.measures.tidy import NoFinding
from analysis.homogeneity.report.lead import lead
from analysis.homogeneity.report.wording import (
    BETWEEN,
    accuracy_digits,
    fine_percent,
    first_encoder,
    interval,
    range_of,
    significant,
    step_title,
)
from analysis.homogeneity.results import Homogeneity
from analysis.rendering.display import coefficient, number, percent, series

HABITS = {"list_use": "lists", "emphasis_use": "emphasis", "opening_template": "a stock opening"}
AGAINST_CHANCE = {ABOVE: "against", BELOW: "which is below", NoFinding.UNCLEAR: "which is not clearly above"}
TOO_FEW = "too few prompts show a difference"
MOST_STEPS = 4


def findings(responses: Responses, results: Homogeneity, steps: list[Succession]) -> list[tuple[str, str]]:
    """A topic and its sentences, for each topic that these data speak to."""
    topic = "How alike" if len(responses.models) > 1 else "How varied"
    found = [
        *lead(results.distances, results.people, topic),
        ("What is missing", _missing(responses)),
        ("Fingerprints", _fingerprints(results)),
        ("Who resembles whom", _resemblance(results.maps)),
        ("Conventions", _conventions(results.conventions)),
        *_changes(results.change_counts, steps),
        ("Against the source", _sources(results)),
        ("Encoders", _encoders(results.encoders)),
        ("Screening", _screening(responses)),
    ]
    return [(topic, text) for topic, text in found if text]


def _missing(responses: Responses) -> str:
    if len(responses.models) == 1:
        return "With one model there is no inter distance, homogeneity or fingerprint. Add another model."
    if not responses.has_repeats:
        return (
            "With one sample per model and prompt, nothing shows how much a model differs from itself. "
            "So there is no intra distance, homogeneity or fingerprint. Add a second sample to get them."
        )
    return MISSING["random"] if responses.prompts == 1 else ""


def _fingerprints(results: Homogeneity) -> str:
    if (tests := first_encoder(results.fingerprints)).empty:
        return ""
    counts = tests["verdict"].value_counts()
    untested = counts.get(NoFinding.UNTESTED, 0)
    if untested == len(tests):
        text = f"Whether models have a fingerprint could not be tested: {TOO_FEW}."
    else:
        text = "A model's repeated answers are clearly closer to each other than to other models' on "
        text += f"{counts.get(CLOSER, 'none')} of {plural(len(tests) - untested, 'metric')}"
        if FURTHER in counts:
            text += f", and clearly further apart on {counts[FURTHER]}"
        text += f"{_besides(untested)}."
    combined = results.identification[results.identification["metric"] == COMBINED]
    return " ".join([text, *(_identification(row) for _, row in combined.iterrows())])


def _besides(untested: int) -> str:
    return f" ({untested} more could not be tested)" if untested else ""


def _identification(row: pd.Series) -> str:
    show = partial(fine_percent, digits=accuracy_digits(row))
    text = f"The nearest answers name the author of a held-out response {interval(row, 'accuracy', show)} "
    text += f"of the time, {AGAINST_CHANCE.get(row['verdict'], 'against')} {show(row['chance'])} by chance."
    if row["verdict"] == NoFinding.UNTESTED:
        text += f" This could not be tested: {TOO_FEW}."
    if abs(row["accuracy_unique"] - row["accuracy"]) >= 0.01:
        text += f" For responses with no exact copy, it is {show(row['accuracy_unique'])}."
    return text


def _resemblance(maps: pd.DataFrame) -> str:
    pairs = maps[maps["model_a"] != maps["model_b"]]
    # A pair that shares few prompts can come out closest by luck.
    pairs = pairs[pairs["prompts"] >= pairs["prompts"].max() / 2]
    if len(means := pairs.groupby(PAIR)["relative"].mean()) < 3 or means.min() == means.max():
        return ""
    closest, furthest = (_pairs_at(means, end) for end in (means.min(), means.max()))
    return (
        f"Averaged over the dimensions, {closest} came out closest, and {furthest} furthest apart. "
        "The ranking describes these prompts and is not tested."
    )


def _pairs_at(means: pd.Series, value: float) -> str:
    tied = means.index[np.isclose(means, value)]
    return " and ".join(tied[0]) if len(tied) == 1 else f"{len(tied)} pairs of models jointly"


def _conventions(conventions: pd.DataFrame) -> str:
    means = dict(iter(conventions.set_index("model").groupby("metric")["mean"]))
    if len(length := means["length"]) < 2:
        return ""
    text = f"Mean length is {range_of(length, lambda value: number(value, 0))} characters."
    varied = {name: habit for name, habit in HABITS.items() if name in means and means[name].nunique() > 1}
    habits = [f"{range_of(means[name], percent)} have {habit}" for name, habit in varied.items()]
    return f"{text} Of a model's answers, {series(habits)}." if habits else text


def _changes(counts: pd.DataFrame, steps: list[Succession]) -> list[tuple[str, str]]:
    if steps and counts.empty:
        return [("Change", "None could be measured. It needs shared prompts, and repeats or further models.")]
    found = []
    for key, rows in counts.groupby(["series", "from", "to"], sort=False):
        sentences = [f"{BETWEEN[row['between']]} {_votes(row)}." for row in rows.to_dict("records")]
        found.append((step_title(*key), " ".join(sentences)))
    # The last steps are the widest: a series' whole span, and all series together.
    return found[-MOST_STEPS:]


def _votes(row: dict[str, Any]) -> str:
    tested, besides = row[FELL] + row[ROSE] + row[NoFinding.UNCLEAR], _besides(row[NoFinding.UNTESTED])
    total = plural(tested, "metric")
    if not tested:
        return f"could not be tested for change: {TOO_FEW}"
    if not row[FELL] and not row[ROSE]:
        return f"clearly changed on none of {total}{besides}"
    return f"fell on {row[FELL] or 'none'} of {total} and rose on {row[ROSE] or 'none'}{besides}"


def _sources(results: Homogeneity) -> str:
    if results.source_means.empty:
        return ""
    metric = results.source_means["metric"].iloc[0]
    means, curves = (
        table[table["metric"] == metric] for table in (results.source_means, results.source_agreement)
    )
    text = f"By {metric}, a model's mean similarity to the source is {range_of(means['mean'])}."
    if curves["pearson"].count():
        text += f" Over articles, two models' curves correlate at {range_of(curves['pearson'], coefficient)}."
    if means["sd_repeats"].count() and means["sd_articles"].count():
        repeats, articles = (range_of(means[name], significant) for name in ("sd_repeats", "sd_articles"))
        text += (
            f" The standard deviation is {repeats} over one article's summaries, {articles} over articles."
        )
    return text


def _encoders(table: pd.DataFrame) -> str:
    if table.empty:
        return ""
    questions = table.drop_duplicates(["metric", "question"])
    total = plural(len(questions), "question")
    text = f"The encoders give the same answer to {questions['holds'].sum()} of {total}."
    if len(others := questions[~questions["holds"]]):
        text += f" The answer differs for {series('“' + others['question'] + '” by ' + others['metric'], 4)}."
    return text


def _screening(responses: Responses) -> str:
    table = responses.screening.set_index("model")
    counts, total = table[list(PROBLEMS)], plural(table["responses"].sum(), "response")
    if not counts.sum(axis=None):
        return f"Of {total}, none looks empty, cut off or looping."
    kinds = series(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.sum().items() if count)
    rates = counts.sum(axis=1) / table["responses"]
    text = f"Of {total}, the rules found {kinds}."
    if rates.nunique() > 1:
        highest = series(rates.index[rates == rates.max()], 4)
        text += f" The rate is highest for {highest} ({fine_percent(rates.max(), 1)})."
    return text + (" They were left out." if responses.filtered else " They count; --filter leaves them out.")
