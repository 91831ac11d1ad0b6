"""The findings in plain sentences. A claim rests on an interval or an adjusted p, or says it has none."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import plural
from analysis.homogeneity.inputs.lineage import Succession, succession_title
from analysis.homogeneity.inputs.responses import Responses
from analysis.homogeneity.inputs.screening import Problem
from analysis.homogeneity.measures.authors.identification import COMBINED
from analysis.homogeneity.measures.changes import Between
from analysis.homogeneity.measures.distances import MISSING
from analysis.homogeneity.measures.resemblance import PAIR
from analysis.homogeneity.measures.tidy import Outcome, first_encoder
from analysis.homogeneity.report.lead import by_category, lead
from analysis.homogeneity.report.wording import accuracy_digits, interval
from analysis.homogeneity.results import Homogeneity
from analysis.llm.labels import Check
from analysis.rendering.display import coefficient, number, percent, range_of, series, significant
from analysis.rendering.results import Finding

HABITS = {"list_use": "lists", "emphasis_use": "emphasis", "opening_template": "a stock opening"}
AGAINST_CHANCE = {
    Outcome.ABOVE_CHANCE: "against",
    Outcome.BELOW_CHANCE: "which is below",
    Outcome.UNCLEAR: "which is not clearly above",
}
BETWEEN = {
    Between.SAMPLES: "The distance between a model's own samples",
    Between.PEERS: "The distance between these models",
    Between.OUTSIDERS: "The distance to the other models",
}
TOO_FEW = "too few prompts show a difference"
ONE_PROMPT = "The model labels were shuffled within the one prompt, so this holds for that prompt only."
MOST_SUCCESSIONS = 4


def findings(responses: Responses, results: Homogeneity, successions: list[Succession]) -> list[Finding]:
    """A topic and its sentences, for each topic that these data speak to."""
    topic = "How alike" if len(responses.models) > 1 else "How varied"
    found = [
        *lead(results.distances, results.people, topic),
        ("By category", by_category(results.categories)),
        ("What is missing", _missing(responses)),
        ("Fingerprints", _fingerprints(results, responses.prompts)),
        ("Who resembles whom", _resemblance(results.maps)),
        ("Conventions", _conventions(results.conventions)),
        *_changes(results.change_counts, successions),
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


def _fingerprints(results: Homogeneity, prompts: int) -> str:
    if (tests := first_encoder(results.fingerprints)).empty:
        return ""
    counts = tests["verdict"].value_counts()
    too_few = "too few responses differ" if prompts == 1 else TOO_FEW
    untested = counts.get(Outcome.UNTESTED, 0)
    if untested == len(tests):
        text = f"Whether models have a fingerprint could not be tested: {too_few}."
    else:
        text = "A model's repeated answers are clearly closer to each other than to other models' on "
        text += f"{counts.get(Outcome.CLOSER, 'none')} of {plural(len(tests) - untested, 'metric')}"
        if Outcome.FURTHER in counts:
            text += f", and clearly further apart on {counts[Outcome.FURTHER]}"
        text += f"{_besides(untested)}."
    combined = results.identification[results.identification["metric"] == COMBINED]
    sentences = [text, *(_identification(row, too_few) for _, row in combined.iterrows())]
    return " ".join(sentences + [ONE_PROMPT] * (prompts == 1))


def _besides(untested: int) -> str:
    return f" ({untested} more could not be tested)" if untested else ""


def _identification(row: pd.Series, too_few: str) -> str:
    show = partial(percent, digits=accuracy_digits(row))
    text = f"The nearest answers name the author of a held-out response {interval(row, 'accuracy', show)} "
    text += f"of the time, {AGAINST_CHANCE.get(row['verdict'], 'against')} {show(row['chance'])} by chance."
    if row["verdict"] == Outcome.UNTESTED:
        text += f" This could not be tested: {too_few}."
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


def _changes(counts: pd.DataFrame, successions: list[Succession]) -> list[Finding]:
    if successions and counts.empty:
        return [("Change", "None could be measured. It needs shared prompts, and repeats or further models.")]
    found = []
    for key, rows in counts.groupby(["series", "from", "to"], sort=False):
        sentences = [f"{BETWEEN[row['between']]} {_votes(row)}." for row in rows.to_dict("records")]
        found.append((succession_title(*key), " ".join(sentences)))
    # The last successions are the widest: a series' whole span, and all series together.
    return found[-MOST_SUCCESSIONS:]


def _votes(row: dict[str, Any]) -> str:
    tested, besides = (
        row[Outcome.FELL] + row[Outcome.ROSE] + row[Outcome.UNCLEAR],
        _besides(row[Outcome.UNTESTED]),
    )
    total = plural(tested, "metric")
    if not tested:
        return f"could not be tested for change: {TOO_FEW}"
    if not row[Outcome.FELL] and not row[Outcome.ROSE]:
        return f"clearly changed on none of {total}{besides}"
    return (
        f"fell on {row[Outcome.FELL] or 'none'} of {total} and rose on {row[Outcome.ROSE] or 'none'}{besides}"
    )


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
    counts, total = table[list(Problem)], plural(table["responses"].sum(), "response")
    fate = " They were left out." if responses.filtered else " They count; --filter leaves them out."
    ending = _checks(table, responses.screener) + fate * bool(len(responses.flagged))
    if not counts.sum(axis=None):
        return f"Of {total}, none looks empty, cut off or looping.{ending}"
    kinds = series(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.sum().items() if count)
    rates = counts.sum(axis=1) / table["responses"]
    text = f"Of {total}, the rules found {kinds}."
    if rates.nunique() > 1:
        highest = series(rates.index[rates == rates.max()], 4)
        text += f" The rate is highest for {highest} ({percent(rates.max(), 1)})."
    return text + ending


def _checks(table: pd.DataFrame, screener: str) -> str:
    if not screener:
        return ""
    rates = {check: table[f"fails_{check}_rate"].dropna() for check in Check}
    parts = [f"{range_of(rate, percent)} fail {check}" for check, rate in rates.items() if len(rate)]
    if not parts:
        return f" {screener} gave no readable label."
    return f" By the labels of {screener}, which no person checked, of a model's answers {series(parts)}."
