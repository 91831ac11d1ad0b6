"""The annotator table: each person's work, checks and flags, counted or not."""

from collections import defaultdict
from math import isnan

import pandas as pd

from analysis.config.settings import QualitySettings, StudyConfig
from analysis.kinds import SittingState
from analysis.quality import Annotator, Rated, assess, words_shown, working_seconds
from analysis.report.inputs import Inputs, NotApplicable
from analysis.stats.variance import RatingGrid

DECISION = ["state", "decision", "reason"]
COLUMNS = [
    *("annotator", "counted", "items", "catch_pairs", "catch_failed", "repeat_difference", "modal_share"),
    *("correlation", "leniency", "median_seconds", "minutes", "flags", *DECISION),
]
ANONYMOUS = "The ratings do not say who gave them."


def annotator_checks(inputs: Inputs) -> pd.DataFrame:
    if not inputs.has_annotators:
        raise NotApplicable(ANONYMOUS)
    people = _people(inputs)
    table = pd.DataFrame(
        vars(found) | {"annotator": name, "items": len(people[name].items), "flags": " ".join(found.flags)}
        for name, found in sorted(assess(people, *_rules(inputs)).items())
    ).set_index("annotator")
    table["leniency"] = leniency(inputs, raw=True).mean(axis=1).groupby(inputs.main["annotator"]).mean()
    if inputs.bundle:
        trials = inputs.bundle.trials
        table["median_seconds"] = trials["seconds"].groupby(trials["annotator"]).median()
        table["minutes"] = (
            trials["seconds"].map(working_seconds).groupby(trials["annotator"]).sum(min_count=1) / 60
        )
        table[["counted", *DECISION]] = inputs.bundle.annotators.set_index("annotator")[
            ["counted", *DECISION]
        ]
    else:
        table["counted"], table[DECISION] = inputs.keys.groupby("annotator")["counted"].any(), ""
    measures = dict.fromkeys(["repeat_difference", "modal_share", "correlation"], float)
    return table.reset_index().reindex(columns=COLUMNS).astype(measures | dict.fromkeys(DECISION, str))


def was_checked(people: pd.DataFrame) -> pd.Series:
    """Whether any rule had something to measure, for each row of `annotator_checks`."""
    measured = people[["repeat_difference", "modal_share", "correlation"]].notna().any(axis=1)
    return measured | (people["catch_pairs"] > 0) | (people["flags"] != "")


def leniency(inputs: Inputs, raw: bool = False) -> pd.DataFrame:
    """For each main rating, how far its rater tends to sit above co-raters on that scale."""
    effects = {}
    for scale in inputs.scales:
        rows = inputs.rows(scale, raw=raw)
        grid = RatingGrid(rows["pair_id"], rows["annotator"])
        effects[scale] = pd.Series(grid.leniency(rows["rating"].to_numpy(float)), rows.index)
    return pd.DataFrame(effects)


def _rules(inputs: Inputs) -> tuple[dict[str, range], QualitySettings]:
    """The answers that pass a catch pair, and the thresholds."""
    if inputs.config:
        return inputs.config.catch_answers, inputs.config.quality
    five_point = [scale for scale in inputs.scales if inputs.values[scale].dropna().between(1, 5).all()]
    passing = {name: near for name, near in StudyConfig().catch_answers.items() if name in five_point}
    # The default thresholds are in the points of a five-point scale.
    stretch = max(1, (inputs.values.max() - inputs.values.min()).max() / 4)
    return passing, QualitySettings(repeat_difference=QualitySettings().repeat_difference * stretch)


def _people(inputs: Inputs) -> dict[str, Annotator]:
    """Everyone who consented, with or without ratings, as `analysis.quality` takes them."""
    bundle, items = inputs.bundle, defaultdict(list)
    # A study's flags rest on all its scales, whichever are analysed.
    scales = [scale.name for scale in inputs.config.scales] if inputs.config else inputs.scales
    rows = bundle.ratings if bundle else inputs.keys
    answers = rows[scales].astype(float) if bundle else inputs.values
    keys = rows[["annotator", "pair_id", "kind", "counted"]].itertuples(index=False)
    for (annotator, pair_id, kind, counted), values in zip(keys, answers.to_dict("records"), strict=True):
        given = {scale: value for scale, value in values.items() if not isnan(value)}
        items[annotator].append(Rated(pair_id, kind, given, counted))
    if not bundle:
        return {name: Annotator(own) for name, own in items.items()}
    pairs = {
        pair.pair_id: (bool(pair.left_out), words_shown(pair.response_a, pair.response_b))
        for pair in bundle.pairs.itertuples()
    }
    seconds = defaultdict(list)
    for trial in bundle.trials.dropna(subset="seconds").itertuples():
        seconds[trial.annotator, trial.pair_id, trial.kind].append(trial.seconds)
    for name, own in items.items():
        for item in own:
            item.left_out, item.words = pairs.get(item.pair_id, (False, 0))
            item.seconds = seconds[name, item.pair_id, item.kind]
    return {
        person.annotator: Annotator(
            items[person.annotator], person.state == SittingState.FINISHED, person.checks_failed
        )
        for person in bundle.annotators.itertuples()
    }
