"""Do the 95% intervals cover 95% of the time, and how often does a study of nothing show a hit?

Each run simulates 90 pairs rated by 3 of the same 8 raters. The true values come from one study of
200,000 pairs. Give a number of runs to change the default.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from analysis.stats.agreement import agreement
from analysis.stats.correlation import compare_with_best, correlate
from analysis.stats.regression import regress
from tests.support.simulated_ratings import SCALES, rows_of, simulate

RUNS = 2000
DESIGNS = {"90 prompts": 1, "18 prompts x 5": 5}


def intervals(ratings: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    means, clusters = _by_pair(ratings)
    rows, scores = rows_of(ratings), scores.set_index("pair_id")[["strong", "weak"]]
    correlations = correlate(scores, means[["meaning"]], clusters)
    gap = compare_with_best(scores, means, clusters, correlations).rename(columns={"difference": "estimate"})
    if gap["best"].item() == "weak":
        gap[["estimate", "ci_low", "ci_high"]] = -gap[["estimate", "ci_high", "ci_low"]].to_numpy()
    slopes = regress(rows, ratings[SCALES]).query("model == 'corrected'")
    parts = [
        correlations.set_index(correlations["method"] + ", " + correlations["metric"] + " metric"),
        gap.set_axis(["difference of two rhos"]),
        agreement(rows, (1, 5)).set_index("statistic"),
        slopes.set_index("slope of " + slopes["predictor"]),
    ]
    return pd.concat(part[["estimate", "ci_low", "ci_high"]] for part in parts)


def any_hit(ratings: pd.DataFrame, scores: pd.DataFrame) -> tuple[bool, bool]:
    """Whether 25 unrelated metrics x 3 scales show a p under 0.05: ours, and the classic one."""
    table = correlate(scores.set_index("pair_id").filter(like="noise"), *_by_pair(ratings), ["spearman"])
    return (table["p_adjusted"] < 0.05).any(), (table["p_classic"] < 0.05).any()


def one_run(per_prompt: int, truth: pd.Series, seed: int) -> list[bool]:
    study = simulate(seed, per_prompt=per_prompt, unrelated=25)
    found = intervals(*study)
    return [*truth.between(found["ci_low"], found["ci_high"]), *any_hit(*study)]


def _by_pair(ratings: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    pairs = ratings.groupby("pair_id")
    return pairs[SCALES].mean(), pairs["prompt_id"].first().to_numpy()


def main(runs: int) -> None:
    # Sharing prompts leaves the true values as they are. Two clusters make this fit quick.
    ratings, scores = simulate(seed=10**6, pairs=200_000)
    truth = intervals(ratings.assign(prompt_id=ratings["pair_id"].str[-1] < "5"), scores)["estimate"]
    table = {}
    for design, per_prompt in DESIGNS.items():
        with ProcessPoolExecutor() as pool:
            outcomes = pool.map(partial(one_run, per_prompt, truth), range(runs), chunksize=50)
            table[design] = 100 * np.mean(list(outcomes), axis=0)
    names = [*truth.index, "NULL STUDIES WITH A HIT", "  by the classic p"]
    print(f"Percent of {runs:,} simulated studies; standard error {100 * (0.05 * 0.95 / runs) ** 0.5:.1f}")
    print(pd.DataFrame(table, names).round(1).assign(truth=truth.round(2)).to_string(na_rep=""))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else RUNS)
