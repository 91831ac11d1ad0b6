"""Do the 95% intervals cover 95% of the time, and how often does a study of nothing show a hit?

Each run simulates 90 pairs rated by 3 of the same 8 raters. The true values come from one study of
200,000 pairs. A second table asks how often a metric is called weaker than the best, wrongly and rightly.
"""

from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from analysis.stats.agreement import agreement
from analysis.stats.correlation import compare_with_best, correlate
from analysis.stats.regression import regress
from tests.support.simulated_ratings import SCALES, called_weaker, rows_of, simulate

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


def coverage_run(truth: pd.Series, per_prompt: int, seed: int) -> list[bool]:
    study = simulate(seed, per_prompt=per_prompt, unrelated=25)
    found = intervals(*study)
    return [*truth.between(found["ci_low"], found["ci_high"]), *any_hit(*study)]


def weaker_run(per_prompt: int, seed: int) -> list[float]:
    """Whether one of five equal metrics is called weaker, alone and among noise; and how much noise is."""
    ratings, scores = simulate(seed, per_prompt=per_prompt, unrelated=20, equals=5)
    alone = called_weaker(ratings, scores.filter(regex="pair_id|equal"))
    crowded = called_weaker(ratings, scores.filter(regex="pair_id|equal|noise"))
    return [alone.any(), crowded.filter(like="equal").any(), crowded.filter(like="noise").mean()]


def _by_pair(ratings: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    pairs = ratings.groupby("pair_id")
    return pairs[SCALES].mean(), pairs["prompt_id"].first().to_numpy()


def _percentages(run: Callable[[int, int], list], names: list[str], runs: int) -> pd.DataFrame:
    table = {}
    for design, per_prompt in DESIGNS.items():
        with ProcessPoolExecutor() as pool:
            outcomes = pool.map(partial(run, per_prompt), range(runs), chunksize=50)
            table[design] = 100 * np.mean(list(outcomes), axis=0)
    return pd.DataFrame(table, names).round(1)


def coverage(runs: int) -> pd.DataFrame:
    # Sharing prompts leaves the true values as they are. Two clusters make this fit quick.
    ratings, scores = simulate(seed=10**6, pairs=200_000)
    truth = intervals(ratings.assign(prompt_id=ratings["pair_id"].str[-1] < "5"), scores)["estimate"]
    names = [*truth.index, "NULL STUDIES WITH A HIT", "  by the classic p"]
    return _percentages(partial(coverage_run, truth), names, runs).assign(truth=truth.round(2))


def weaker(runs: int) -> pd.DataFrame:
    names = ["any of 5 equal metrics called weaker", "  with 20 noise metrics", "noise metrics called weaker"]
    return _percentages(weaker_run, names, runs)


def main() -> None:
    tables = {"coverage": coverage, "weaker": weaker}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, nargs="?", default=RUNS)
    parser.add_argument("--only", choices=tables)
    options = parser.parse_args()
    error = 100 * (0.05 * 0.95 / options.runs) ** 0.5
    print(f"Percent of {options.runs:,} simulated studies; standard error {error:.1f}")
    for name in [options.only] if options.only else tables:
        print(tables[name](options.runs).to_string(na_rep=""))


if __name__ == "__main__":
    main()
