"""Made-up corpora whose structure is known."""

import random

import numpy as np
import pandas as pd

from analysis.homogeneity.measures.authors.fingerprints import Fingerprints
from analysis.homogeneity.measures.authors.identification import Identification
from analysis.homogeneity.measures.prompt import PromptSums


def planted(prompts=12, samples=None, habit=3, seed=0, source=False):
    """Each response mixes words of its prompt's topic with up to `habit` words that only its model uses."""
    generator, rows = random.Random(seed), []
    for prompt in range(prompts):
        topic = [f"topic{prompt}word{word}" for word in range(8 + prompt % 5)] + ["all", "share", "these"]
        for model, count in (samples or {"ash": 3, "birch": 3, "cedar": 3}).items():
            for _ in range(count):
                words = generator.sample(topic, generator.randint(5, 8 + prompt % 3))
                words += [f"{model}{word}" for word in generator.sample(range(habit + 1), habit)]
                row = {"prompt_id": f"q{prompt:02}", "model": model, "response": " ".join(words) + "."}
                rows.append(row | ({"source": " ".join(topic)} if source else {}))
    return pd.DataFrame(rows)


def with_shuffled_models(corpus, seed=0):
    generator = random.Random(seed)
    models = corpus.groupby("prompt_id")["model"].transform(lambda own: generator.sample(list(own), len(own)))
    return corpus.assign(model=models)


def without_authors(prompts, samples, share, generator, runs=100):
    """Both tests on simulated values that ignore the model. Each run takes the place of a metric.

    `share` of the responses have a yes-or-no feature; None gives a normal variable.
    """
    models, names = (list(map(str, range(count))) for count in (len(samples), runs))
    codes = np.repeat(np.arange(len(samples)), samples)
    fingerprints = Fingerprints(models, names, generator, prompts == 1)
    identification = Identification(models, names, generator, prompts == 1)
    left, right = np.triu_indices(len(codes), 1)
    for _ in range(prompts):
        shape = (len(codes), runs)
        values = generator.normal(size=shape) if share is None else 1.0 * (generator.random(shape) < share)
        sums = PromptSums(codes, runs, generator, prompts)
        sums.add(left, right, np.abs(values[left] - values[right]))
        fingerprints.add(sums.models, sums.model_distances())
        identification.add(sums, np.ones(len(codes), dtype=bool))
    return fingerprints, identification


def jaccard_distance(a, b):
    a, b = (set(text.rstrip(".").split()) for text in (a, b))
    return 1 - len(a & b) / len(a | b)


def length_distance(a, b):
    return abs(len(a) - len(b))


def pair_distances(corpus, distance=jaccard_distance):
    """Every ordered pair of different rows, by brute force."""
    rows = corpus.reset_index(names="row")
    pairs = rows.merge(rows, how="cross", suffixes=("_a", "_b")).query("row_a != row_b")
    return pairs.assign(distance=list(map(distance, pairs["response_a"], pairs["response_b"])))


def cell_means(pairs):
    """The mean distance for each prompt and ordered pair of models."""
    within = pairs[pairs["prompt_id_a"] == pairs["prompt_id_b"]].rename(columns={"prompt_id_a": "prompt"})
    return within.groupby(["prompt", "model_a", "model_b"], as_index=False)["distance"].mean()
