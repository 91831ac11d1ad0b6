"""How sharing few pairs, or aiming at a comparison, changes a design's precision.

The forecasts take metrics and ratings to be jointly normal, and the pairs to be independent.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.pairs.pool import POOL_PER_MAIN_PAIR
from analysis.design.pairs.targeting import Draw, rank_distances, with_weights
from analysis.kinds import WEIGHT

# The size of the made-up pool from which the effects of aiming are read.
MODEL_POOL = 5000


class DesignEffects(NamedTuple):
    noise_share: float  # Of one rating's noise, what a pair's mean keeps on average.
    # The factors by which the weights change the variance of one correlation, and of the difference.
    one_metric: float = 1
    difference: float = 1

    def reliability(self, agreement: float) -> float:
        """Of a pair's mean rating, by the Spearman-Brown formula."""
        return agreement / (agreement + (1 - agreement) * self.noise_share)


def design_effects(design: DesignSettings, metric_correlation: float) -> DesignEffects:
    """`metric_correlation` is that between the two metrics of `compare`."""
    shared, saved = design.shared_count / design.main_pairs, 1 - 1 / design.raters_per_pair
    if not design.compare:
        return DesignEffects(1 - saved * shared)
    first, noise = np.random.default_rng(0).normal(size=(2, MODEL_POOL))
    second = metric_correlation * first + np.sqrt(1 - metric_correlation**2) * noise
    pool = pd.DataFrame({"first": first, "second": second}).rank()
    drawn = round(MODEL_POOL / POOL_PER_MAIN_PAIR)
    weights = with_weights(pool, [Draw.of(design, drawn)])[WEIGHT] * drawn / MODEL_POOL
    # A pair that was unlikely to be aimed at was more likely drawn as a shared one.
    sharing = 1 if design.shared_pairs is None else np.minimum(shared * weights, 1)
    return DesignEffects(
        noise_share=float(np.mean(1 - saved * sharing)),
        one_metric=float(np.average(weights, weights=(pool["first"] - pool["first"].mean()) ** 2)),
        difference=float(np.average(weights, weights=rank_distances(pool) ** 2)),
    )
