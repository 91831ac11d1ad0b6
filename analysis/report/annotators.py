"""The annotator table: each person's work, checks and flags, counted or not."""

import pandas as pd

from analysis.config.settings import QualitySettings, StudyConfig
from analysis.kinds import Kind
from analysis.quality import FLAGS, Rated, assess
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
    passing, rules = _rules(inputs)
    answers, others = _records(inputs.values), _records(_co_raters(inputs))
    pairs, kinds = inputs.keys["pair_id"].tolist(), inputs.keys["kind"].tolist()
    recorded = (
        inputs.bundle.annotators.set_index("annotator")
        if inputs.bundle
        else pd.DataFrame(columns=["flags", "state"])
    )
    records = []
    # An export has no ratings of those who withdrew, but they still took part.
    withdrawn = dict.fromkeys(recorded.index[recorded["state"] == "withdrawn"], ())
    for annotator, rows in sorted((withdrawn | inputs.keys.groupby("annotator").indices).items()):
        items = [Rated(pairs[row], kinds[row], answers[row]) for row in rows]
        theirs = {(pairs[row], scale): mean for row in rows for scale, mean in others[row].items()}
        found = assess(items, passing, rules, theirs)
        # The site also saw how long each page was open, so its flags stand beside ours.
        raised = {*found.flags, *recorded["flags"].get(annotator, "").split()}
        flags = " ".join(flag for flag in FLAGS if flag in raised)
        records.append(vars(found) | {"annotator": annotator, "items": len(items), "flags": flags})

    table = pd.DataFrame(records).set_index("annotator")
    table["counted"] = (
        inputs.keys.groupby("annotator")["counted"].any().reindex(table.index, fill_value=False)
    )
    table["leniency"] = leniency(inputs, raw=True).mean(axis=1).groupby(inputs.main["annotator"]).mean()
    if inputs.bundle:
        seconds = inputs.bundle.trials.groupby("annotator")["seconds"]
        table = table.assign(median_seconds=seconds.median(), minutes=seconds.sum(min_count=1) / 60)
    table[DECISION] = recorded.reindex(table.index, columns=DECISION).astype(str).fillna("")
    measures = dict.fromkeys(["repeat_difference", "modal_share", "correlation"], float)
    return table.reset_index().reindex(columns=COLUMNS).astype(measures)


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


def _co_raters(inputs: Inputs) -> pd.DataFrame:
    """For each first showing of a main pair, the mean of the other counted ratings of that pair."""
    counted = inputs.values.loc[inputs.main.index].reindex(inputs.values.index)
    grouped = counted.groupby(inputs.keys["pair_id"])
    others = grouped.transform("count") - counted.notna()
    means = (grouped.transform("sum") - counted.fillna(0)) / others.where(others > 0)
    return means.where(inputs.keys["kind"] == Kind.MAIN, axis=0)


def _records(values: pd.DataFrame) -> list[dict[str, float]]:
    return [
        {name: value for name, value in row.items() if pd.notna(value)} for row in values.to_dict("records")
    ]
