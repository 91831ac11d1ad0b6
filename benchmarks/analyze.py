"""Time and memory of `pairjury analyze` as a whole process, and the bootstrap against scipy."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from checkouts import install, show, side_by_side
from scipy import stats

from analysis.stats.kernels import spearman
from analysis.stats.resampling import bootstrap
from tests.support.simulated_ratings import SCALES, simulate

PAPER = Path(os.environ["PAIRJURY_REFERENCE_DATA"], "paper").resolve()
RESAMPLES = 10_000
SIMULATED = {"900": {"pairs": 900, "annotators": 80}, "9000": {"pairs": 9000, "annotators": 800}}


def measure(case: str, installed: dict[str, Path], folder: Path, rounds: int) -> dict[str, float]:
    data = folder if case in SIMULATED else PAPER
    if case in SIMULATED:
        ratings, scores = simulate(**SIMULATED[case], per_prompt=3, unrelated=22)
        ratings.to_csv(data / "ratings.csv", index=False)
        scores.to_csv(data / "scores.csv", index=False)
    arguments = ["analyze", data / "ratings.csv", "--metrics", data / "scores.csv"]
    return side_by_side(installed, arguments, folder, rounds)


def scipy_bootstrap(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Every resample ranked by scipy at once, and every cell from one batched product."""
    rows = np.random.default_rng(0).integers(len(x), size=(RESAMPLES, len(x)))
    ranks = [stats.zscore(stats.rankdata(columns.T[:, rows], axis=-1), axis=-1) for columns in (x, y)]
    rho = ranks[0].transpose(1, 0, 2) @ ranks[1].transpose(1, 2, 0) / len(x)
    return np.quantile(rho, [0.025, 0.975], axis=0)


def compare_bootstraps() -> None:
    means = pd.read_csv(PAPER / "ratings.csv").query("kind == 'main'").groupby("pair_id")[SCALES].mean()
    scores = pd.read_csv(PAPER / "scores.csv", index_col="pair_id").loc[means.index]
    # scipy's way cannot take gaps, so both get the same filled table.
    x, y = scores.fillna(scores.median()).to_numpy(), means.to_numpy()
    ways = {
        "pairjury": lambda: bootstrap(spearman(x, y), means.index, RESAMPLES),
        "scipy, vectorised by hand": lambda: scipy_bootstrap(x, y),
    }
    seconds, ends = dict.fromkeys(ways, np.inf), {}
    for name, way in 3 * list(ways.items()):
        started = time.perf_counter()
        ends[name] = way()
        seconds[name] = min(seconds[name], time.perf_counter() - started)
    for name, taken in seconds.items():
        print(f"{'10,000 resamples: ' + name:44}{taken:8.2f} s")
    ours, theirs = seconds.values()
    gap = np.abs(np.subtract(*ends.values())).max()
    print(f"{theirs / ours:.1f} times as fast; interval ends differ by {gap:.3f} at most, by chance")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases = ["paper", *SIMULATED]
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases, help="numbers: simulated pairs")
    parser.add_argument("--old", type=Path, help="a checkout of other code, to time beside this")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        installed = install(options.old, folder)
        show({case: measure(case, installed, folder, options.rounds) for case in options.cases})
    if not options.old:
        compare_bootstraps()


if __name__ == "__main__":
    main()
