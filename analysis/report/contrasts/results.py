"""The table of named comparisons, and that of correlations corrected for noise."""

from collections.abc import Sequence

import pandas as pd

from analysis.errors import InputError, suggest
from analysis.report.inputs import Inputs, NotApplicable, by_scale
from analysis.report.score_sets import score_sets
from analysis.stats import attenuation, contrast
from analysis.stats.correlation import MIN_OFF_MODE
from analysis.tables.options import split_list

Comparison = tuple[str, str]
# One pair of names or several. A pair may also be written as `mine,baseline`.
Compare = Sequence[str] | Sequence[Sequence[str]]
# A table of scores is taken for the pool only if it has this share of the rows that it should have.
POOL_SHARE = 0.8


def named_comparisons(inputs: Inputs, compare: Compare | None) -> list[Comparison]:
    """The one that the study was designed for, and then those that are asked for."""
    given: list[Sequence[str]] = [compare] if isinstance(compare, str) else list(compare or ())
    if given and all(isinstance(name, str) and ("," not in name or name in inputs.metrics) for name in given):
        given = [list(map(str, given))]
    found = [inputs.planned_comparison] if inputs.planned_comparison else []
    for each in given:
        names = split_list(each) if isinstance(each, str) else list(each)
        if len(names) != 2 or names[0] == names[1]:
            raise InputError("--compare takes two different metrics, yours first: --compare mine,embedding.")
        for name in names:
            if name not in inputs.metrics:
                remedy = suggest(str(name), inputs.metrics) if inputs.metrics else inputs.why_no_metrics
                raise InputError(f"--compare: there is no metric '{name}'. {remedy}")
        found.append((names[0], names[1]))
    return list(dict.fromkeys(found))


def contrasts(inputs: Inputs, comparisons: list[Comparison]) -> pd.DataFrame:
    if not comparisons:
        raise NotApplicable("No comparison was named. Name one with --compare.")
    if not inputs.ordered:
        raise NotApplicable(inputs.why_no_metrics)
    records = [
        {"scale": scale, "metric": names[0], "baseline": names[1]} | _contrast(inputs, scale, list(names))
        for names in comparisons
        for scale in inputs.ordered
    ]
    return pd.DataFrame(records, columns=["scale", "metric", "baseline", *contrast.COLUMNS])


def corrected_correlations(inputs: Inputs) -> pd.DataFrame:
    """Only where most pairs have one rating, since the raw correlations are then well below the usual."""
    sizes = inputs.main.groupby("pair_id").size()
    if not inputs.metrics or (sizes == 1).mean() <= 0.5 or (sizes > 1).sum() < MIN_OFF_MODE:
        raise NotApplicable(f"It is for studies that rate most {inputs.item}s once, and some more often.")
    sets = {scale: inputs.score_set(scale) for scale in inputs.ordered}
    table = by_scale(
        {
            scale: attenuation.corrected_spearman(chosen.scores, inputs.rows(scale), chosen.mirrored)
            for scale, chosen in sets.items()
        }
    )
    return table[["metric", "scale", *attenuation.COLUMNS[1:]]]


def _contrast(inputs: Inputs, scale: str, names: list[str]) -> dict:
    chosen = inputs.score_set(scale)
    if missing := [name for name in names if name not in chosen.scores]:
        return {"n": 0, "note": f"Undefined: there are no scores of {missing[0]} for this scale."}
    rated = chosen.scores[names].notna().all(axis=1) & chosen.means[scale].notna()
    data = chosen.scores.loc[rated, names], chosen.means.loc[rated, scale], inputs.clusters[rated].to_numpy()
    if inputs.weights is None:
        return contrast.contrast(*data, mirrored=chosen.mirrored, looks=inputs.looks)
    weights = inputs.weights[rated]
    pool = _pool(inputs, scale, names, weights)
    cell = contrast.contrast(*data, weights.to_numpy(), pool, chosen.mirrored, inputs.looks)
    if pool is None and not cell["note"]:
        cell["note"] = "Both metrics' scores for the whole pool would make this interval narrower."
    return cell


def _pool(inputs: Inputs, scale: str, names: list[str], weights: pd.Series) -> pd.DataFrame | None:
    """Both metrics' scores for the pool, unless those at hand cover little more than the sample."""
    scores = inputs.scores[~inputs.scores.index.isin(inputs.catch_ids)]
    sets = score_sets(scores, inputs.means, inputs.preferences)
    pool = next(each for each in sets if scale in each.means).scores.reindex(columns=names).dropna()
    # No pair stands for less than itself, so the weights give a least size for the pool.
    least = max(len(scores), weights.sum() / weights.min())
    return pool if len(pool) >= POOL_SHARE * least and len(pool) > len(weights) else None
