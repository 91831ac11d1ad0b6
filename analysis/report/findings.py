"""The findings in plain sentences. Each claim rests on an interval or an adjusted p, never on a point."""

from bisect import bisect_right
from math import ceil

import pandas as pd

from analysis.errors import counted
from analysis.report.checks import WITHOUT_FLAGGED
from analysis.report.display import number, percent, series
from analysis.report.grouping import leaders
from analysis.report.results import OUTCOME, Results
from analysis.report.study import Study
from analysis.stats.resampling import LEVEL, benjamini_hochberg

# The customary words for an intraclass correlation, and where each of the later ones starts.
GRADES, GRADE_STARTS = ("poor", "moderate", "good", "excellent"), (0.5, 0.75, 0.9)
SIMULATED = "Simulated ratings. A program gave them, not people: nothing here is evidence about a metric."


def warnings(study: Study) -> list[str]:
    """What a reader must know before any number."""
    manifest, found = study.bundle.manifest if study.bundle else {}, []
    if manifest.get("simulated"):
        found.append(SIMULATED)
    if not manifest.get("finished", True):
        seats = f"{manifest.get('seats_counted', 0):,} of {counted(manifest.get('seats', 0), 'seat')}"
        found.append(f"Unfinished study. The ratings of only {seats} count, so the numbers may change.")
    return found


def findings(study: Study, results: Results) -> list[tuple[str, str]]:
    """A topic and its sentences, for each topic that these data speak to."""
    found = [("Agreement", _agreement(results, study.standardize))]
    if "correlations" not in results.omitted:
        found += [(f"Metrics for {scale}", _metrics(results, scale)) for scale in study.scales]
    if len(results.regression):
        found.append((f"What {OUTCOME} ratings follow", _regression(results.regression)))
    if len(results.halo):
        found.append(("Halo", _halo(results.halo)))
    if len(results.presentation):
        found.append(("Side and order", _presentation(results.presentation)))
    if len(results.annotator_checks):
        found.append(("Annotators", _annotators(results)))
    return [(topic, text) for topic, text in found if text]


def _agreement(results: Results, standardized: bool) -> str:
    cells = {name: part.set_index("scale") for name, part in results.agreement.groupby("statistic")}
    alphas, sentences = cells["alpha_ordinal"], []
    if len(defined := alphas.dropna(subset="estimate")):
        values = series((f"{number(cell.estimate)} for {cell.Index}" for cell in defined.itertuples()), 12)
        subject = "Single ratings, as z-scores," if standardized else "Single ratings"
        sentences.append(
            f"{subject} agreed with an ordinal alpha of {values}, where 0 is chance and 1 is perfect."
        )
    if len(doubtful := defined[defined["ci_low"] <= 0]):
        sentences.append(f"For {series(doubtful.index)}, that cannot be told from chance.")
    for note, undefined in alphas[alphas["estimate"].isna()].groupby("note"):
        sentences.append(f"For {series(undefined.index)}, alpha is {note[0].lower()}{note[1:]}")
    exact = cells["exact"]["estimate"]
    # Alpha is near 0 when almost every rating is the same, however well people match.
    for scale in exact.index[(exact >= 0.8) & ~(alphas["estimate"] >= 0.4)]:
        sentences.append(f"Ratings of {scale} barely vary, and {percent(exact[scale])} match exactly.")

    of_mean = cells["icc_q_k"].where(cells["icc_q_k"]["estimate"].notna(), cells["icc_1_k"], axis=0)
    if len(of_mean := of_mean.dropna(subset="ci_low")):
        grades = (
            f"{_grade(cell)} for {scale} ({number(cell['estimate'])})" for scale, cell in of_mean.iterrows()
        )
        sentences.append(f"The reliability of a pair's mean rating is {series(grades, 12)}.")
    return " ".join(sentences)


def _grade(cell: pd.Series) -> str:
    ends = (GRADES[bisect_right(GRADE_STARTS, cell[end])] for end in ("ci_low", "ci_high"))
    return " to ".join(dict.fromkeys(ends))


def _metrics(results: Results, scale: str) -> str:
    cells, leading = results.ranked(scale), leaders(results, scale)
    text = _leaders(cells, *leading) if leading else "These data cannot show which metrics track it."
    if len(cells) and cells.index[0] not in leading:
        rho = number(cells["estimate"].iloc[0])
        text += f" The largest correlation, ρ = {rho} for {cells.index[0]}, has no interval to judge it by."
    return text


def _leaders(cells: pd.DataFrame, best: str, *tied: str) -> str:
    top, tracking = cells.loc[best], int((cells["p_adjusted"] < LEVEL).sum())
    value = f"ρ = {number(top['estimate'])}, {_interval(top)}"
    if top["n"] < 0.8 * cells["n"].max():
        value += f", on only {counted(int(top['n']), 'pair')}"
    if len(cells) == 1:
        verb = "runs against" if top["estimate"] < 0 else "tracks"
        return f"{best} {verb if tracking else 'shows no clear link with'} these ratings ({value})."
    if not tracking:
        return (
            f"None of the {len(cells)} metrics shows a clear link once the number of tests is allowed for. "
            f"Even that of {best} ({value}) may be chance. A larger study could still find one."
        )
    text = f"{tracking} of {len(cells)} metrics {'shows' if tracking == 1 else 'show'} a clear link. "
    text += f"The strongest here is {best}{', inversely' if top['estimate'] < 0 else ''} ({value})"
    if not top["p_adjusted"] < LEVEL:
        text += ", which may be chance"
    if tied:
        return f"{text}, but the study cannot tell it apart from {series(tied)}."
    compared = cells["ci_low"].notna().sum() > 1
    return f"{text}, ahead of every other that could be compared." if compared else f"{text}."


def _regression(table: pd.DataFrame) -> str:
    slopes = table[(table["model"] == "corrected") & table["p"].notna()].set_index("predictor")
    clear = slopes["p"] < LEVEL
    parts = [
        f"one point of {name} goes with {number(cell['estimate'])} points of {OUTCOME} ({_interval(cell)})"
        for name, cell in slopes[clear].iterrows()
    ]
    sentences = [f"With the other scales held level, {series(parts)}."] if parts else []
    sentences += [
        f"Whether {name} adds anything is open (slope {number(cell['estimate'])}, {_interval(cell)})."
        for name, cell in slopes[~clear].iterrows()
    ]
    return " ".join(sentences)


def _halo(table: pd.DataFrame) -> str:
    """Halo pairs are chosen to match in form, so the question is what happens to the other ratings."""
    asked = table[(table["scale"] != "form") & table["p"].notna()].set_index("scale")
    if asked.empty:
        return ""
    changes = series(
        f"{number(cell['difference'], signed=True)} points on {scale} ({_interval(cell)})"
        for scale, cell in asked.iterrows()
    )
    pairs = counted(int(asked["halo_pairs"].max()), "pair")
    text = f"Against other dissimilar pairs, the {pairs} chosen to match in form alone scored {changes}."
    if len(raised := asked.index[asked["ci_low"] > 0]):
        return f"{text} That suggests that matching form raises ratings of {series(raised)}."
    if (asked["ci_high"] > 0).any():
        return f"{text} That neither shows nor rules out that matching form raises ratings."
    return text


def _presentation(table: pd.DataFrame) -> str:
    """Said only when there is something to say."""
    clear = table[benjamini_hochberg(table["p"]) < LEVEL]
    causes = {"side": "when the responses changed sides", "order": "from the first item to the last"}
    return " ".join(
        f"Ratings of {cell['scale']} moved by {number(cell['estimate'], signed=True)} points "
        f"{causes[cell['effect']]} ({_interval(cell)})."
        for _, cell in clear.iterrows()
    )


def _annotators(results: Results) -> str:
    people = results.annotator_checks
    kept = people[people["counted"]]
    flagged = int((kept["flags"] != "").sum())
    text = f"Of {counted(len(kept), 'counted annotator')}, {flagged or 'none'} raised a quality flag."
    table = results.sensitivity
    changes = table.loc[(table["variant"] == WITHOUT_FLAGGED) & (table["statistic"] == "spearman"), "change"]
    if changes.notna().any():
        most = ceil(100 * changes.abs().max()) / 100
        text += f" Leaving flagged annotators out moves no correlation by more than {number(most)}."
    if left := len(people) - len(kept):
        text += f" The ratings of {counted(left, 'other')} are not counted."
    return text


def _interval(cell: pd.Series) -> str:
    return f"95% interval {number(cell['ci_low'])} to {number(cell['ci_high'])}"
