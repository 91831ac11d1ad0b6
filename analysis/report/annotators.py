"""The annotator table: each person's work, checks and flags, counted or not."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from analysis.config.questions import FIVE_POINT_STEPS, Points, Scale
from analysis.config.settings import QualitySettings, StudyConfig
from analysis.kinds import SittingState
from analysis.quality import Annotator, Rated, assess, words_shown, working_seconds
from analysis.report.inputs import Inputs, NotApplicable
from analysis.stats.variance import RatingGrid

DECISION = ["state", "decision", "reason"]
COLUMNS = [
    *("annotator", "counted", "items", "catch_pairs", "catch_failed", "repeat_difference", "modal_share"),
    *("correlation", "leniency", "median_seconds", "minutes", "flags", *DECISION),
    *("gold_items", "gold_failed"),
]
ANONYMOUS = "The ratings do not say who gave them."


def annotator_checks(inputs: Inputs) -> pd.DataFrame:
    if not inputs.has_annotators:
        raise NotApplicable(ANONYMOUS)
    scales, rules = _rules(inputs)
    people, gold = _people(inputs, scales), inputs.config.seated_gold if inputs.config else {}
    table = pd.DataFrame(
        vars(found) | {"annotator": name, "items": len(people[name].items), "flags": " ".join(found.flags)}
        for name, found in sorted(assess(people, scales, rules, gold).items())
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
    return measured | (people["catch_pairs"] + people["gold_items"] > 0) | (people["flags"] != "")


def leniency(inputs: Inputs, raw: bool = False) -> pd.DataFrame:
    """For each main rating, how far its rater tends to sit above co-raters on each graded scale."""
    effects = {}
    for scale in inputs.graded:
        rows = inputs.rows(scale, raw=raw)
        grid = RatingGrid(rows["pair_id"], rows["annotator"])
        effects[scale] = pd.Series(grid.leniency(rows["rating"].to_numpy(float)), rows.index)
    return pd.DataFrame(effects)


def _rules(inputs: Inputs) -> tuple[Sequence[Scale], QualitySettings]:
    """A study's own scales and thresholds, or the nearest to them for ratings from elsewhere."""
    if inputs.config:
        return inputs.config.scales, inputs.config.quality
    usual = {scale.name: scale for scale in StudyConfig().scales}
    scales = [
        usual[name]
        if name in usual and values.dropna().between(1, 5).all()
        else Points.model_construct(name=name)
        for name, values in inputs.values[inputs.ordered].items()
    ]
    graded = inputs.values[inputs.graded]
    stretch = max(1, (graded.max() - graded.min()).max() / FIVE_POINT_STEPS)
    return scales, QualitySettings(repeat_difference=QualitySettings().repeat_difference * stretch)


def _people(inputs: Inputs, scales: Sequence[Scale]) -> dict[str, Annotator]:
    """Everyone who consented, with or without ratings, as `analysis.quality` takes them."""
    bundle, items = inputs.bundle, defaultdict(list)
    # A study's flags rest on all its scales, whichever are analysed.
    keys, answers = (bundle.ratings, bundle.ratings) if bundle else (inputs.keys, inputs.values)
    rows = keys[["annotator", "pair_id", "kind", "counted"]].itertuples(index=False)
    for (annotator, pair_id, kind, counted), cells in zip(rows, answers.to_dict("records"), strict=True):
        given = {scale.name: value for scale in scales if (value := scale.stored(cells)) is not None}
        items[annotator].append(Rated(pair_id, kind, given, counted))
    if not bundle:
        return {name: Annotator(own) for name, own in items.items()}
    pairs = {
        pair.pair_id: (bool(pair.left_out), words_shown(pair.response_a, pair.response_b))
        for pair in bundle.pairs.itertuples()
    }
    seconds, swapped = defaultdict(list), set()
    for trial in bundle.trials.dropna(subset="seconds").itertuples():
        seconds[trial.annotator, trial.pair_id, trial.kind].append(trial.seconds)
        if trial.swapped:
            swapped.add((trial.annotator, trial.pair_id, trial.kind))
    for name, own in items.items():
        for item in own:
            item.left_out, item.words = pairs.get(item.pair_id, (False, 0))
            item.seconds = seconds[name, item.pair_id, item.kind]
            item.swapped = (name, item.pair_id, item.kind) in swapped
    return {
        person.annotator: Annotator(
            items[person.annotator], person.state == SittingState.FINISHED, person.checks_failed
        )
        for person in bundle.annotators.itertuples()
    }
