"""Pairs of responses to different prompts: how far apart unrelated answers are."""

import numpy as np
import pandas as pd

from analysis.stats.resampling import Array

RANDOM_PAIRS = 40_000


def random_pairs(frame: pd.DataFrame, budget: int, generator: np.random.Generator) -> tuple[Array, ...]:
    """Left rows, right rows and weights: all such pairs if they fit in the budget, and otherwise a sample.

    Either way each prompt weighs the same, each model within it, and each sample within that.
    """
    prompts = pd.factorize(frame["prompt_code"])[0]
    samples = frame.groupby(["prompt_code", "model_code"])["model_code"].transform("size")
    share = 1 / (samples * frame.groupby("prompt_code")["model_code"].transform("nunique")).to_numpy()
    count = prompts[-1] + 1
    if count == 1:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    if len(frame) ** 2 - np.sum(np.bincount(prompts) ** 2) <= 2 * budget:
        ends = np.searchsorted(prompts, prompts, side="right")
        left = np.repeat(np.arange(len(frame)), len(frame) - ends)
        right = np.concatenate([np.arange(end, len(frame)) for end in ends])
        return left, right, share[left] * share[right]
    # The prompts are in random order. Pairing each with the next few, cyclically, uses all equally.
    steps = np.resize(np.arange(1, count), max(1, budget // count))
    first = np.tile(np.arange(count), len(steps))
    second = (first + np.repeat(steps, count)) % count
    # A prompt's shares add up to 1, so a point between p and p + 1 picks one of the responses to prompt p.
    edges = np.cumsum(share)[:-1]
    left, right = (np.searchsorted(edges, side + generator.random(len(side))) for side in (first, second))
    return left, right, np.ones(len(left))
