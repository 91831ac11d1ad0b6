"""The tables that test whether the ratings can be trusted: controls, presentation and sensitivity."""

from enum import StrEnum

import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.kinds import Kind
from analysis.report.annotators import ANONYMOUS, leniency
from analysis.report.inputs import Inputs, NotApplicable, z_scores
from analysis.stats import controls
from analysis.stats.alpha import alpha
from analysis.stats.correlation import spearman_table


class Effect(StrEnum):
    SIDE = "side"  # ratings with the responses swapped, minus those without
    ORDER = "order"  # the last item minus the first


class Variant(StrEnum):
    """A treatment of the raters in the sensitivity analysis."""

    AS_REPORTED = "as reported"
    LENIENCY = "adjusted for leniency"
    RAW = "raw ratings"
    Z_SCORES = "per-rater z-scores"
    WITHOUT_FLAGGED = "without flagged raters"


def halo_pairs(inputs: Inputs) -> pd.DataFrame:
    rows = pd.concat(inputs.rows(scale, Kind.HALO).assign(scale=scale) for scale in inputs.scales)
    if rows.empty:
        raise NotApplicable("There are no halo pairs.")
    return rows.groupby(["pair_id", "scale"], sort=False)["rating"].agg(n="size", mean="mean").reset_index()


def halo(inputs: Inputs) -> pd.DataFrame:
    scales = halo_pairs(inputs)["scale"].unique()
    lowest, records = _lowest_quartile(inputs), []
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
        raise NotApplicable("Nobody rated a pair twice.")
    return table[table["n"] > 0]


def presentation(inputs: Inputs) -> pd.DataFrame:
    """The size of each `Effect` on each scale."""
    if not inputs.bundle or not inputs.config or inputs.bundle.trials.empty:
        raise NotApplicable("Only a study's export records the side and position of each pair.")
    trials = inputs.bundle.trials
    last = trials.groupby("round")["position"].transform("max")
    trials = trials.assign(side=trials["swapped"], order=(trials["position"] - 1) / (last - 1).clip(lower=1))
    records = []
    for number, round_ in enumerate(inputs.config.schedule, start=1):
        shown = trials[(trials["round"] == number) & (trials["kind"] == Kind.MAIN)]
        for scale in (scale for scale in round_.scales if scale in inputs.scales):
            rows = inputs.rows(scale, raw=True).merge(shown, on=["annotator", "pair_id"])
            if rows["pair_id"].duplicated().any():
                records += [
                    {"scale": scale, "effect": effect} | controls.presentation_effect(rows, effect)
                    for effect in Effect
                ]
    if not records:
        raise NotApplicable("No pair has more than one rating.")
    return pd.DataFrame(records)


def sensitivity(inputs: Inputs, annotators: pd.DataFrame) -> pd.DataFrame:
    """Alpha and each Spearman correlation under other defensible treatments of the raters."""
    if not inputs.has_annotators:
        raise NotApplicable(ANONYMOUS)
    who, raw = inputs.main["annotator"], inputs.values.loc[inputs.main.index]
    variants = {Variant.AS_REPORTED: inputs.analysed, Variant.LENIENCY: raw - leniency(inputs, raw=True)}
    variants |= {Variant.RAW: raw} if inputs.standardize else {Variant.Z_SCORES: z_scores(raw, who)}
    flagged = who.isin(annotators.loc[annotators["flags"] != "", "annotator"])
    if flagged.any():
        variants[Variant.WITHOUT_FLAGGED] = inputs.analysed.mask(flagged, axis=0)

    parts = []
    for variant, values in variants.items():
        rho = spearman_table(inputs.main_scores, inputs.means_of(values))
        rho = rho.rename(columns={"first": "metric", "second": "scale"}).assign(statistic="spearman")
        pairs = inputs.main["pair_id"]
        alphas = pd.DataFrame(
            {"scale": scale, "n": (column.groupby(pairs).count() > 1).sum(), "estimate": alpha(pairs, column)}
            for scale, column in values.reindex(pairs.index).items()
        ).assign(statistic="alpha_ordinal", metric="")
        parts.append(pd.concat([alphas, rho], ignore_index=True).assign(variant=variant))
    table = pd.concat(part.assign(change=part["estimate"] - parts[0]["estimate"]) for part in parts)
    columns = ["variant", "scale", "statistic", "metric", "n", "estimate", "change"]
    return table[columns].astype({"n": int, "estimate": float, "change": float}).reset_index(drop=True)


def _lowest_quartile(inputs: Inputs) -> pd.Index:
    """The main pairs that halo pairs are compared with: those as dissimilar as they are."""
    strata = inputs.texts.reindex(inputs.means.index, columns=["stratum"])["stratum"].dropna()
    if len(strata):
        return strata.index[strata == strata.min()]
    metric = (inputs.config.design if inputs.config else DesignSettings()).stratify_by
    if metric not in inputs.scores:
        raise NotApplicable(f"Without the metric {metric}, there is no lowest quartile to compare with.")
    scores = inputs.main_scores[metric]
    return scores.index[scores <= scores.quantile(0.25)]
