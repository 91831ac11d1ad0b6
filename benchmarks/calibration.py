"""Do the 95% intervals cover 95% of the time, and how often does a study of nothing show a hit?

Each run simulates 90 pairs rated by 3 of the same 8 raters. The true values come from one study of
200,000 pairs. A second table asks how often a metric is called weaker than the best, wrongly and rightly.
Two more do for the ranking of models, from preferences and from points, what the first does.
"""

from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from analysis.kinds import Level
from analysis.stats.agreement import agreement
from analysis.stats.correlation import compare_with_best, correlate
from analysis.stats.preferences import left_pull, trait_win_rate
from analysis.stats.ranking.bradley_terry import rank_by_preferences
from analysis.stats.ranking.by_model import correlate_models
from analysis.stats.ranking.means import rank_by_means
from analysis.stats.regression import regress
from tests.support.simulated_models import simulate_points, simulate_preferences
from tests.support.simulated_ratings import SCALES, called_weaker, rows_of, simulate

RUNS = 2000
DESIGNS = {"90 prompts": 1, "18 prompts x 5": 5}
# The numbers of models and prompts, and for preferences of pairs on each prompt.
PREFERENCE_DESIGNS = {"5 models, 30 x 3": (5, 30, 3), "5, 18 x 5": (5, 18, 5), "12, 50 x 6": (12, 50, 6)}
POINTS_DESIGNS = {"5 models, 18 prompts": (5, 18), "16, 100": (16, 100)}
INTERVAL = ["estimate", "ci_low", "ci_high"]


def intervals(ratings: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    means, clusters = _by_pair(ratings)
    rows, scores = rows_of(ratings), scores.set_index("pair_id")[["strong", "weak"]]
    correlations = correlate(scores, means[["meaning"]], clusters)
    gap = compare_with_best(scores, means, clusters, correlations).rename(columns={"difference": "estimate"})
    if gap["best"].item() == "weak":
        gap[INTERVAL] = -gap[["estimate", "ci_high", "ci_low"]].to_numpy()
    slopes = regress(rows, ratings[SCALES]).query("model == 'corrected'")
    parts = [
        correlations.set_index(correlations["method"] + ", " + correlations["metric"] + " metric"),
        gap.set_axis(["difference of two rhos"]),
        agreement(rows, (1, 5)).set_index("statistic"),
        slopes.set_index("slope of " + slopes["predictor"]),
    ]
    return pd.concat(part[INTERVAL] for part in parts)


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


def ranking_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    """Every interval that a study of models adds. Each model's has the same name."""
    items = rows.groupby("pair_id").first()
    if "model" in rows:
        ranking, responses, parts = rank_by_means(rows), items, []
    else:
        ranking = rank_by_preferences(rows)
        sides = (items.rename(columns={f"model_{side}": "model", f"score_{side}": "score"}) for side in "ab")
        responses = pd.concat(sides)
        lead, means = items["score_a"] - items["score_b"], rows.groupby("pair_id")[["rating"]].mean()
        rho = correlate(lead.to_frame("score"), means, items["cluster"].to_numpy(), mirrored=True)
        parts = [
            agreement(rows, level=Level.NOMINAL).set_index("statistic").head(1),
            rho.set_index(rho["method"] + " by pair"),
            pd.DataFrame(
                [left_pull(rows), trait_win_rate(rows, lead)], ["pull of the left", "trait's win rate"]
            ),
        ]
    by_model = correlate_models(ranking, responses, responses[["score"]])
    models = ranking.table().sort_values("model")
    parts += [by_model.set_index(by_model["method"] + " by model"), models.set_axis(["model"] * len(models))]
    return pd.concat(part[INTERVAL] for part in parts)


def ranking_run(study: Callable, quality: np.ndarray, truth: np.ndarray, seed: int) -> pd.Series:
    """The share of each kind of interval that covers, among those given; and whether all rank ranges do."""
    rows = study(seed, quality)
    found = ranking_intervals(rows)
    covers = ((found["ci_low"] <= truth + 1e-9) & (truth - 1e-9 <= found["ci_high"])).astype(float)
    shares = covers.where(found["ci_low"].notna().to_numpy()).groupby(level=0, sort=False).mean()
    # Models that barely differ are the hardest case: any claim about their order may be wrong.
    rank = rank_by_means if "model" in rows else rank_by_preferences
    for name, ratings in (("rank ranges", rows), ("  models almost equal", study(seed, quality / 1000))):
        table = rank(ratings).table().sort_values("model")
        true_ranks = np.arange(len(table), 0, -1)
        shares[name] = float(((table["rank_low"] <= true_ranks) & (true_ranks <= table["rank_high"])).all())
    return shares


def ranking(simulate_study: Callable, designs: dict[str, tuple[int, ...]], runs: int) -> pd.DataFrame:
    table = {}
    for design, (models, *sizes) in designs.items():
        quality = np.linspace(-0.8, 0.8, models)
        study = partial(simulate_study, **dict(zip(("prompts", "per_prompt"), sizes, strict=False)))
        large = study(10**6, quality, prompts=200_000 // sizes[-1] if sizes[1:] else 20_000)
        truth = ranking_intervals(large.assign(cluster=large["cluster"].str[-1] < "5"))["estimate"].to_numpy()
        with ProcessPoolExecutor() as pool:
            outcomes = pool.map(partial(ranking_run, study, quality, truth), range(runs), chunksize=50)
            table[design] = 100 * pd.DataFrame(list(outcomes)).mean()
    return pd.DataFrame(table).round(1)


def main() -> None:
    tables: dict[str, Callable[[int], pd.DataFrame]] = {
        "coverage": coverage,
        "weaker": weaker,
        "preferences": partial(ranking, partial(simulate_preferences, pull=0.2), PREFERENCE_DESIGNS),
        "points": partial(ranking, simulate_points, POINTS_DESIGNS),
    }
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
