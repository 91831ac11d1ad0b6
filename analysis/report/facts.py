"""The counts and wording that the page and `methods.md` state about a study."""

from typing import Any

from analysis.errors import plural
from analysis.kinds import Kind
from analysis.metrics.catalog import metric_for
from analysis.quality import LONGEST_READ_SECONDS
from analysis.report.annotators import was_checked
from analysis.report.history import history
from analysis.report.inputs import Inputs
from analysis.report.results import Results
from analysis.stats.resampling import GROUPS, MAX_CLUSTERS
from analysis.tables.caveats import Caveat

EXAMPLES_EACH_WAY = 2


def facts(inputs: Inputs, results: Results, resamples: int) -> dict[str, Any]:
    alphas, two_way = (
        results.agreement[results.agreement["statistic"] == name].set_index("scale")["estimate"].dropna()
        for name in ("alpha_ordinal", "icc_q_k")
    )
    sizes, clusters = inputs.main.groupby("pair_id").size(), inputs.clusters.nunique()
    people = results.annotator_checks.to_dict("records")
    texts = inputs.texts.reindex(sizes.index, columns=["model_a", "model_b"]).stack().dropna()
    return {
        "title": inputs.config.title if inputs.config else "Ratings report",
        "config": inputs.config,
        "manifest": inputs.bundle.manifest if inputs.bundle else {},
        "simulated": Caveat.SIMULATED in inputs.caveats,
        "scales": {
            scale: inputs.limits.get(scale) or (inputs.values[scale].min(), inputs.values[scale].max())
            for scale in inputs.scales
        },
        "pairs": len(sizes),
        "ratings": len(inputs.main),
        "raters_per_pair": " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()})),
        "prompts": inputs.prompts[inputs.prompts != ""].nunique(),
        "models": sorted(set(texts) - {""}),
        "stratified": "stratum" in inputs.texts and inputs.texts["stratum"].notna().any(),
        "controls": _controls(inputs),
        "alphas": alphas.to_dict(),
        "two_way": len(two_way) > 0,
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
        "standardize": inputs.standardize,
        "resamples": resamples,
        "unit": "prompt" if clusters < len(sizes) else "pair",
        "clusters": clusters,
        "groups": GROUPS if clusters > MAX_CLUSTERS else 0,
    }


def examples(inputs: Inputs, results: Results) -> list[dict[str, Any]]:
    """The widest disagreements, each with its texts where we have them."""
    if results.disagreements.empty:
        return []
    shown = results.disagreements.groupby(["scale", "higher"]).head(EXAMPLES_EACH_WAY)
    columns = ["prompt", "model_a", "model_b", "response_a", "response_b"]
    texts = inputs.texts.reindex(inputs.means.index, columns=columns).astype(object).fillna("")
    return shown.join(texts, on="pair_id").to_dict("records")


def _controls(inputs: Inputs) -> list[str]:
    items = inputs.keys[inputs.keys["counted"]]
    kinds = items["kind"].value_counts()
    controls = (
        (items.loc[items["kind"] == Kind.HALO, "pair_id"].nunique(), "halo pair", "alike in form only"),
        (kinds.get(Kind.REPEAT, 0), "repeat", "of a pair that the person had rated"),
        (kinds.get(Kind.CATCH, 0), "catch item", "with one text on both sides"),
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
        | inputs.signatures.get(name, {})
        for name in inputs.scores
    ]
