"""What a design will cost and how much it can show, before anyone is paid. Closed-form throughout."""

from dataclasses import asdict, dataclass
from math import atanh, sqrt, tanh
from statistics import NormalDist
from typing import TYPE_CHECKING

from pydantic import Field, ValidationError

from analysis.config.section import Section
from analysis.config.settings import DesignSettings
from analysis.design.sizes import expected_design, longest_seat, mean_seat
from analysis.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

NORMAL = NormalDist()
CRITICAL = NORMAL.inv_cdf(0.975)
BRIEFING_MINUTES = 3
ALTERNATIVE_RATERS = (1, 2, 3, 4, 5)


class Assumptions(Section):
    agreement: float = Field(default=0.4, gt=0, le=1, description="Alpha or ICC of a single rating")
    rho: float = Field(default=0.3, gt=0, lt=1, description="A metric's correlation with the mean rating")
    seconds_per_pair: float = Field(default=60, gt=0, le=86_400)
    hourly_rate: float = Field(default=12, ge=0, description="Pay per hour, with any fees, in any currency")
    rounds: int = Field(default=1, ge=1, le=12, description="Times each person goes through their list")

    def minutes(self, pairs: float) -> float:
        """For one person with a list this long, over all rounds."""
        return self.rounds * (BRIEFING_MINUTES + pairs * self.seconds_per_pair / 60)


@dataclass(frozen=True)
class Forecast:
    main_pairs: int
    raters_per_pair: int
    pairs_per_person: int  # the longest list, controls included
    minutes: float  # for that list, over all rounds
    cost: float  # for everyone
    reliability: float  # of a pair's mean rating
    rho: float
    interval_width: float  # of the 95% interval around rho
    power: float  # of one two-sided test at 5%


def forecast(design: DesignSettings, assumed: Assumptions | None = None) -> Forecast:
    """Time, cost and precision of one design, for pairs that are independent of one another."""
    assumed = assumed or Assumptions()
    width, power = _precision(assumed.rho, design.main_pairs)
    return Forecast(
        main_pairs=design.main_pairs,
        raters_per_pair=design.raters_per_pair,
        pairs_per_person=longest_seat(design),
        minutes=assumed.minutes(longest_seat(design)),
        cost=design.annotators * assumed.minutes(mean_seat(design)) / 60 * assumed.hourly_rate,
        reliability=_reliability(assumed.agreement, design.raters_per_pair),
        rho=assumed.rho,
        interval_width=width,
        power=power,
    )


def plan(design: DesignSettings | None = None, **assumptions: float) -> "pd.DataFrame":
    """A `Forecast` per row: the design (`chosen`) and other ways to spend the same number of ratings.

    The keywords are the fields of `Assumptions`. Fewer raters make each mean noisier, so the same
    metric shows a lower `rho` there.
    """
    import pandas as pd

    design = expected_design(design or DesignSettings(), [])
    try:
        assumed = Assumptions.model_validate(assumptions)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(": ".join([*map(str, problem["loc"]), problem["msg"]])) from error
    chosen = forecast(design, assumed)
    if assumed.rho > sqrt(chosen.reliability):
        raise InputError(
            f"No metric can reach rho {assumed.rho:g} at agreement {assumed.agreement:g}: the ceiling is "
            f"{sqrt(chosen.reliability):.2f}. Lower rho, or raise agreement or raters_per_pair."
        )
    ratings, rows = design.main_pairs * design.raters_per_pair, []
    for raters in sorted({*ALTERNATIVE_RATERS, design.raters_per_pair}):
        if raters <= min(design.annotators, ratings):
            other = design.model_copy(update={"raters_per_pair": raters, "main_pairs": ratings // raters})
            rho = assumed.rho * sqrt(_reliability(assumed.agreement, raters) / chosen.reliability)
            found = forecast(other, assumed.model_copy(update={"rho": rho}))
            rows.append(asdict(found) | {"chosen": raters == design.raters_per_pair})
    return pd.DataFrame(rows)


def _reliability(agreement: float, raters: int) -> float:
    """Spearman-Brown."""
    return raters * agreement / (1 + (raters - 1) * agreement)


def _precision(rho: float, pairs: int) -> tuple[float, float]:
    """Interval width and power, from the Bonett-Wright standard error of atanh(rho)."""
    if pairs <= 3 or rho >= 1:
        return (2.0, 0.0) if pairs <= 3 else (0.0, 1.0)
    centre, error = atanh(rho), sqrt((1 + rho**2 / 2) / (pairs - 3))
    width = tanh(centre + CRITICAL * error) - tanh(centre - CRITICAL * error)
    return width, NORMAL.cdf(centre / error - CRITICAL) + NORMAL.cdf(-centre / error - CRITICAL)
