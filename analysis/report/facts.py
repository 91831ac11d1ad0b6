"""The counts and wording that the page and `methods.md` state about a study."""

from typing import Any

import pandas as pd

from analysis.errors import plural
from analysis.kinds import SIDE_SUFFIXES, Kind, Level
from analysis.metrics.catalog import metric_for
from analysis.quality import LONGEST_READ_SECONDS
from analysis.rendering.display import range_of
from analysis.report.annotators import was_checked
from analysis.report.contrasts.findings import confidence
from analysis.report.history import history
from analysis.report.inputs import Inputs
from analysis.report.results import Results
from analysis.stats.alpha import REPORTED_ALPHA
from analysis.stats.resampling import GROUPS, MAX_CLUSTERS
from analysis.tables.caveats import Caveat

EXAMPLES_EACH_WAY = 2


def facts(inputs: Inputs, results: Results, resamples: int) -> dict[str, Any]:
    sizes, clusters = inputs.main.groupby("pair_id").size(), inputs.clusters.nunique()
    people = results.annotator_checks.to_dict("records")
    return {
        "title": inputs.config.title if inputs.config else "Ratings report",
        "config": inputs.config,
        "manifest": inputs.bundle.manifest if inputs.bundle else {},
        "simulated": Caveat.SIMULATED in inputs.caveats,
        "kind": inputs.kind,
        "item": inputs.item,
        "scales": {scale: _answers(inputs, scale) for scale in inputs.scales},
        "text_scales": list(inputs.reasons),
        "graded": inputs.graded,
        "preferences": inputs.preferences,
        "ordered": inputs.ordered,
        "reported_alphas": list(dict.fromkeys(REPORTED_ALPHA[inputs.level(s)] for s in inputs.scales)),
        "pairs": len(sizes),
        "ratings": len(inputs.main),
        "raters_per_pair": " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()})),
        "prompts": inputs.prompts[inputs.prompts != ""].nunique(),
        "models": sorted(set(inputs.models.stack()) - {""}),
        "stratified": inputs.weights is None
        and "stratum" in inputs.texts
        and inputs.texts["stratum"].notna().any(),
        "weighted": inputs.weights is not None,
        "shared": int((sizes > 1).sum()) if (sizes == 1).any() else 0,
        "planned": None if inputs.is_pooled else inputs.planned_comparison,
        "compared": _compared(results),
        "waves": inputs.waves if len(inputs.waves) > 1 else [],
        "looks": inputs.looks,
        "confidence": confidence(inputs.looks),
        "controls": _controls(inputs),
        "alphas": {
            level: cells["estimate"].dropna().to_dict()
            for level, cells in results.reported_alphas.groupby("level", sort=False)
            if cells["estimate"].notna().any()
        },
        "two_way": results.statistic("icc_q_k")["estimate"].notna().any(),
        "meetings": _meetings(results.head_to_head),
        "tests": int(results.correlations.loc[results.correlations["method"] == "spearman", "p"].count()),
        "has_intervals": any(
            table["ci_low"].notna().any() for table in (results.agreement, results.correlations)
        ),
        "left_out": {pair: reason for pair, reason in inputs.texts.get("left_out", {}).items() if reason},
        "annotators": [person for person in people if person["counted"]],
        "unchecked": _unchecked(results),
        **history(people, inputs.bundle.decisions if inputs.bundle else None),
        "consented": len(inputs.bundle.annotators) if inputs.bundle else 0,
        "longest_read": LONGEST_READ_SECONDS // 60,
        "timing": _timing(inputs, results),
        "metrics": _metrics(inputs),
        "metrics_compared": results.correlations.dropna(subset="estimate")["metric"].nunique(),
        "judges": list(results.judge_tests.get("judge", pd.Series()).unique()),
        "epsilon": inputs.epsilon,
        "standardize": inputs.standardize,
        "resamples": resamples,
        "unit": "prompt" if clusters < len(sizes) else inputs.item,
        "clusters": clusters,
        "groups": GROUPS if clusters > MAX_CLUSTERS else 0,
    }


def examples(inputs: Inputs, results: Results) -> list[dict[str, Any]]:
    """The widest disagreements, each with its texts where we have them."""
    if results.disagreements.empty:
        return []
    shown = results.disagreements.groupby(["scale", "higher"]).head(EXAMPLES_EACH_WAY)
    return inputs.with_texts(shown)


def _answers(inputs: Inputs, scale: str) -> str:
    """What could be answered, in a few words."""
    low, high = inputs.limits.get(scale) or (inputs.values[scale].min(), inputs.values[scale].max())
    words = {
        Level.PREFERENCE: "a preference",
        Level.NOMINAL: f"a choice of {len(inputs.codes.get(scale, ()))}",
    }
    return words.get(inputs.level(scale), f"{low:g} to {high:g}")


def _compared(results: Results) -> list[str]:
    return list(
        dict.fromkeys(f"{row.metric} against {row.baseline}" for row in results.contrasts.itertuples())
    )


def _meetings(head_to_head: pd.DataFrame) -> str:
    """In how many pairs two models met, if they did."""
    return range_of(head_to_head["n"], "{:,}".format) if len(head_to_head) else ""


def _controls(inputs: Inputs) -> list[str]:
    items = inputs.keys[inputs.keys["counted"]]
    kinds = items["kind"].value_counts()
    controls = (
        (items.loc[items["kind"] == Kind.HALO, "pair_id"].nunique(), "halo pair", "alike in form only"),
        (kinds.get(Kind.REPEAT, 0), "repeat", f"of a {inputs.item} that the person had rated"),
        (kinds.get(Kind.CATCH, 0), "catch item", "with one text on both sides"),
        (items.loc[items["kind"] == Kind.GOLD, "pair_id"].nunique(), "gold item", "with known answers"),
    )
    return [f"{plural(count, noun)} ({meaning})" for count, noun, meaning in controls if count]


def _unchecked(results: Results) -> int:
    people = results.annotator_checks
    return int((people["counted"] & ~was_checked(people)).sum()) if len(people) else 0


def _timing(inputs: Inputs, results: Results) -> dict[str, Any] | None:
    if not inputs.bundle:
        return None
    people = results.annotator_checks[results.annotator_checks["counted"]]
    trials = inputs.bundle.trials[inputs.bundle.trials["annotator"].isin(people["annotator"])]
    if trials["seconds"].isna().all():
        return None
    days = trials["submitted_at"].astype(str).str[:10]
    return {
        "seconds": trials["seconds"].median(),
        "minutes": people["minutes"].quantile([0, 0.5, 1]).tolist(),
        "days": " to ".join(sorted({days.min(), days.max()})),
    }


def _metrics(inputs: Inputs) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "description": entry.description if (entry := metric_for(name)) else "",
            "signature": "",
            "note": "",
        }
        | inputs.signatures.get(name, inputs.signatures.get(name + SIDE_SUFFIXES[0], {}))
        for name in inputs.metrics
    ]
