"""Simulated ratings of models whose true quality is known, for the tests and benchmarks of ranking."""

import numpy as np
import pandas as pd

RATERS = 8


def names(count):
    return np.array([f"m{number:03}" for number in range(count)])


def simulate_preferences(seed, quality, prompts=90, per_prompt=1, raters=3, pull=0.0):
    """Answers (+1, 0, -1) to random pairs, with each response's `length` and a noisy `score` of its worth.

    A model's response to a prompt is the same in all its pairs, so the answers to one prompt go together.
    `pull` favours the left side. Length has no effect.
    """
    rng, count = np.random.default_rng(seed), len(quality)
    worth = quality + rng.normal(size=(prompts, count))
    prompt = np.repeat(np.arange(prompts), per_prompt)
    a = rng.integers(count, size=len(prompt))
    b = (a + rng.integers(1, count, size=len(prompt))) % count
    columns = {"model": np.broadcast_to(names(count), worth.shape), "length": rng.normal(size=worth.shape)}
    columns["score"] = worth + metric_bias(count) + rng.normal(size=worth.shape)
    pairs = pd.DataFrame(
        {"pair_id": np.char.add("p", np.arange(len(prompt)).astype(str)), "prompt_id": prompt.astype(str)}
        | {f"{name}_a": values[prompt, a] for name, values in columns.items()}
        | {f"{name}_b": values[prompt, b] for name, values in columns.items()}
    )
    rows = _rated(pairs, raters)
    rows["swapped"] = rng.random(len(rows)) < 0.5
    lead = np.repeat(worth[prompt, a] - worth[prompt, b], raters) + np.where(rows["swapped"], -pull, pull)
    felt = lead + rng.logistic(size=len(rows))
    return rows.assign(rating=np.sign(felt) * (np.abs(felt) > 0.4))


def simulate_points(seed, quality, prompts=30, raters=3):
    """Ratings from 1 to 5 of every model on every prompt. Some prompts are hard for all models."""
    rng, count = np.random.default_rng(seed), len(quality)
    worth = quality + 0.7 * rng.normal(size=(prompts, 1)) + 0.5 * rng.normal(size=(prompts, count))
    items = pd.DataFrame(
        {
            "pair_id": np.char.add("p", np.arange(worth.size).astype(str)),
            "prompt_id": np.repeat(np.arange(prompts), count).astype(str),
            "model": np.tile(names(count), prompts),
            "score": (worth + metric_bias(count) + rng.normal(size=worth.shape)).ravel(),
        }
    )
    felt = 3 + np.repeat(worth.ravel(), raters) + 0.6 * rng.normal(size=worth.size * raters)
    return _rated(items, raters).assign(rating=np.rint(felt).clip(1, 5))


def metric_bias(count):
    """How far `score` flatters each model."""
    return 0.4 * np.sin(2.4 * np.arange(count))


def _rated(items, raters):
    rows = items.loc[items.index.repeat(raters)].reset_index(drop=True)
    return rows.assign(annotator=[f"a{row % RATERS}" for row in rows.index], cluster=rows["prompt_id"])
