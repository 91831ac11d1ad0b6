"""What a pilot's export says for planning a comparison of two metrics."""

from dataclasses import dataclass
from math import ceil, sqrt
from pathlib import Path

import pandas as pd
from scipy import special

from analysis.config.settings import DesignSettings
from analysis.design.effects import DesignEffects
from analysis.design.planning import POWER
from analysis.errors import InputError, suggest
from analysis.quality import LONGEST_READ_SECONDS
from analysis.report.contrasts.results import Compare, contrasts, named_comparisons
from analysis.report.inputs import Inputs
from analysis.report.judges.answers import with_judges
from analysis.report.loading import load_inputs
from analysis.stats.agreement import reliability
from analysis.stats.contrast import level_after
from analysis.stats.resampling import LEVEL

# A pilot's estimates are noisy, and are kept this far inside the values that are possible.
MARGIN = 0.01


@dataclass(frozen=True)
class Pilot:
    design: DesignSettings
    contrast: pd.Series  # Its row of `contrasts`.
    assumptions: dict[str, float]  # The keywords of `plan_comparison`.
    # For an extension of the pilot to find its own estimate four times in five. None if that is zero.
    more_ratings: int | None


def read_pilot(
    folder: Path,
    raters: int,
    compare: Compare | None = None,
    scale: str | None = None,
    metrics: Path | None = None,
) -> Pilot:
    """On the first scale unless one is named. The assumed `rho` is for means of so many `raters`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the pilot's export, from `pairjury export`.")
    inputs = with_judges(load_inputs(folder, metrics))
    assert inputs.config and inputs.bundle
    if not (named := named_comparisons(inputs, compare)):
        raise InputError("Name the two metrics, as in --compare infomatch,embedding.")
    if (scale := scale or next(iter(inputs.ordered), "")) not in inputs.ordered:
        raise InputError(f"The pilot has no ordered scale '{scale}'. {suggest(scale, inputs.ordered)}")
    cell = contrasts(inputs, named[-1:]).set_index("scale", drop=False).loc[scale]
    if pd.isna(cell["p"]):
        raise InputError(f"The pilot cannot compare the two on {scale}. {cell['note']}")
    assumptions = _correlations(inputs, cell, raters) | _timing(inputs)
    return Pilot(inputs.config.design, cell, assumptions, _more_ratings(inputs, cell))


def _correlations(inputs: Inputs, cell: pd.Series, raters: int) -> dict[str, float]:
    found, chosen = reliability(inputs.rows(cell["scale"])), inputs.score_set(cell["scale"])
    if not found["ceiling"] > 0:
        raise InputError(
            f"The pilot's raters show no agreement on {cell['scale']}, so nothing can be forecast from it. "
            "Choose another --scale, or leave out --pilot and state --agreement."
        )
    # The inverse of the Spearman-Brown formula.
    of_means = found["ceiling"] ** 2
    agreement = of_means / (of_means + (1 - of_means) * found["raters_per_pair"])
    ceiling = sqrt(DesignEffects(1 / raters).reliability(agreement))
    weaker, better = sorted(abs(cell[name]) for name in ("metric_rho", "baseline_rho"))
    rho = min(max(better / found["ceiling"], MARGIN), 1 - MARGIN) * ceiling
    between = chosen.spearman(chosen.scores[[cell["metric"]]], chosen.scores[[cell["baseline"]]])["estimate"]
    turned = between.item() * (1 if cell["metric_rho"] * cell["baseline_rho"] >= 0 else -1)
    return {
        "agreement": agreement,
        "rho": rho,
        "difference": rho * (1 - weaker / better) if better else 0,
        "metric_correlation": min(max(turned, MARGIN - 1), 1 - MARGIN),
    }


def _timing(inputs: Inputs) -> dict[str, float]:
    """The mean, since that is what is paid for."""
    assert inputs.bundle and inputs.config
    trials = inputs.bundle.trials[inputs.bundle.trials["annotator"].isin(inputs.main["annotator"])]
    seconds = trials["seconds"].clip(upper=LONGEST_READ_SECONDS).mean()
    return {"rounds": len(inputs.config.schedule)} | ({"seconds_per_pair": seconds} if seconds > 0 else {})


def _more_ratings(inputs: Inputs, cell: pd.Series) -> int | None:
    if cell["p"] < LEVEL:
        return 0
    if not cell["estimate"]:
        return None
    error = (cell["ci_high"] - cell["ci_low"]) / 2 / special.ndtri(1 - level_after(inputs.looks) / 2)
    wanted = special.ndtri(1 - level_after(inputs.looks + 1) / 2) + special.ndtri(POWER)
    return ceil(len(inputs.main) * max((wanted * error / cell["estimate"]) ** 2 - 1, 0))
