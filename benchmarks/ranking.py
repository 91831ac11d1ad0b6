"""Ranking 100 models from 100,000 preferences, against the usual leaderboard recipe.

That recipe fits scikit-learn's logistic regression to 100 bootstrap resamples. It is timed on a dense
design matrix, as it is usually written, and on a sparse one, which is faster.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from analysis.report.build import analyze
from analysis.stats.ranking.bradley_terry import rank_by_preferences
from tests.support.simulated_models import simulate_preferences

MODELS, PROMPTS, PER_PROMPT, RESAMPLES = 100, 20_000, 5, 100


def recipe(rows: pd.DataFrame, dense: bool) -> np.ndarray:
    """Each resample's centred strengths. A tie is a row for each side, with half the weight."""
    design = pd.get_dummies(rows["model_a"], dtype=float) - pd.get_dummies(rows["model_b"], dtype=float)
    won = (rows["rating"].to_numpy() + 1) / 2
    weights = np.concatenate([won, 1 - won])
    kept = np.flatnonzero(weights)
    answer, outcome = kept % len(rows), kept < len(rows)
    matrix = design.to_numpy()[answer] if dense else sparse.csr_array(design.to_numpy())[answer]
    generator, fits = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        drawn = np.bincount(generator.integers(len(rows), size=len(rows)), minlength=len(rows))
        model = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-6)
        fits.append(model.fit(matrix, outcome, weights[kept] * drawn[answer]).coef_[0])
    return np.array(fits) - np.mean(fits, axis=1, keepdims=True)


def timed(name: str, work: Callable[[], Any]) -> Any:
    started = time.perf_counter()
    result = work()
    print(f"{name:52}{time.perf_counter() - started:8.2f} s")
    return result


def main() -> None:
    rows = simulate_preferences(0, np.linspace(-1.5, 1.5, MODELS), PROMPTS, PER_PROMPT, raters=1)
    ratings = rows[["annotator", "pair_id", "prompt_id", "model_a", "model_b"]].assign(
        better=rows["rating"].map({1: "a", 0: "tie", -1: "b"})
    )
    ours = timed("pairjury: strengths, intervals and rank ranges", lambda: rank_by_preferences(rows).table())
    timed("analysis.analyze: reading, and every statistic", lambda: analyze(ratings))
    timed("scikit-learn, dense", lambda: recipe(rows, dense=True))
    theirs = timed("scikit-learn, sparse", lambda: recipe(rows, dense=False))
    gap = np.abs(ours.sort_values("model")["estimate"] - theirs.mean(axis=0)).max()
    print(f"The strengths differ from the mean resample's by {gap:.3f} at most")


if __name__ == "__main__":
    main()
