"""Matching judges' answers to the rated pairs."""

from dataclasses import replace

import pandas as pd

from analysis.errors import InputError, listing, plural
from analysis.kinds import EPSILON, Level
from analysis.report.inputs import Inputs
from analysis.report.score_sets import JUDGE_PREFIX
from analysis.stats.stand_in import check_epsilon
from analysis.tables.judges import judge_answers
from analysis.tables.reader import Source, source_name
from analysis.tables.table import located

MAX_JUDGES = 100
# For a choice that no person made, and which therefore has no code.
UNSEEN_CHOICE = -1


def with_judges(inputs: Inputs, source: Source | None = None, epsilon: float = EPSILON) -> Inputs:
    """With the bundle's judges and those of `source`, which replace any of the same name."""
    check_epsilon(epsilon)
    found = []
    if source is not None:
        found.append(_read(inputs, source))
    if inputs.bundle and len(inputs.bundle.judges):
        stored = _read(inputs, inputs.bundle.judges, strict=False)
        found.append(stored[~stored["judge"].isin(found[0]["judge"])] if found else stored)
    if not found:
        return inputs
    answers = pd.concat(found, ignore_index=True)
    if (count := answers["judge"].nunique()) > MAX_JUDGES:
        raise InputError(
            f"There are {count:,} judges; the limit is {MAX_JUDGES}. Check the annotator column."
        )
    if taken := [name for name in answers["judge"].unique() if JUDGE_PREFIX + name in inputs.scores]:
        raise InputError(f"The scores already have a metric {JUDGE_PREFIX}{taken[0]}. Rename that column.")
    if inputs.has_annotators and (both := sorted(set(answers["judge"]) & set(inputs.main["annotator"]))):
        raise InputError(
            f"{listing(both)} is both a judge and an annotator. Take a judge's rows out of the ratings, "
            "since they would count as a person's."
        )
    return replace(inputs, judges=answers, epsilon=epsilon, notes=[*inputs.notes, *_gaps(inputs, answers)])


def _read(inputs: Inputs, source: Source, strict: bool = True) -> pd.DataFrame:
    name = "judges.csv" if isinstance(source, pd.DataFrame) else source_name(source)
    levels = {scale: inputs.level(scale) for scale in inputs.scales}
    answers = judge_answers(source, levels, inputs.codes)
    if strict and not answers["pair_id"].isin(inputs.prompts.index).any():
        raise located(
            name,
            f"no {inputs.item} here matches a rated one. It has {listing(answers['pair_id'].unique(), 3)}; "
            f"the ratings have {listing(inputs.prompts.index, 3)}. Write the ids alike in both files.",
        )
    parts = [
        _as_numbers(inputs, str(scale), rows, name) for scale, rows in answers.groupby("scale", sort=False)
    ]
    return pd.concat(parts).astype({"answer": float})


def _as_numbers(inputs: Inputs, scale: str, rows: pd.DataFrame, name: str) -> pd.DataFrame:
    if inputs.level(scale) == Level.NOMINAL:
        codes = {label.casefold(): code for label, code in inputs.codes.get(scale, {}).items()}
        coded = rows["answer"].map(lambda label: codes.get(label.casefold(), UNSEEN_CHOICE), "ignore")
        return rows.assign(answer=coded)
    if scale in inputs.graded and scale in inputs.limits:
        low, high = inputs.limits[scale]
        if len(off := rows[(rows["answer"] < low) | (rows["answer"] > high)]):
            first = off.iloc[0]
            raise located(
                name,
                f"{first['judge']}'s {scale} for {first['pair_id']} is outside {low:g} to {high:g}. "
                "A judge must answer on the people's scale; give other scores with --metrics.",
            )
    return rows


def _gaps(inputs: Inputs, answers: pd.DataFrame) -> list[str]:
    rated = inputs.prompts.index
    asked = answers[answers["pair_id"].isin(rated)].groupby("judge")["pair_id"].nunique()
    return [
        f"The judge {judge} was asked about {count:,} of {plural(len(rated), f'rated {inputs.item}')}, "
        "and its figures rest on those."
        for judge, count in asked.reindex(answers["judge"].unique(), fill_value=0).items()
        if count < len(rated)
    ]
