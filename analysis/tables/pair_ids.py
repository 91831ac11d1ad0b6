"""Ids for pairs that come without one. They follow from the content, so scores cannot meet other texts."""

import json
from base64 import b32encode
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

import pandas as pd

# 60 bits. Two files of `MAX_ROWS` unrelated pairs each have an id in common less than once in 250,000 times.
DIGEST_CHARACTERS = 12


def complete_pair_ids(pairs: pd.DataFrame, taken: Iterable[str] = ()) -> list[str]:
    """Each row's `pair_id`, or one derived from its prompt, models, texts and sample number.

    The sample number counts the rows that are alike in all the rest, so that each gets its own id.
    """
    used = {*taken, *pairs["pair_id"]}
    prompts = pairs["prompt"].mask(pairs["prompt"] == "", pairs["prompt_id"])
    sides = (pairs[name] for name in ("model_a", "model_b", "response_a", "response_b"))
    samples: Counter[str] = Counter()

    def derive(content: list[str]) -> str:
        pair_id = first = _digest(content, 1)
        while pair_id in used:
            samples[first] += 1
            pair_id = _digest(content, 1 + samples[first])
        used.add(pair_id)
        return pair_id

    rows = zip(pairs["pair_id"], prompts, *sides, strict=True)
    return [given or derive(content) for given, *content in rows]


def _digest(content: list[str], sample: int) -> str:
    """The leading letter keeps a spreadsheet from reading it as a number or a date."""
    digest = blake2b(json.dumps([*content, sample]).encode(), digest_size=10).digest()
    return "p" + b32encode(digest).decode().lower()[:DIGEST_CHARACTERS]
