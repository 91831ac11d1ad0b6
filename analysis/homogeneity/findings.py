"""The findings in plain sentences. A claim rests on an interval or an adjusted p, or says it has none."""

from typing import Any

import pandas as pd

from analysis.errors import counted
from analysis.homogeneity.changes import FELL, ROSE
from analysis.homogeneity.distances import MISSING, NO_GAP
from analysis.homogeneity.fingerprints import CLOSER
from analysis.homogeneity.identification import ABOVE, COMBINED
from analysis.homogeneity.lineage import Step
from analysis.homogeneity.resemblance import PAIR
from analysis.homogeneity.responses import Responses
from analysis.homogeneity.results import Homogeneity
from analysis.homogeneity.screening import PROBLEMS
from analysis.homogeneity.tidy import UNCLEAR
from analysis.homogeneity.wording import BETWEEN, first_encoder, interval, range_of, significant, step_title
from analysis.report.display import number, percent, series

HABITS = {"list_use": "lists", "emphasis_use": "emphasis", "opening_template": "a stock opening"}
FIGURE_NAMES = {"homogeneity": "homogeneity", "inter_over_random": "ratio of inter to random distance"}
MOST_STEPS = 4


def findings(responses: Responses, results: Homogeneity, steps: list[Step]) -> list[tuple[str, str]]:
    """A topic and its sentences, for each topic that these data speak to."""
    defined = results.distances[results.distances["prompts"] > 0]
    found = [*_led_by_people(results), ("By dimension", _by_dimension(first_encoder(defined)))]
    if len(found) == 1:
        lead = (
            _metric(defined.iloc[0]) if len(defined) else "No chosen metric is defined for these responses."
        )
        found.insert(0, ("How alike" if len(responses.models) > 1 else "How varied", lead))
    found += [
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


def _metric(row: pd.Series, explain: bool = True) -> str:
    """The verdict, then the figures behind it."""
    subjects = {
        "inter": "two models' answers to one prompt",
        "intra": "one model's repeated answers",
        "random": "answers to different prompts",
    }
    parts = [f"{significant(row[key])} between {who}" for key, who in subjects.items() if pd.notna(row[key])]
    means = f"mean distance is {series(parts)}."
    if pd.notna(row["homogeneity"]):
        verdict, figure = _verdict(row), f"Homogeneity is {interval(row, 'homogeneity')}"
        if explain:
            figure += ", where 1 is as alike as one model's own answers and 0 is as unlike as unrelated ones"
    elif pd.isna(row["intra"]) and pd.notna(row["inter_over_random"]):
        verdict = "closer than" if row["inter_over_random_ci_high"] < 1 else "not clearly closer than"
        verdict = f"different models' answers to a prompt are {verdict} unrelated answers"
        figure = f"They are {interval(row, 'inter_over_random')} times as far apart"
    else:
        reason = f" {NO_GAP}" if NO_GAP in row["note"] else ""
        return f"By {row['metric']}, the {means}{reason}"
    return f"By {row['metric']}, {verdict}. {figure}." + f" The {means}" * explain


def _verdict(row: pd.Series) -> str:
    low, high = row["homogeneity_ci_low"], row["homogeneity_ci_high"]
    if low > 0.5 and high < 1:
        return (
            "models differ, but their answers are more like one model's repeats than like unrelated answers"
        )
    if low > 0.5:
        return "different models' answers are not clearly further apart than one model's repeats"
    if high < 0.5:
        return "different models' answers are more like unrelated answers than like one model's repeats"
    if low > 0 and high < 1:
        return "different models' answers are closer than unrelated ones, but not as close as one model's own"
    return "these prompts leave open how alike the models are"


def _led_by_people(results: Homogeneity) -> list[tuple[str, str]]:
    if results.people.empty:
        return []
    found: list[tuple[str, str]] = []
    distances = results.distances.set_index("metric", drop=False)
    usable = results.people["tracks"] & results.people["metric"].map(distances["prompts"] > 0)
    for scale, tracking in results.people[usable].groupby("scale", sort=False):
        best, *rest = tracking["metric"]
        text = f"{_metric(distances.loc[best], explain=not found)} This metric correlated best with "
        text += f"the linked study's ratings of {scale} (ρ = {number(tracking['rho'].iloc[0])})."
        figure = _figure(distances)
        if len(others := distances.loc[rest, figure].dropna()):
            text += f" On {counted(len(others), 'other metric')} tracking {scale}, "
            text += f"the {FIGURE_NAMES[figure]} is {range_of(others)}."
        found.append((f"How alike in {scale}", text))
    return found


def _figure(distances: pd.DataFrame) -> str:
    return "homogeneity" if distances["homogeneity"].notna().any() else "inter_over_random"


def _by_dimension(distances: pd.DataFrame) -> str:
    figure = _figure(distances)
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
    closer = (tests["verdict"] == CLOSER).sum()
    text = "A model's repeated answers are clearly closer to each other than to other models' on "
    text += f"{closer or 'none'} of {counted(len(tests), 'metric')}."
    for _, row in results.identification[results.identification["metric"] == COMBINED].iterrows():
        accuracy = interval(row, "accuracy", percent)
        text += f" The nearest answers give away the author of a held-out response {accuracy} of the time, "
        text += "against" if row["verdict"] == ABOVE else "which is not clearly above"
        text += f" {percent(row['chance'])} by chance."
        if abs(row["accuracy_unique"] - row["accuracy"]) >= 0.01:
            text += f" For responses with no exact copy, it is {percent(row['accuracy_unique'])}."
    return text


def _resemblance(maps: pd.DataFrame) -> str:
    pairs = maps[maps["model_a"] != maps["model_b"]]
    # A pair that shares few prompts can come out closest by luck.
    pairs = pairs[pairs["prompts"] >= pairs["prompts"].max() / 2]
    if len(means := pairs.groupby(PAIR)["relative"].mean()) < 3 or means.min() == means.max():
        return ""
    closest, furthest = (" and ".join(pair) for pair in (means.idxmin(), means.idxmax()))
    return (
        f"Averaged over the dimensions, {closest} came out closest, and {furthest} furthest apart. "
        "The ranking describes these prompts and is not tested."
    )


def _conventions(conventions: pd.DataFrame) -> str:
    means = dict(iter(conventions.set_index("model").groupby("metric")["mean"]))
    if len(length := means["length"]) < 2:
        return ""
    text = f"Mean length is {range_of(length, lambda value: number(value, 0))} characters."
    varied = {name: habit for name, habit in HABITS.items() if name in means and means[name].nunique() > 1}
    habits = [f"{range_of(means[name], percent)} have {habit}" for name, habit in varied.items()]
    return f"{text} Of a model's answers, {series(habits)}." if habits else text


def _changes(counts: pd.DataFrame, steps: list[Step]) -> list[tuple[str, str]]:
    if steps and counts.empty:
        return [("Change", "None could be measured. It needs shared prompts, and repeats or further models.")]
    found = []
    for key, rows in counts.groupby(["series", "from", "to"], sort=False):
        sentences = [f"{BETWEEN[row['between']]} {_votes(row)}." for row in rows.to_dict("records")]
        found.append((step_title(*key), " ".join(sentences)))
    # The last steps are the widest: a series' whole span, and all series together.
    return found[-MOST_STEPS:]


def _votes(row: dict[str, Any]) -> str:
    total = counted(row[FELL] + row[ROSE] + row[UNCLEAR], "metric")
    if not row[FELL] and not row[ROSE]:
        return f"clearly changed on none of {total}"
    return f"fell on {row[FELL] or 'none'} of {total} and rose on {row[ROSE] or 'none'}"


def _sources(results: Homogeneity) -> str:
    if results.source_means.empty:
        return ""
    metric = results.source_means["metric"].iloc[0]
    means, curves = (
        table[table["metric"] == metric] for table in (results.source_means, results.source_agreement)
    )
    text = f"By {metric}, a model's mean similarity to the source is {range_of(means['mean'])}."
    if curves["pearson"].count():
        text += f" Over articles, two models' curves correlate at {range_of(curves['pearson'])}."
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
    text = f"Of {counted(len(questions), 'conclusion')}, {questions['holds'].sum()} hold under every encoder."
    if len(others := questions[~questions["holds"]]):
        text += f" The answer differs for {series('“' + others['question'] + '” by ' + others['metric'], 4)}."
    return text


def _screening(responses: Responses) -> str:
    table = responses.screening.set_index("model")
    counts, total = table[list(PROBLEMS)], counted(table["responses"].sum(), "response")
    if not counts.sum(axis=None):
        return f"Of {total}, none looks empty, cut off or looping."
    kinds = series(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.sum().items() if count)
    rates = counts.sum(axis=1) / table["responses"]
    text = f"Of {total}, the rules found {kinds}."
    if len(rates) > 1:
        text += f" The rate is highest for {rates.idxmax()} ({rates.max():.1%})."
    return text + (" They were left out." if responses.filtered else " They count; --filter leaves them out.")
