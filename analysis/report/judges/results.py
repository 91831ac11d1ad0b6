"""How each judge compares with the people on each scale."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.kinds import WEIGHT, Kind
from analysis.report.checks import lowest_quartile
from analysis.report.inputs import Inputs, NotApplicable
from analysis.stats.controls import halo_difference
from analysis.stats.resampling import jackknife, weighted
from analysis.stats.stand_in import StandIn, StandInTest, alternative_annotator_test

COLUMNS = [
    *("judge", "scale", "n", "winning_rate", "advantage", "bias", "order_consistency", "verdict"),
    *("people", "epsilon", "bias_low", "bias_high", "asked", "blanks", "modal_share"),
    *("catch_pairs", "catch_passed", "halo", "halo_low", "halo_high"),
]


def judge_tests(inputs: Inputs) -> pd.DataFrame:
    if inputs.judges.empty:
        raise NotApplicable("No judges were given. Give their answers with --judges.")
    records = [
        {"judge": judge, "scale": scale} | _measure(inputs, str(scale), rows.set_index("pair_id"))
        for (judge, scale), rows in inputs.judges.groupby(["judge", "scale"])
    ]
    table = pd.DataFrame(records, columns=COLUMNS).astype({"verdict": str, "catch_pairs": "Int64"})
    order = table["scale"].map(inputs.scales.index)
    return table.loc[order.sort_values(kind="stable").index].reset_index(drop=True)


def _measure(inputs: Inputs, scale: str, answers: pd.DataFrame) -> dict[str, Any]:
    people = inputs.rows(scale, raw=True)
    main = answers[answers.index.isin(people["pair_id"])]
    test = StandInTest(0, 0, np.nan, np.nan, StandIn.NOT_TESTED)
    if inputs.has_annotators:
        test = alternative_annotator_test(people, main["answer"], scale in inputs.graded, inputs.epsilon)
    # A preference leans towards a side of the screen; a rating, away from the people's mean.
    lean = main["left"]
    if scale in inputs.graded:
        lean = main["answer"] - people.groupby("pair_id")["rating"].mean()
    return (
        test._asdict()
        | {
            "epsilon": inputs.epsilon,
            "order_consistency": main["consistent"].mean(),
            "asked": main["asked"].sum(),
            "blanks": main["blanks"].sum(),
            "modal_share": main["answer"].value_counts(normalize=True).max(),
        }
        | _bias(inputs, lean.dropna())
        | _catch(inputs, scale, answers)
        | _halo(inputs, scale, answers)
    )


def _bias(inputs: Inputs, lean: pd.Series) -> dict[str, float]:
    if lean.empty:
        return {}
    values = lean.to_numpy(float)
    weights = None if inputs.weights is None else inputs.weights[lean.index].to_numpy(float)
    with np.errstate(invalid="ignore"):
        mean = weighted(lambda counts: values @ counts / counts.sum(axis=0), weights)
        found = jackknife(mean, inputs.clusters[lean.index]).interval()
    return {"bias": float(found.estimate), "bias_low": float(found.ci_low), "bias_high": float(found.ci_high)}


def _catch(inputs: Inputs, scale: str, answers: pd.DataFrame) -> dict[str, float]:
    """By the rule that people are held to, which only a study's settings give."""
    caught = answers[answers.index.isin(inputs.catch_ids)].dropna(subset="answer")
    if not inputs.config or scale not in inputs.config.catch_answers or caught.empty:
        return {}
    question = next(each for each in inputs.config.scales if each.name == scale)
    passing = pd.Series(list(inputs.config.catch_answers[scale])).map(question.number)
    passed = caught["answer"].between(passing.min(), passing.max())
    if scale in inputs.preferences:  # Choosing the left side twice also joins to a tie.
        passed &= caught["consistent"] != 0
    return {"catch_pairs": len(caught), "catch_passed": passed.mean()}


def _halo(inputs: Inputs, scale: str, answers: pd.DataFrame) -> dict[str, float]:
    """The people's halo comparison, on the same pairs."""
    if scale not in inputs.graded:
        return {}

    def judged(kind: Kind) -> pd.DataFrame:
        pairs = inputs.rows(scale, kind, raw=True).drop_duplicates("pair_id").filter(["pair_id", WEIGHT])
        return pairs.assign(annotator="judge", rating=pairs["pair_id"].map(answers["answer"])).dropna(
            subset="rating"
        )

    halo, main = judged(Kind.HALO), judged(Kind.MAIN)
    try:
        baseline = main[main["pair_id"].isin(lowest_quartile(inputs))]
    except NotApplicable:
        return {}
    if halo.empty or baseline.empty:
        return {}
    found = halo_difference(halo, baseline, main)
    return {"halo": found["difference"], "halo_low": found["ci_low"], "halo_high": found["ci_high"]}
