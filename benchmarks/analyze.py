"""Time and memory of `pairjury analyze` as a whole process, and the bootstrap against scipy."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from process import COMMAND, run
from scipy import stats

from analysis.stats.kernels import spearman
from analysis.stats.resampling import bootstrap
from tests.support.simulated_ratings import SCALES, simulate

PAPER = Path(os.environ["PAIRJURY_REFERENCE_DATA"], "paper").resolve()
RESAMPLES = 10_000


def time_report(name: str, data: Path, scratch: Path) -> None:
    command = [COMMAND, "analyze", data / "ratings.csv", "--metrics", data / "scores.csv", "--out", "report"]
    seconds, megabytes = run(command, scratch)
    print(f"{name:44}{seconds:8.2f} s{megabytes:7.0f} MB")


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
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        time_report("the paper: 90 pairs, 8 raters, 25 metrics", PAPER, folder)
        for pairs, annotators in ((900, 80), (9000, 800)):
            ratings, scores = simulate(pairs=pairs, annotators=annotators, per_prompt=3, unrelated=22)
            ratings.to_csv(folder / "ratings.csv", index=False)
            scores.to_csv(folder / "scores.csv", index=False)
            time_report(f"simulated: {pairs:,} pairs, {annotators} raters", folder, folder)
    compare_bootstraps()


if __name__ == "__main__":
    main()
