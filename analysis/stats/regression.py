"""How much of the overall rating each other scale accounts for.

One person gives all of a pair's ratings, so their errors are correlated, and a regression on pair means
credits a scale for that shared noise. The corrected fit uses only the covariance between pairs.
"""

from enum import StrEnum

import numpy as np
import pandas as pd

from analysis.stats.agreement import pair_clusters
from analysis.stats.resampling import Array, jackknife
from analysis.stats.variance import estimable_grid

COLUMNS = ["outcome", "predictor", "model", "n", "estimate", "ci_low", "ci_high", "p", "r_squared", "note"]


class Fit(StrEnum):
    """The values of the `model` column."""

    CORRECTED = "corrected"  # for rater noise
    PLAIN = "ols"  # on the pairs' means


def regress(rows: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """Slopes of the first column of `ratings` on the rest, for each `Fit`.

    `ratings` has no gaps. `rows` gives each of its rows a `pair_id`, a `cluster` and perhaps an `annotator`.
    """
    outcome, *predictors = ratings.columns
    values = ratings.to_numpy(float)
    grid = estimable_grid(rows, values[:, 0])
    found = jackknife(lambda weights: _slopes(grid.components(values, weights).pair), pair_clusters(rows))
    corrected = pd.DataFrame(found.interval()._asdict()).assign(model=Fit.CORRECTED, note="")
    corrected.loc[corrected["p"].isna(), "note"] = (
        "Undefined: once rater noise is removed, these ratings cannot tell the scales apart."
    )
    corrected["estimate"] = corrected["estimate"].where(corrected["p"].notna())

    covariance = ratings.groupby(grid.pairs).mean().cov().to_numpy()
    slopes = _slopes(covariance[..., None])[:, 0]
    plain = pd.DataFrame({"estimate": slopes, "model": Fit.PLAIN, "note": "A description only; not a test."})
    plain["r_squared"] = slopes @ covariance[1:, 0] / (covariance[0, 0] or np.nan)
    plain.loc[plain["estimate"].isna(), "note"] = (
        "Undefined: a scale is constant, or follows from the others."
    )

    table = pd.concat([part.assign(predictor=predictors) for part in (corrected, plain)], ignore_index=True)
    return table.assign(outcome=outcome, n=len(grid.sizes))[COLUMNS]


def _slopes(covariances: Array) -> Array:
    """The first variable on the rest, for each matrix along the last axis; NaN unless positive definite."""
    matrices = np.nan_to_num(np.moveaxis(covariances, -1, 0), posinf=0, neginf=0)
    spectrum = np.linalg.eigvalsh(matrices[:, 1:, 1:])
    sound = spectrum[:, 0] > 1e-9 * np.abs(spectrum[:, -1]) + 1e-18
    slopes = np.full(spectrum.shape, np.nan)
    slopes[sound] = np.linalg.solve(matrices[sound, 1:, 1:], matrices[sound, 1:, :1])[..., 0]
    return slopes.T
