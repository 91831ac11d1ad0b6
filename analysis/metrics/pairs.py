"""The pairs to score, as positions in a list of texts, and how they are batched to bound memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.limits import MAX_SCORED_PAIRS
from analysis.metrics.arrays import runs
from analysis.tables.texts import Texts

BLOCK_PAIRS = 20_000
# Prepared text takes about a hundred times its own size, so more than this is prepared in batches.
PREPARED_CHARACTERS = 6_000_000


@dataclass(frozen=True)
class IndexedPairs:
    texts: np.ndarray
    prompts: np.ndarray  # One for each text.
    left: np.ndarray
    right: np.ndarray
    ids: Callable[[slice], list[str]]

    def batches(self) -> Iterator[tuple[np.ndarray, list[slice]]]:
        """Sorted positions of texts that fit in memory together, and the blocks of pairs among them."""
        sizes = np.array([len(text) for text in self.texts], dtype=np.int32)
        held, blocks = np.zeros(0, np.int32), list[slice]()
        for start in range(0, len(self.left), BLOCK_PAIRS):
            for block, used in self._blocks(slice(start, min(start + BLOCK_PAIRS, len(self.left))), sizes):
                together = np.union1d(held, used)
                if blocks and sizes[together].sum() > PREPARED_CHARACTERS:
                    yield held, blocks
                    together, blocks = used, []
                held = together
                blocks.append(block)
        if blocks:
            yield held, blocks

    def _blocks(self, block: slice, sizes: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """The block with the texts it uses, in several parts if they are too many."""
        used = np.union1d(self.left[block], self.right[block])
        if sizes[used].sum() <= PREPARED_CHARACTERS:
            yield block, used
            return
        # A text's size is charged to the first pair that uses it.
        sides = np.column_stack([self.left[block], self.right[block]]).ravel()
        firsts = np.unique(sides, return_index=True)[1] // 2
        weights = np.bincount(firsts, sizes[used], minlength=len(sides) // 2).astype(int)
        for part in runs(weights, PREPARED_CHARACTERS // 2):
            piece = slice(block.start + part.start, block.start + part.stop)
            yield piece, np.union1d(self.left[piece], self.right[piece])


def list_pairs(texts: Texts) -> IndexedPairs:
    """The given pairs, or all pairs of responses to the same prompt."""
    frame = texts.frame
    if texts.kind == "responses":
        return _within_prompts(frame)
    sides = frame[["response_a", "response_b"]].to_numpy(dtype=object).ravel()
    prompts = frame["prompt"].to_numpy(dtype=object).repeat(2)
    # A text that answers two prompts is two entries.
    codes = pd.factorize(pd.factorize(sides)[0] * len(sides) + pd.factorize(prompts)[0])[0]
    firsts = np.unique(codes, return_index=True)[1]
    ids = frame["pair_id"]
    return IndexedPairs(
        sides[firsts], prompts[firsts], codes[0::2], codes[1::2], lambda block: ids.iloc[block].tolist()
    )


def count_pairs(frame: pd.DataFrame, remedy: str) -> int:
    """How many pairs of responses share a prompt. Raises InputError past the limit."""
    sizes = frame["prompt_id"].value_counts()
    if (total := int((sizes * (sizes - 1) // 2).sum())) > MAX_SCORED_PAIRS:
        raise InputError(f"The responses make {total:,} pairs; the limit is {MAX_SCORED_PAIRS:,}. {remedy}")
    return total


def pairs_within(prompts: pd.Series) -> Iterator[np.ndarray]:
    """All pairs of rows that share a prompt, as (2, n) arrays: one prompt and about a block at most each."""
    for rows in prompts.groupby(prompts, sort=False).indices.values():
        for part in runs(np.arange(len(rows) - 1, 0, -1), BLOCK_PAIRS):
            left, right = np.nonzero(np.arange(part.start, part.stop)[:, None] < np.arange(len(rows)))
            yield rows[np.array([part.start + left, right])].astype(np.int32)


def in_blocks(pieces: Iterable[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """Gather small arrays of pairs into blocks, since each call to `Prepared.compare` has a fixed cost."""
    block, size = [], 0
    for piece in pieces:
        block.append(piece)
        if (size := size + piece.shape[1]) >= BLOCK_PAIRS:
            yield block
            block, size = [], 0
    if block:
        yield block


def _within_prompts(frame: pd.DataFrame) -> IndexedPairs:
    """A pair's id reads `PROMPT|MODEL#1|MODEL#2`: the numbers count a model's responses to that prompt."""
    if not count_pairs(frame, "Give fewer responses to each prompt, or a file of the pairs you need."):
        raise InputError("No prompt has two responses, so there is no pair. Give another model's file too.")
    left, right = np.hstack(list(pairs_within(frame["prompt_id"])))
    samples = frame.groupby(["prompt_id", "model"]).cumcount() + 1
    names = [f"{model}#{sample}" for model, sample in zip(frame["model"], samples, strict=True)]
    prompts = frame["prompt_id"].tolist()

    def ids(block: slice) -> list[str]:
        rows = zip(left[block].tolist(), right[block].tolist(), strict=True)
        return [f"{prompts[a]}|{names[a]}|{names[b]}" for a, b in rows]

    texts, asked = (frame[name].to_numpy(dtype=object) for name in ("response", "prompt"))
    return IndexedPairs(texts, asked, left, right, ids)
