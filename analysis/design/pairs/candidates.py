"""The pool of candidate pairs, drawn without ever listing all the pairs of a corpus."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import pandas as pd

# What a pair shares with its responses. A table need not have the last two.
CONTEXT = ["prompt_id", "prompt", "source", "reference"]


def draw_from_responses(responses: pd.DataFrame, size: int, rng: np.random.Generator) -> pd.DataFrame:
    """Up to `size` pairs of different texts that answer one prompt. Round-robin over prompts."""
    shuffled = rng.permutation(len(responses))
    prompts, _ = pd.factorize(responses["prompt_id"].iloc[shuffled])
    by_prompt = shuffled[np.argsort(prompts, kind="stable")]
    counts = np.bincount(prompts)
    ends = np.cumsum(counts)
    groups = (
        by_prompt[ends[code] - counts[code] : ends[code]]
        for code in rng.permutation(np.flatnonzero(counts > 1))
    )
    streams = (_all_pairs(_distinct(responses["response"], rows)) for rows in groups)
    drawn = rng.permuted(np.array(_take_turns(streams, size), dtype=int).reshape(-1, 2), axis=1)
    return side_by_side(*(responses.iloc[rows].reset_index(drop=True) for rows in drawn.T))


def side_by_side(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """A table of pairs, without ids yet, from two aligned tables of responses."""
    return a.filter(CONTEXT).assign(
        pair_id="", model_a=a["model"], model_b=b["model"], response_a=a["response"], response_b=b["response"]
    )


def draw_from_pairs(pairs: pd.DataFrame, size: int, rng: np.random.Generator) -> pd.DataFrame:
    """Up to `size` of the given pairs. Round-robin over prompts."""
    shuffled = rng.permutation(len(pairs))
    prompts = pairs["prompt_id"].iloc[shuffled]
    turns = prompts.groupby(prompts.to_numpy(), sort=False).cumcount().where(prompts != "", 0)
    return pairs.iloc[shuffled[np.argsort(turns.to_numpy(), kind="stable")[:size]]].reset_index(drop=True)


def _distinct(texts: pd.Series, rows: np.ndarray) -> list[int]:
    """One row for each distinct text, ignoring surrounding white space."""
    return list({text.strip(): row for text, row in zip(texts.array.take(rows), rows, strict=True)}.values())


def _all_pairs(rows: list[int]) -> Iterator[tuple[int, int]]:
    """Each pair once, as in a round-robin tournament: no row plays again before the round is over."""
    circle = len(rows) - 1 + len(rows) % 2
    for resting in range(circle):
        if circle < len(rows):
            yield rows[resting], rows[-1]
        for step in range(1, circle // 2 + 1):
            yield rows[(resting + step) % circle], rows[(resting - step) % circle]


def _take_turns(streams: Iterator[Iterator[tuple[int, int]]], size: int) -> list[tuple[int, int]]:
    """One pair from each stream in turn. Streams are created lazily, as they are reached."""
    taken: list[tuple[int, int]] = []
    waiting: deque[Iterator[tuple[int, int]]] = deque()
    while len(taken) < size and (stream := next(streams, None) or (waiting.popleft() if waiting else None)):
        if pair := next(stream, None):
            taken.append(pair)
            waiting.append(stream)
    return taken
