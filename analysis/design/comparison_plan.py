"""How surely each way of spending the same ratings tells two metrics apart, and what it loses."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from math import ceil, inf, nan, sqrt

import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.effects import design_effects
from analysis.design.planning import (
    CRITICAL,
    NORMAL,
    POWER,
    Assumptions,
    Forecast,
    assumptions_from,
    check_ceiling,
    forecast,
)
from analysis.design.sizes import expected_design, with_all_shared, with_few_shared
from analysis.errors import InputError

# Spearman's correlation varies this much more than Pearson's, for normal data.
SPEARMAN_VARIANCE = 1.06
# For a design that is forecast before its metrics are named.
UNNAMED = ["mine", "baseline"]


class Spending(StrEnum):
    ALL_SHARED = "all shared"
    FEW_SHARED = "few shared"
    AIMED = "aimed"  # At where the two metrics disagree.


@dataclass(frozen=True)
class ComparisonForecast(Forecast):
    design: Spending
    chosen: bool
    difference: float  # as this design's ratings would show it
    difference_power: float
    ratings_needed: float  # of main pairs, to find the difference four times in five
    agreement_width: float  # of the 95% interval around alpha


def plan_comparison(design: DesignSettings | None = None, **assumptions: float) -> pd.DataFrame:
    """A `ComparisonForecast` per row, for three designs with as many ratings as this one.

    The keywords are the fields of `Assumptions`. `rho` is the better metric's correlation.
    """
    design = expected_design(design or DesignSettings(), [])
    return pd.DataFrame(map(asdict, comparison_forecasts(design, assumptions_from(assumptions))))


def comparison_forecasts(design: DesignSettings, assumed: Assumptions) -> list[ComparisonForecast]:
    check_ceiling(design, assumed)
    if assumed.difference > assumed.rho:
        raise InputError(
            f"A difference of {assumed.difference:g} is more than the better metric's rho ({assumed.rho:g}). "
            "Lower the difference, or raise rho."
        )
    plain = design.model_copy(update={"compare": None})
    few = with_few_shared(plain) if design.shared_pairs is None else plain
    designs = {
        Spending.ALL_SHARED: with_all_shared(plain),
        Spending.FEW_SHARED: few,
        Spending.AIMED: design if design.compare else few.model_copy(update={"compare": UNNAMED}),
    }
    unaimed = Spending.ALL_SHARED if design.shared_pairs is None else Spending.FEW_SHARED
    chosen = Spending.AIMED if design.compare else unaimed
    return [_forecast(name, each, assumed, name == chosen) for name, each in designs.items()]


def _forecast(
    name: Spending, design: DesignSettings, assumed: Assumptions, chosen: bool
) -> ComparisonForecast:
    usual = forecast(design, assumed)
    difference = assumed.difference * usual.rho / assumed.rho
    a, b, r = usual.rho, usual.rho - difference, assumed.metric_correlation
    if design.compare:
        # Only the part of the ratings that neither metric explains is left to chance.
        unexplained = 1 - (a**2 + b**2 - 2 * a * b * r) / (1 - r**2)
        variance = 2 * (1 - r) * unexplained * design_effects(design, r).difference
    else:
        # Of the difference of two correlations with one variable in common, for normal data.
        covariance = r * (1 - a**2 - b**2) - a * b * (1 - a**2 - b**2 - r**2) / 2
        variance = (1 - a**2) ** 2 + (1 - b**2) ** 2 - 2 * covariance
    z = difference / sqrt(SPEARMAN_VARIANCE * max(variance, 1e-9) / design.main_pairs)
    needed = design.main_ratings * ((CRITICAL + NORMAL.inv_cdf(POWER)) / z) ** 2 if z else inf
    return ComparisonForecast(
        **asdict(usual),
        design=name,
        chosen=chosen,
        difference=difference,
        difference_power=NORMAL.cdf(z - CRITICAL) + NORMAL.cdf(-z - CRITICAL),
        ratings_needed=ceil(needed) if needed < inf else inf,
        agreement_width=_agreement_width(assumed.agreement, design.shared_count, design.raters_per_pair),
    )


def _agreement_width(agreement: float, pairs: int, raters: int) -> float:
    """From Fisher's variance of an intraclass correlation."""
    if min(pairs, raters) < 2:
        return nan
    spread = (1 - agreement) * (1 + (raters - 1) * agreement)
    return 2 * CRITICAL * spread * sqrt(2 / (raters * (raters - 1) * (pairs - 1)))
