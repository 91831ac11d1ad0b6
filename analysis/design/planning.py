"""What a design will cost and how much it can show, before anyone is paid."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import islice
from math import atanh, comb, exp, sqrt, tanh
from statistics import NormalDist

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError

from analysis.config.kind_defaults import kind_defaults
from analysis.config.section import Section
from analysis.config.settings import DesignSettings
from analysis.design.effects import DesignEffects, design_effects
from analysis.design.pairs.matchups import schedule
from analysis.design.sizes import FEWEST_PROMPTS, expected_design, longest_seat, mean_seat
from analysis.errors import InputError, listing
from analysis.kinds import StudyKind
from analysis.limits import MAX_COMPARED_MODELS

NORMAL = NormalDist()
CRITICAL = NORMAL.inv_cdf(0.975)
POWER = 0.8
BRIEFING_MINUTES = 3
ALTERNATIVE_RATERS = (1, 2, 3, 4, 5)


class Assumptions(Section):
    agreement: float = Field(default=0.4, gt=0, le=1, description="Alpha or ICC of a single rating")
    rho: float = Field(default=0.3, gt=0, lt=1, description="A metric's correlation with the mean rating")
    difference: float = Field(default=0.1, ge=0, lt=1, description="By which a baseline's rho is lower")
    metric_correlation: float = Field(default=0.6, gt=-1, lt=1, description="Of the metric with the baseline")
    models: int = Field(default=4, ge=1, le=MAX_COMPARED_MODELS, description="In a study that ranks them")
    seconds_per_pair: float = Field(default=60, gt=0, le=86_400)
    hourly_rate: float = Field(default=12, ge=0, description="Pay per hour, with any fees, in any currency")
    rounds: int = Field(default=1, ge=1, le=12, description="Times each person goes through their list")

    def minutes(self, pairs: float) -> float:
        """For one person with a list this long, over all rounds."""
        return self.rounds * (BRIEFING_MINUTES + pairs * self.seconds_per_pair / 60)


@dataclass(frozen=True)
class Effort:
    main_pairs: int
    raters_per_pair: int
    shared_pairs: int  # those that get raters_per_pair
    pairs_per_person: int  # the longest list, controls included
    minutes: float  # for that list, over all rounds
    cost: float  # for everyone
    reliability: float  # of a pair's mean rating


@dataclass(frozen=True)
class Forecast(Effort):
    rho: float
    interval_width: float  # of the 95% interval around rho
    power: float  # of one two-sided test at 5%


@dataclass(frozen=True)
class RankingForecast(Effort):
    pairs_per_model: float
    # Of the 95% interval around a strength, in logits, or a mean, in standard deviations of one rating.
    interval_width: float
    # The gap between two models that is found four times in five: a win rate, or in standard deviations.
    detectable: float


def forecast(design: DesignSettings, assumed: Assumptions | None = None) -> Forecast:
    """Time, cost and precision of one design, for pairs that are independent of one another.

    The assumed `rho` is against means of `raters_per_pair`. Where most pairs have one rater it shows as less.
    """
    assumed = assumed or Assumptions()
    effort = _effort(design, assumed)
    rho = assumed.rho * sqrt(effort.reliability / _reliability(assumed.agreement, design.raters_per_pair))
    width, power = _precision(
        rho, design.main_pairs / design_effects(design, assumed.metric_correlation).one_metric
    )
    return Forecast(**asdict(effort), rho=rho, interval_width=width, power=power)


def ranking_forecast(design: DesignSettings, kind: StudyKind, assumed: Assumptions) -> RankingForecast:
    """Time, cost and precision of a preference or single-response study of closely matched models."""
    from scipy.special import stdtrit  # Not at the top, since the web process imports this module.

    # Nothing steers a preference study's pairs, and the loss to a ranking from steering is not forecast.
    effort, models = _effort(design.model_copy(update={"compare": None}), assumed), assumed.models
    # The variance of a pair's mean answer, as a share of one answer's.
    variance = assumed.agreement / effort.reliability
    if kind == StudyKind.SINGLE:
        per_model = design.main_pairs / models
        error, freedom = sqrt(variance / per_model), max(per_model - 1, 1)
        width = 2 * stdtrit(freedom, 0.975) * error
        detectable = (stdtrit(freedom, 0.975) + stdtrit(freedom, POWER)) * sqrt(2) * error
    else:
        per_model = 2 * design.main_pairs / models
        # An answer between equal models carries a Fisher information of 1/4.
        error = sqrt(4 * variance * _strength_variance(models, design.main_pairs))
        width = 2 * CRITICAL * error
        gap = (CRITICAL + NORMAL.inv_cdf(POWER)) * error * sqrt(2 * models / (models - 1))
        detectable = 1 / (1 + exp(-gap))
    return RankingForecast(
        **asdict(effort), pairs_per_model=per_model, interval_width=float(width), detectable=float(detectable)
    )


def plan(
    design: DesignSettings | None = None, kind: StudyKind | str = StudyKind.SIMILARITY, **assumptions: float
) -> pd.DataFrame:
    """A `Forecast` per row: the design (`chosen`) and other ways to spend the same number of ratings.

    The keywords are the fields of `Assumptions`. Fewer raters make each mean noisier, so the same
    metric shows a lower `rho` there. For the kinds `preference` and `single`, a row is a `RankingForecast`.
    """
    if kind not in list(StudyKind):
        raise InputError(f"There is no kind of study '{kind}'. Use {listing(StudyKind)}.")
    kind = StudyKind(kind)
    assumed = assumptions_from(assumptions)
    if kind != StudyKind.SIMILARITY:
        return _plan_ranking(design, kind, assumed)
    design = expected_design(design or DesignSettings(), [])
    check_ceiling(design, assumed)
    usual = _reliability(assumed.agreement, design.raters_per_pair)
    rows = []
    for other in _alternatives(design):
        rho = assumed.rho * sqrt(_reliability(assumed.agreement, other.raters_per_pair) / usual)
        found = forecast(other, assumed.model_copy(update={"rho": rho}))
        rows.append(asdict(found) | {"chosen": other is design})
    return pd.DataFrame(rows)


def assumptions_from(values: Mapping[str, float]) -> Assumptions:
    try:
        return Assumptions.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(": ".join([*map(str, problem["loc"]), problem["msg"]])) from error


def check_ceiling(design: DesignSettings, assumed: Assumptions) -> None:
    if assumed.rho > (ceiling := sqrt(_reliability(assumed.agreement, design.raters_per_pair))):
        raise InputError(
            f"No metric can reach rho {assumed.rho:g} at agreement {assumed.agreement:g}: the ceiling is "
            f"{ceiling:.2f}. Lower rho, or raise agreement or raters_per_pair."
        )


def _plan_ranking(design: DesignSettings | None, kind: StudyKind, assumed: Assumptions) -> pd.DataFrame:
    single = kind == StudyKind.SINGLE
    if assumed.models < 2 and not single:
        raise InputError("models: a preference study needs at least 2 to rank.")
    usual = kind_defaults(kind, [], catch_has_answer=True)["design"]
    design = expected_design((design or DesignSettings()).with_defaults(usual), [], kind, assumed.models)
    least = assumed.models * (FEWEST_PROMPTS if single else 1)
    return pd.DataFrame(
        asdict(ranking_forecast(other, kind, assumed)) | {"chosen": chosen}
        for other in _alternatives(design)
        if (chosen := other is design) or other.main_pairs >= least
    )


def _alternatives(design: DesignSettings) -> list[DesignSettings]:
    """The design, and others that give all pairs equally many raters, with the most pairs first."""
    ratings, plain = design.main_ratings, {"shared_pairs": None, "compare": None}
    others = [
        design.model_copy(update=plain | {"raters_per_pair": raters, "main_pairs": ratings // raters})
        for raters in sorted({*ALTERNATIVE_RATERS, design.raters_per_pair})
        if raters <= min(design.annotators, ratings)
    ]
    different = [other for other in others if dict(other) != dict(design)]
    return sorted([design, *different], key=lambda each: (-each.main_pairs, each.raters_per_pair))


def _effort(design: DesignSettings, assumed: Assumptions) -> Effort:
    return Effort(
        main_pairs=design.main_pairs,
        raters_per_pair=design.raters_per_pair,
        shared_pairs=design.shared_count,
        pairs_per_person=longest_seat(design),
        minutes=assumed.minutes(longest_seat(design)),
        cost=design.annotators * assumed.minutes(mean_seat(design)) / 60 * assumed.hourly_rate,
        reliability=design_effects(design, assumed.metric_correlation).reliability(assumed.agreement),
    )


def _strength_variance(models: int, pairs: int) -> float:
    """The mean variance of a centred strength, for a unit of information in each pair that `create` draws.

    The information matrix is the Laplacian of the graph of matchups.
    """
    rounds, rest = divmod(pairs, comb(models, 2))
    possible = ~np.eye(models, dtype=bool)
    met = rounds * possible
    for a, b in islice(schedule(possible, np.random.default_rng(0)), rest):
        met[a, b] = met[b, a] = rounds + 1
    return float((1 / np.linalg.eigvalsh(np.diag(met.sum(axis=1)) - met)[1:]).sum() / models)


def _reliability(agreement: float, raters: int) -> float:
    return DesignEffects(1 / raters).reliability(agreement)


def _precision(rho: float, pairs: float) -> tuple[float, float]:
    """Interval width and power, from the Bonett-Wright standard error of atanh(rho)."""
    if pairs <= 3 or rho >= 1:
        return (2.0, 0.0) if pairs <= 3 else (0.0, 1.0)
    centre, error = atanh(rho), sqrt((1 + rho**2 / 2) / (pairs - 3))
    width = tanh(centre + CRITICAL * error) - tanh(centre - CRITICAL * error)
    return width, NORMAL.cdf(centre / error - CRITICAL) + NORMAL.cdf(-centre / error - CRITICAL)
