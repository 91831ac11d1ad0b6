"""What the encoder and the emotion classifier share: the device, windows over long texts, and batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import groupby, pairwise
from math import ceil
from typing import Any, NamedTuple

BATCH_TOKENS = {"cpu": 2048, "cuda": 32768, "mps": 8192}
# A text is padded to a multiple of this, never to its neighbours, so its batch cannot sway its result.
PAD_TO = 4


class Window(NamedTuple):
    text: str
    tokens: int


@cache
def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def precision() -> str:
    """bfloat16 where the hardware has it: twice as fast, and cosines move in the third decimal."""
    import torch

    if device() == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device() == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return "bfloat16" if native else "float32"


def weight_type() -> str:
    return "auto" if precision() == "bfloat16" else "float32"


@contextmanager
def inference() -> Iterator[None]:
    import torch

    with torch.inference_mode(), torch.autocast(device(), torch.bfloat16, enabled=precision() == "bfloat16"):
        yield


def hide_loading_bars() -> None:
    from transformers.utils import logging

    logging.disable_progress_bar()


def split_to_fit(tokenizer: Any, texts: list[str], room: int) -> list[list[Window]]:
    """Each text as the fewest equal windows of at most `room` tokens; none if no token of it is known."""
    options = {"add_special_tokens": False, "return_offsets_mapping": True, "verbose": False}
    encoded = tokenizer(texts, **options)
    unknown = {tokenizer.unk_token_id}
    result = []
    for text, ids, offsets in zip(texts, encoded["input_ids"], encoded["offset_mapping"], strict=True):
        windows = [] if set(ids) <= unknown or text.isspace() else [Window(text, len(ids))]
        count = ceil(len(ids) / room)
        # A cut inside a word can add tokens, so the windows are counted again.
        while any(window.tokens > room for window in windows):
            cuts = [0, *(offsets[len(ids) * step // count][0] for step in range(1, count)), len(text)]
            parts = [text[start:end] for start, end in pairwise(cuts)]
            windows = list(map(Window, parts, map(len, tokenizer(parts, **options)["input_ids"])))
            count += ceil(count / 50)
        result.append(windows)
    return result


def batches(windows: list[Window], extra: int, limit: int) -> Iterator[tuple[list[int], dict[str, Any]]]:
    """Positions of windows that pad to one length, and the tokenizer's options for it.

    The model adds `extra` tokens to each window, and reads at most `limit`.
    """
    lengths = [min(limit, PAD_TO * ceil((window.tokens + extra) / PAD_TO)) for window in windows]
    order = sorted(range(len(windows)), key=lengths.__getitem__)
    for length, group in groupby(order, key=lengths.__getitem__):
        positions, size = list(group), max(1, BATCH_TOKENS[device()] // max(1, length))
        for start in range(0, len(positions), size):
            yield positions[start : start + size], {"padding": "max_length", "max_length": length}
