"""The tables that test whether the ratings can be trusted: controls, biases and sensitivity."""

from enum import StrEnum

import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.kinds import Kind, Level, StudyKind
from analysis.rendering.display import series
from analysis.report.annotators import ANONYMOUS, leniency
from analysis.report.inputs import UNORDERED, Inputs, NotApplicable, z_scores
from analysis.stats import controls
from analysis.stats.alpha import REPORTED_ALPHA, alpha
from analysis.stats.preferences import left_pull, trait_win_rate
from analysis.stats.resampling import benjamini_hochberg

# The metrics of one response that are known to sway preferences, and the response that has more of each.
TRAITS = {
    "length": "the longer response",
    "list_density": "the response with more lists",
    "emphasis_density": "the response with more emphasis",
}


class Effect(StrEnum):
    SIDE = "side"  # ratings with the responses swapped, minus those without
    ORDER = "order"  # the last item minus the first
    LEFT = "left"  # the share of preferences for the left response, minus that for the right


class Variant(StrEnum):
    """A treatment of the raters in the sensitivity analysis."""

    AS_REPORTED = "as reported"
    LENIENCY = "adjusted for leniency"
    RAW = "raw ratings"
    Z_SCORES = "per-rater z-scores"
    WITHOUT_FLAGGED = "without flagged raters"


def halo_pairs(inputs: Inputs) -> pd.DataFrame:
    parts = [inputs.rows(scale, Kind.HALO).assign(scale=scale) for scale in inputs.graded]
    if not parts or (rows := pd.concat(parts)).empty:
        raise NotApplicable("There are no halo pairs.")
    return rows.groupby(["pair_id", "scale"], sort=False)["rating"].agg(n="size", mean="mean").reset_index()


def halo(inputs: Inputs) -> pd.DataFrame:
    scales = halo_pairs(inputs)["scale"].unique()
    lowest, records = lowest_quartile(inputs), []
    for scale in scales:
        main = inputs.rows(scale, raw=True)
        if len(baseline := main[main["pair_id"].isin(lowest)]):
            records.append(
                {"scale": scale} | controls.halo_difference(inputs.rows(scale, Kind.HALO), baseline, main)
            )
    if not records:
        raise NotApplicable("No main pair of the lowest quartile has a counted rating.")
    return pd.DataFrame(records)


def consistency(inputs: Inputs) -> pd.DataFrame:
    if not inputs.has_annotators:
        raise NotApplicable(ANONYMOUS)
    table = pd.DataFrame(
        {"scale": scale} | controls.retest(inputs.rows(scale, raw=True), inputs.rows(scale, Kind.REPEAT))
        for scale in inputs.scales
    )
    if not table["n"].any():
        raise NotApplicable(f"Nobody rated a {inputs.item} twice.")
    # A choice has no distances, and only points have a next one.
    table["within_one"] = table["within_one"].where(table["scale"].isin(inputs.scales_at(Level.ORDINAL)))
    table.loc[~table["scale"].isin(inputs.ordered), ["mean_absolute_difference", "mean_change"]] = float(
        "nan"
    )
    return table[table["n"] > 0]


def presentation(inputs: Inputs) -> pd.DataFrame:
    """The size of each `Effect` that applies, on each scale."""
    records = []
    for scale in inputs.ordered:
        rows = inputs.shown(scale)
        both_ways = "swapped" in rows and rows["swapped"].nunique() == 2
        if scale in inputs.preferences:
            records += [{"scale": scale, "effect": Effect.LEFT} | left_pull(rows)] if both_ways else []
        elif "order" in rows and rows["pair_id"].duplicated().any():
            causes = {Effect.SIDE: "swapped"} if inputs.kind != StudyKind.SINGLE else {}
            records += [
                {"scale": scale, "effect": effect} | controls.presentation_effect(rows, column)
                for effect, column in (causes | {Effect.ORDER: "order"}).items()
            ]
    if records:
        return pd.DataFrame(records)
    if inputs.preferences:
        raise NotApplicable("It needs pairs shown both ways round, and a column swapped that says which.")
    if not inputs.bundle:
        raise NotApplicable(f"Only a study's export records how each {inputs.item} was shown.")
    raise NotApplicable(f"No {inputs.item} has more than one rating." if inputs.ordered else UNORDERED)


def traits(inputs: Inputs) -> pd.DataFrame:
    """How often the response with more of each of `TRAITS` is preferred."""
    if not inputs.preferences:
        raise NotApplicable("There is no preference.")
    records = [
        {"scale": scale, "trait": trait} | trait_win_rate(inputs.rows(scale), lead)
        for scale in inputs.preferences
        for trait, lead in inputs.score_set(scale).scores.filter(list(TRAITS)).items()
    ]
    if not records:
        raise NotApplicable(f"It needs each response's own {series(TRAITS)}, as NAME_a and NAME_b.")
    table = pd.DataFrame(records, columns=["scale", "trait", "n", "estimate", "ci_low", "ci_high", "p"])
    note = table["n"].eq(0).map({True: "Undefined: no two responses differ in it.", False: ""})
    return table.assign(p_adjusted=benjamini_hochberg(table["p"]), note=note)


def sensitivity(inputs: Inputs, annotators: pd.DataFrame) -> pd.DataFrame:
    """Alpha and each Spearman correlation under other defensible treatments of the raters."""
    if not inputs.has_annotators:
        raise NotApplicable(ANONYMOUS)
    who, raw = inputs.main["annotator"], inputs.values.loc[inputs.main.index, inputs.graded]
    variants = {Variant.AS_REPORTED: inputs.analysed}
    if inputs.graded:
        variants[Variant.LENIENCY] = raw - leniency(inputs, raw=True)[inputs.graded]
        variants |= {Variant.RAW: raw} if inputs.standardize else {Variant.Z_SCORES: z_scores(raw, who)}
    flagged = who.isin(annotators.loc[annotators["flags"] != "", "annotator"])
    if flagged.any():
        variants[Variant.WITHOUT_FLAGGED] = inputs.analysed.mask(flagged, axis=0)
    if len(variants) == 1:
        raise NotApplicable("Nobody is flagged, and the other treatments are for points and sliders.")

    key = ["scale", "statistic", "metric"]
    parts = {
        variant: _headline_figures(inputs, values).set_index(key) for variant, values in variants.items()
    }
    reported = parts[Variant.AS_REPORTED]["estimate"]
    table = pd.concat(
        {variant: part.assign(change=part["estimate"] - reported) for variant, part in parts.items()},
        names=["variant"],
    )
    return table.reset_index().astype({"n": int, "estimate": float, "change": float})


def _headline_figures(inputs: Inputs, values: pd.DataFrame) -> pd.DataFrame:
    pairs, means = inputs.main["pair_id"], inputs.means_of(values)
    alphas = pd.DataFrame(
        {
            "scale": scale,
            "statistic": f"alpha_{REPORTED_ALPHA[inputs.level(scale)]}",
            "metric": "",
            "n": (column.groupby(pairs).count() > 1).sum(),
            "estimate": alpha(pairs, column, inputs.level(scale)),
        }
        for scale, column in values.reindex(pairs.index).items()
    )
    rho = (
        each.spearman(each.scores, means.filter(each.means.columns))
        .rename(columns={"first": "metric", "second": "scale"})
        .assign(statistic="spearman")
        for each in inputs.score_sets
        if each.means.columns.isin(means).any()
    )
    return pd.concat([alphas, *rho])


def lowest_quartile(inputs: Inputs) -> pd.Index:
    """The main pairs that halo pairs are compared with: those as dissimilar as they are."""
    strata = inputs.texts.reindex(inputs.means.index, columns=["stratum"])["stratum"].dropna()
    if len(strata):
        return strata.index[strata == strata.min()]
    metric = (inputs.config.design if inputs.config else DesignSettings()).stratify_by
    if metric not in inputs.scores:
        raise NotApplicable(f"Without the metric {metric}, there is no lowest quartile to compare with.")
    scores = inputs.main_scores[metric]
    return scores.index[scores <= scores.quantile(0.25)]
