"""What the neural models share: windows over long texts, and batches."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from analysis.metrics.models.device import Device

# Beyond this, the GIL is the bottleneck, and further cores go to the operations inside each batch.
MOST_THREADS = 8


class Window(NamedTuple):
    text: str
    tokens: int


def hide_loading_bars() -> None:
    from transformers.utils import logging

    logging.disable_progress_bar()


def token_limit(tokenizer: Any, model: Any) -> int:
    # RoBERTa has two more position embeddings than the tokens it accepts.
    positions = getattr(model.config, "max_position_embeddings", 512)
    return tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2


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


def run_model(
    device: Device,
    windows: list[Window],
    extra: int,
    limit: int,
    tokenize: Callable[..., Any],
    forward: Callable[[Any], Any],
) -> dict[str, np.ndarray]:
    """The model's output for the text of each window. It adds `extra` tokens, and reads at most `limit`.

    On a CPU each core takes whole batches. Sharing each operation between cores, as torch would, is
    slower, and many times so when another program wants a core.
    """
    import torch

    def run(inputs: Any) -> np.ndarray:
        reduced = torch.autocast(
            torch.device(device.name).type, torch.bfloat16, device.precision == "bfloat16"
        )
        with torch.inference_mode(), reduced:
            return forward(inputs).float().cpu().numpy()

    batches = list(_batches(device, windows, extra, limit))
    # Only this thread tokenises, because a tokenizer keeps its padding as state.
    inputs = (tokenize(texts, padding="max_length", max_length=length) for texts, length in batches)
    if device.is_cpu:
        cores = torch.get_num_threads()
        threads = min(cores, MOST_THREADS)
        pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(cores // threads,))
        try:
            outputs = list(pool.map(run, inputs))
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(cores)
    else:
        outputs = list(map(run, inputs))
    texts = (text for batch, _ in batches for text in batch)
    return dict(zip(texts, (row for output in outputs for row in output), strict=True))


def _batches(
    device: Device, windows: list[Window], extra: int, limit: int
) -> Iterator[tuple[list[str], int]]:
    """Texts with the length to pad them to. It depends on the text alone, so scores ignore the batch."""
    step = 2 if device.is_cpu else 16
    lengths = {text: min(limit, step * ceil((tokens + extra) / step)) for text, tokens in windows}
    for length, group in groupby(sorted(lengths, key=lengths.__getitem__, reverse=True), lengths.__getitem__):
        texts, size = list(group), max(1, device.batch_tokens // length)
        for start in range(0, len(texts), size):
            yield texts[start : start + size], length
