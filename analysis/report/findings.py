"""The findings in plain sentences. No claim rests on a point estimate alone."""

from bisect import bisect_right
from math import ceil

import pandas as pd

from analysis.errors import plural
from analysis.kinds import Level
from analysis.rendering.display import coefficient, estimate, interval_words, number, percent, series
from analysis.rendering.results import Finding
from analysis.report.annotators import was_checked
from analysis.report.checks import TRAITS, Effect, Variant
from analysis.report.contrasts.findings import contrast_findings
from analysis.report.grouping import verdicts
from analysis.report.inputs import Inputs
from analysis.report.judges.findings import judge_findings
from analysis.report.ranking.findings import ranking_findings
from analysis.report.results import OUTCOME, Results
from analysis.stats.chance import Chance, against_chance
from analysis.stats.correlation import Verdict
from analysis.stats.regression import Fit
from analysis.stats.resampling import LEVEL, benjamini_hochberg
from analysis.tables.caveats import Caveat

# The customary words for an intraclass correlation, and where each of the later ones starts.
GRADES, GRADE_STARTS = ("poor", "moderate", "good", "excellent"), (0.5, 0.75, 0.9)
SIMULATED = "Simulated ratings. A program gave them, not people: nothing here is evidence about a metric."
CHANCE = {
    Chance.ABOVE: "that is above chance: shuffled ratings seldom agree as well",
    Chance.BELOW: "that is below chance",
    Chance.UNCLEAR: "that cannot be told from chance",
    Chance.UNTESTABLE: "too few ratings vary to test that against chance",
}


def warnings(inputs: Inputs) -> list[str]:
    """What a reader must know before any number."""
    found = [SIMULATED] if Caveat.SIMULATED in inputs.caveats else []
    if Caveat.UNFINISHED in inputs.caveats:
        seats = "some seats"
        if inputs.bundle:
            filled, total = (inputs.bundle.manifest.get(key, 0) for key in ("seats_counted", "seats"))
            seats = f"{filled:,} of {plural(total, 'seat')}"
        found.append(f"Unfinished study. The ratings of only {seats} count, so the numbers may change.")
    return found


def findings(inputs: Inputs, results: Results) -> list[Finding]:
    """A topic and its sentences, for each topic that these data speak to."""
    headings, results = inputs.headings, results.with_headings(inputs.headings)
    found = contrast_findings(inputs, results.contrasts)
    found += ranking_findings(results.models, results.model_correlations)
    found.append(("Agreement", _agreement(inputs, results)))
    scored = [headings[scale] for scale in inputs.ordered if len(inputs.score_set(scale).scores.columns)]
    found += [(f"Metrics for {scale}", _metrics(results, scale, inputs.item)) for scale in scored]
    found += judge_findings(inputs, results.judge_tests)
    if len(results.traits):
        found += [
            (f"What wins on {scale}", _traits(cells))
            for scale, cells in results.traits.groupby("scale", sort=False)
        ]
    if len(results.regression):
        found.append(
            (f"What {headings[OUTCOME]} ratings follow", _regression(results.regression, headings[OUTCOME]))
        )
    if len(results.halo):
        found.append(("Halo", _halo(results.halo, headings.get("form", ""))))
    if len(results.presentation):
        found.append(("Side and order", _presentation(results.presentation)))
    if len(results.annotator_checks):
        found.append(("Annotators", _annotators(results, inputs.item)))
    return [(topic, text) for topic, text in found if text]


def _agreement(inputs: Inputs, results: Results) -> str:
    alphas = results.reported_alphas
    sentences: list[str] = []
    defined = alphas.dropna(subset="estimate")
    for level, group in defined.groupby("level", sort=False):
        values = series((f"{coefficient(cell.estimate)} for {cell.Index}" for cell in group.itertuples()), 12)
        subject = (
            "Single ratings, as z-scores,"
            if inputs.standardize and level != Level.NOMINAL
            else "Single ratings"
        )
        meaning = "" if sentences else ", where 0 is chance and 1 is perfect"
        article = "a" if level == Level.NOMINAL else "an"
        sentences.append(f"{subject} agreed with {article} {level} alpha of {values}{meaning}.")
    sentences += _chance(inputs, defined)
    for note, undefined in alphas[alphas["estimate"].isna()].groupby("note"):
        sentences.append(f"For {series(undefined.index)}, alpha is {note[0].lower()}{note[1:]}")
    exact = results.statistic("exact")["estimate"]
    # Alpha is near 0 when almost every rating is the same, however well people match.
    for scale in exact.index[(exact >= 0.8) & (alphas["estimate"] < 0.4)]:
        sentences.append(f"Ratings of {scale} barely vary, and {percent(exact[scale])} match exactly.")

    two_way = results.statistic("icc_q_k")
    of_mean = two_way.where(two_way["estimate"].notna(), results.statistic("icc_1_k"), axis=0)
    if len(of_mean := of_mean.dropna(subset="ci_low")):
        shown = of_mean["estimate"].apply(number, unlike=(*GRADE_STARTS, 1))
        grades = (f"{_grade(cell)} for {scale} ({shown[scale]})" for scale, cell in of_mean.iterrows())
        whose = inputs.item if inputs.weights is None else f"shared {inputs.item}"
        sentences.append(f"The reliability of a {whose}'s mean rating is {series(grades, 12)}.")
    return " ".join(sentences)


def _chance(inputs: Inputs, alphas: pd.DataFrame) -> list[str]:
    """A sentence on chance agreement for each scale whose alpha is not clearly above zero."""
    names = {heading: name for name, heading in inputs.headings.items()}
    found = {
        scale: against_chance(inputs.rows(names[scale]), cell["ci_low"], cell["ci_high"], cell["level"])
        for scale, cell in alphas[~(alphas["ci_low"] > 0)].iterrows()
    }
    return [
        f"For {series(scales)}, {wording}."
        for chance, wording in CHANCE.items()
        if (scales := [scale for scale in found if found[scale] is chance])
    ]


def _grade(cell: pd.Series) -> str:
    ends = (GRADES[bisect_right(GRADE_STARTS, cell[end])] for end in ("ci_low", "ci_high"))
    return " to ".join(dict.fromkeys(ends))


def _metrics(results: Results, scale: str, item: str) -> str:
    cells, verdict = results.ranked(scale), verdicts(results, scale)
    if cells.empty:
        return "No correlation could be computed, so no metric was tested. The table gives the reasons."
    leading = list(verdict.index[verdict == Verdict.TIED])
    sentences = [_leaders(cells, verdict, item, *leading)] if leading else []
    top, largest = cells.iloc[0], cells.index[0]
    if largest not in leading:
        if not leading:
            sentences.append(f"Too few {item}s vary to test any metric soundly.")
        sentences.append(
            f"The largest correlation, ρ = {coefficient(top['estimate'])} for {largest}, "
            "has no interval to judge it by."
        )
    if undefined := results.correlations.query("scale == @scale")["metric"].nunique() - len(cells):
        sentences.append(f"For {plural(undefined, 'other metric')}, no correlation could be computed.")
    return " ".join(sentences)


def _leaders(cells: pd.DataFrame, verdict: pd.Series, item: str, best: str, *tied: str) -> str:
    top, clear = cells.loc[best], cells["p_adjusted"] < LEVEL
    interval = _interval(top) if pd.notna(top["ci_low"]) else "too strong for an interval"
    value = f"ρ = {_value(top)}, {interval}"
    if top["n"] < 0.8 * cells["n"].max():
        value += f", on only {plural(int(top['n']), item)}"
    tracking = int(clear.sum())
    if len(cells) == 1:
        verb = "runs against" if top["estimate"] < 0 else "tracks"
        return f"{best} {verb if tracking else 'shows no clear link with'} these ratings ({value})."
    if not tracking:
        return (
            f"None of the {len(cells)} metrics shows a clear link once the number of tests is allowed for. "
            f"Even that of {best} ({value}) may be chance. A larger study could still find one."
        )
    text = f"{tracking} of {len(cells)} metrics {'shows' if tracking == 1 else 'show'} a clear link. "
    text += "The strongest here" if best == cells.index[0] else "The strongest with an interval"
    text += f" is {best}{', inversely' if top['estimate'] < 0 else ''} ({value})"
    if not clear[best]:
        text += ", which may be chance"
    if tied:
        return f"{text}, but the study cannot tell it apart from {series(tied)}."
    compared = (verdict == Verdict.BEHIND).any()
    return f"{text}, ahead of every other that could be compared." if compared else f"{text}."


def _regression(table: pd.DataFrame, outcome: str) -> str:
    slopes = table[(table["model"] == Fit.CORRECTED) & table["p"].notna()].set_index("predictor")
    clear = slopes["p"] < LEVEL
    parts = [
        f"one point of {name} goes with {_value(cell)} points of {outcome} ({_interval(cell)})"
        for name, cell in slopes[clear].iterrows()
    ]
    sentences = [f"With the other scales held level, {series(parts)}."] if parts else []
    sentences += [
        f"Whether {name} adds anything is open (slope {_value(cell)}, {_interval(cell)})."
        for name, cell in slopes[~clear].iterrows()
    ]
    untested = table.loc[(table["model"] == Fit.CORRECTED) & table["p"].isna(), "predictor"]
    if len(untested):
        sentences.append(f"The parts of {series(untested)} could not be estimated from these ratings.")
    return " ".join(sentences)


def _halo(table: pd.DataFrame, form: str) -> str:
    """Halo pairs are chosen to match in form, so the question is what happens to the other ratings."""
    asked = table[(table["scale"] != form) & table["p"].notna()].set_index("scale")
    if asked.empty:
        return ""
    changes = series(
        f"{_value(cell, 'difference', signed=True)} points on {scale} ({_interval(cell)})"
        for scale, cell in asked.iterrows()
    )
    pairs = plural(int(asked["halo_pairs"].max()), "pair")
    text = f"Against other dissimilar pairs, the {pairs} chosen to match in form alone scored {changes}."
    if len(raised := asked.index[asked["ci_low"] > 0]):
        return f"{text} That suggests that matching form raises ratings of {series(raised)}."
    if (asked["ci_high"] > 0).any():
        return f"{text} That neither shows nor rules out that matching form raises ratings."
    return text


def _traits(table: pd.DataFrame) -> str:
    cells = table.dropna(subset="estimate")
    sentences = [
        f"{TRAITS[cell.trait].capitalize()} won {percent(cell.estimate)} of answers "
        f"({interval_words(cell.ci_low, cell.ci_high, percent)})."
        for cell in cells.itertuples()
    ]
    if len(unclear := cells.loc[~(cells["p_adjusted"] < LEVEL), "trait"]):
        sentences.append(f"For {series(unclear)}, that cannot be told from 50%.")
    if (table["p_adjusted"] < LEVEL).any():
        sentences.append("That shows what goes with winning, not what causes it.")
    return " ".join(sentences)


def _presentation(table: pd.DataFrame) -> str:
    """The pull of the left side, and any other effect that is significant after adjustment."""
    causes = {
        Effect.SIDE: "when the responses changed sides",
        Effect.ORDER: "from the first item to the last",
    }
    sentences = []
    for (_, cell), is_clear in zip(table.iterrows(), benjamini_hochberg(table["p"]) < LEVEL, strict=True):
        if cell["effect"] == Effect.LEFT:
            sentences.append(_left_pull(cell, is_clear))
        elif is_clear:
            sentences.append(
                f"Ratings of {cell['scale']} moved by {_value(cell, signed=True)} points "
                f"{causes[cell['effect']]} ({_interval(cell)})."
            )
    return " ".join(sentences)


def _left_pull(cell: pd.Series, is_clear: bool) -> str:
    share, low, high = (1 + cell[["estimate", "ci_low", "ci_high"]]) / 2
    interval = f" ({interval_words(max(low, 0), min(high, 1), percent)})" if pd.notna(low) else ""
    text = f"On {cell['scale']}, the left response won {percent(share)} of answers{interval}"
    if is_clear:
        return f"{text}: raters lean {'left' if share > 0.5 else 'right'}."
    return f"{text}, which shows no clear pull of either side." if interval else f"{text}."


def _annotators(results: Results, item: str) -> str:
    people = results.annotator_checks
    kept = people[people["counted"]]
    flagged, everyone = int((kept["flags"] != "").sum()), plural(len(kept), "counted annotator")
    text = f"Of {everyone}, {flagged or 'none'} raised a quality flag."
    if (unchecked := int((~was_checked(kept)).sum())) == len(kept):
        text = f"The {everyone} rated too few {item}s for any quality check."
    elif unchecked:
        text += f" For {unchecked:,} of them, there are too few ratings for any check."
    table = results.sensitivity.reindex(columns=["variant", "statistic", "change"])
    changes = table.loc[
        (table["variant"] == Variant.WITHOUT_FLAGGED) & (table["statistic"] == "spearman"), "change"
    ]
    if changes.notna().any():
        most = ceil(100 * changes.abs().max()) / 100
        text += f" Leaving flagged annotators out moves no correlation by more than {number(most)}."
    if left := len(people) - len(kept):
        text += f" The ratings of {plural(left, 'other')} are not counted."
    return text


def _value(cell: pd.Series, column: str = "estimate", signed: bool = False) -> str:
    return estimate(cell[column], cell["ci_low"], cell["ci_high"], signed)


def _interval(cell: pd.Series) -> str:
    return interval_words(cell["ci_low"], cell["ci_high"])
