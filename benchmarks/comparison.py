"""What a rating is worth to a named comparison under each design, and whether its intervals hold.

`worth` resamples real ratings, from the folder in PAIRJURY_REFERENCE_DATA. `calibration` simulates ratings.
Every design has 270 ratings. Pairs come from `analysis.sample_pairs`, and estimates from the functions
behind `analysis.analyze`, which is itself run on each comparison's first study and must agree.
"""

import os
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import analysis
from analysis.config.settings import DesignSettings
from analysis.design.pairs.targeting import Draw, target, with_weights
from analysis.kinds import WEIGHT
from analysis.stats import kernels
from analysis.stats.attenuation import corrected_spearman
from analysis.stats.contrast import contrast
from analysis.stats.correlation import correlate
from tests.support.simulated_ratings import rate_sample, rows_of, simulate_pool

NAMES = ["mine", "theirs"]
SPARSE = {"main_pairs": 210, "shared_pairs": 30}
DESIGNS = {"90 x 3": {}, "shared_pairs": SPARSE, "compare": SPARSE | {"compare": NAMES}}
# Chosen before the first run, and never changed. On summeval the metrics are model judges.
COMPARISONS = [
    ("simplicity", "bertscore_P", "bleu"),
    ("simplicity", "bertscore_P", "sari"),
    ("simplicity", "bertscore_P", "bertscore_F1"),
    ("simplicity", "bertscore_F1", "bertscore_R"),
    ("simplicity", "bleu", "sari"),
    ("simplicity", "sari", "samsa"),
    ("simplicity", "bleu", "fkgl"),
    ("coherence", "gpt-4o", "llama-31"),
    ("coherence", "gemini_pro", "mistral-v03"),
    ("consistency", "gpt-4o", "gemini_flash"),
    ("consistency", "gpt-4o-mini", "llama-31"),
    ("fluency", "gpt-4o", "mistral-v03"),
    ("fluency", "gemini_pro", "llama-31"),
    ("relevance", "gpt-4o", "gemini_flash"),
    ("relevance", "gpt-4o-mini", "mistral-v03"),
]
EQUAL_ERRORS, UNEQUAL_ERRORS = (1, 1), (0.8, 1.2)


def real_pool(scale: str, metric: str, baseline: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The pairs with their prompts and scores, numbered from 0, and a row of ratings for each."""
    folder = Path(os.environ["PAIRJURY_REFERENCE_DATA"])
    if scale == "simplicity":
        ratings, scores = (
            pd.read_csv(folder / "simplicity_da" / name).assign(
                prompt_id=lambda rows: rows["sent_id"],
                pair_id=lambda rows: rows["sent_id"].astype(str) + rows["sys_name"],
            )
            for name in ("ratings.csv", "scores.csv")
        )
        scores = scores.set_index("pair_id")
    else:
        ratings, judges = (pd.read_csv(folder / "summeval" / name) for name in ("ratings.csv", "judges.csv"))
        scores = judges.pivot(index="pair_id", columns="annotator", values=scale)
    pairs = ratings.groupby("pair_id")
    pool = scores[[metric, baseline]].set_axis(NAMES, axis=1).join(pairs["prompt_id"].first()).dropna()
    return pool.reset_index(drop=True), np.stack(pairs[scale].agg(list)[pool.index])


def redrawn(pool: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Another pool like it: as many prompts, drawn with replacement. `row` is a pair's place in the first."""
    prompts = list(pool.groupby("prompt_id").indices.values())
    drawn = [prompts[number] for number in rng.integers(len(prompts), size=len(prompts))]
    clusters = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
    return pool.iloc[np.concatenate(drawn)].assign(prompt_id=clusters).reset_index(names="row")


def real_study(pool: pd.DataFrame, answers: np.ndarray, design: dict, seed: int) -> dict:
    scores = pool[NAMES].assign(pair_id=pool.index)
    sample = analysis.sample_pairs(scores, DesignSettings(**design, seed=seed)).set_index("pair_id")
    pairs, aimed = pool.loc[sample.index], "compare" in design
    given = np.random.default_rng(seed).permuted(answers[pairs.get("row", pairs.index)], axis=1)[:, :3]
    given = pd.DataFrame(given, pairs.index).where(np.arange(3) < sample[["raters"]].to_numpy())
    mean, weights = given.mean(axis=1).round(10), sample[WEIGHT].to_numpy()
    found = contrast(
        pairs[NAMES], mean, pairs["prompt_id"].to_numpy(), *((weights, pool[NAMES]) if aimed else ())
    )
    if seed == 0:
        rows = (
            given.stack().dropna().droplevel(1).to_frame("rating").join([sample[WEIGHT], pairs["prompt_id"]])
        )
        whole = analysis.analyze(rows.reset_index(names="pair_id"), scores, compare=NAMES).contrasts
        assert np.isclose(whole["estimate"].item(), found.get("estimate", np.nan), equal_nan=True)
    with np.errstate(invalid="ignore"):  # A judge may give one answer throughout.
        single = kernels.spearman(pairs[NAMES].to_numpy(), mean.to_numpy()[:, None])(weights[:, None])
    return {"p": np.nan} | found | dict(zip(NAMES, single.ravel(), strict=True))


def worth(runs: int) -> pd.DataFrame:
    """A design's worth is its squared ratio of estimate to error, over that of 90 x 3."""
    table = {}
    for comparison in COMPARISONS:
        pool, answers = real_pool(*comparison)
        found = {
            name: pd.DataFrame(real_study(pool, answers, design, seed) for seed in range(runs))
            for name, design in DESIGNS.items()
        }
        usual, *others = (
            (studies[["estimate", *NAMES]].mean() / studies[["estimate", *NAMES]].std()) ** 2
            for studies in found.values()
        )
        rng = np.random.default_rng(0)
        anew = pd.DataFrame(
            real_study(redrawn(pool, rng), answers, DESIGNS["compare"], seed) for seed in range(runs)
        )
        row = {"contrast": found["90 x 3"]["estimate"].mean()}
        for name, signal in zip(list(DESIGNS)[1:], others, strict=True):
            row |= {name: (signal / usual)["estimate"], f"{name}, one rho": (signal / usual)[NAMES].mean()}
        row |= {f"power, {name}": 100 * (found[name]["p"] < 0.05).mean() for name in ("90 x 3", "compare")}
        row |= {"covered, same pool": _covered(found["compare"]), "covered, new pools": _covered(anew)}
        table[" ".join(comparison)] = row
    rows = pd.DataFrame(table).T
    return pd.concat([rows, rows.agg(["median", "min", "max"])]).round(2)


def _covered(studies: pd.DataFrame) -> float:
    truth, tested = studies["estimate"].mean(), studies.dropna(subset="p")
    return 100 * ((tested["ci_low"] <= truth) & (truth <= tested["ci_high"])).mean()


def simulated_waves(pool: pd.DataFrame, design: DesignSettings, waves: int) -> Iterator[tuple]:
    """The ratings and the arguments of `contrast` after each wave. Only `compare` can have several."""
    rng, scores = np.random.default_rng(design.seed), pool.set_index("pair_id")[NAMES]
    ratings = rate_sample(analysis.sample_pairs(pool, design), pool, rng)
    for wave in range(waves):
        if wave:
            more = target(
                scores, Draw.of(design), design.seed + 10**6 * wave, without=set(ratings["pair_id"])
            )
            raters = np.where(np.arange(len(more)) < design.shared_count, design.raters_per_pair, 1)
            ratings = pd.concat(
                [ratings, rate_sample(pd.DataFrame({"pair_id": more, "raters": raters}), pool, rng)]
            )
            ratings[WEIGHT] = ratings["pair_id"].map(
                with_weights(scores, [Draw.of(design)] * (wave + 1))[WEIGHT]
            )
        pairs = ratings.groupby("pair_id")[["meaning", "prompt_id", WEIGHT]].mean().round(10)
        data = scores.loc[pairs.index], pairs["meaning"], pairs["prompt_id"].to_numpy()
        if design.compare:
            yield ratings, (*data, pairs[WEIGHT].to_numpy(), scores)
        else:
            yield ratings.drop(columns=WEIGHT), (*data, None, None)


def intervals(ratings: pd.DataFrame, data: tuple) -> pd.DataFrame:
    scores, mean, clusters, weights, _ = data
    found = contrast(*data)
    rows = {
        "contrast": found,
        "partial rho": {
            "estimate": found["partial"],
            "ci_low": found["partial_low"],
            "ci_high": found["partial_high"],
        },
        "one rho": correlate(scores[["mine"]], mean.to_frame(), clusters, ["spearman"], weights=weights).iloc[
            0
        ],
        "corrected rho": corrected_spearman(scores[["mine"]], rows_of(ratings)).iloc[0],
    }
    return pd.DataFrame.from_dict({name: dict(row) for name, row in rows.items()}, orient="index")


def calibration_run(design: dict, waves: int, truth: pd.Series, seed: int) -> dict:
    """A study that finds nothing is extended by as many pairs again, up to `waves` in all."""
    outcome, settings = {}, DesignSettings(**design, seed=seed)
    for errors in (UNEQUAL_ERRORS, EQUAL_ERRORS):
        pool = simulate_pool(seed, per_prompt=5, errors=errors)
        for looks, (ratings, data) in enumerate(simulated_waves(pool, settings, waves)):
            last = contrast(*data, looks=looks)
            if not looks and errors == UNEQUAL_ERRORS:
                found = intervals(ratings, data)
                outcome |= truth.between(found["ci_low"], found["ci_high"]).add_suffix(" covered").to_dict()
            elif not looks:
                outcome["equal metrics called different"] = last["p"] < 0.05
            if last["p"] < 0.05:
                break
        if waves > 1 and errors == UNEQUAL_ERRORS:
            outcome["covered, with extensions"] = last["ci_low"] <= truth["contrast"] <= last["ci_high"]
        elif waves > 1:
            outcome["called different, with extensions"] = last["p"] < 0.05
    return outcome


def calibration(runs: int) -> pd.DataFrame:
    table, large = {}, simulate_pool(10**6, pairs=480_000, errors=UNEQUAL_ERRORS)
    large["prompt_id"] %= 2  # Two clusters make this fit quick.
    for name, waves in (("compare", 3), ("shared_pairs", 1)):
        scaled = DesignSettings(**DESIGNS[name] | {key: 400 * count for key, count in SPARSE.items()})
        truth = intervals(*next(simulated_waves(large, scaled, 1)))["estimate"].astype(float)
        truth["corrected rho"] = large["mine"].corr(large["quality"], "spearman")
        outcomes = (calibration_run(DESIGNS[name], waves, truth, seed) for seed in range(runs))
        table[name] = 100 * pd.DataFrame(outcomes).mean()
    return pd.DataFrame(table).round(1)


def main() -> None:
    tables = {"worth": (worth, 300), "calibration": (calibration, 2000)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("runs", type=int, nargs="?")
    options = parser.parse_args()
    measure, runs = tables[options.table]
    print(measure(options.runs or runs).to_string(na_rep=""))


if __name__ == "__main__":
    main()
