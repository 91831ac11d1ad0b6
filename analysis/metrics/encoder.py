"""Embeddings from any sentence-transformers model, of texts of any length."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.metrics import neural
from analysis.metrics.arrays import ratio
from analysis.metrics.cache import Cache
from analysis.metrics.catalog import DEFINITIONS
from analysis.metrics.hub import ModelSource


class Encoder:
    def __init__(self, name: str, cache: Cache) -> None:
        if "/" not in name and not Path(name).is_dir():
            name = f"sentence-transformers/{name}"
        self._source = ModelSource(name, "encoder", cache)
        self._cache = cache
        self.signature = f"encoder:{self._source.identity},windows,{neural.precision()}"

    def embed(self, texts: list[str], what: str) -> np.ndarray:
        """A unit vector for each text; NaN for one that the model cannot read. `what` names the texts."""
        stage = f"Embedding {what} ({Path(self._source.name).name})"
        stored = self._cache.fetch(stage, f"{DEFINITIONS}|{self.signature}", texts, self._compute)
        vectors = np.full((len(texts), max([2, *map(len, stored)]) // 2), np.nan, np.float32)
        for row, value in zip(vectors, stored, strict=True):
            if value:
                row[:] = np.frombuffer(value, "<f2")
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
        return vectors

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        neural.hide_loading_bars()
        options = {"device": neural.device(), "model_kwargs": {"dtype": neural.weight_type()}}
        return self._source.load(partial(SentenceTransformer, **options))

    def _compute(self, texts: list[str]) -> list[bytes]:
        """The mean of each text's window vectors, in half precision, which halves the cache."""
        model = self._model
        limit = model.max_seq_length
        if limit in (None, float("inf")):  # Static embeddings read any length.
            vectors = self._encode(texts)
            return [_packed(vector) for vector in vectors]
        extra = len(model.tokenizer(model.prompts.get(model.default_prompt_name) or "")["input_ids"])
        split = neural.split_to_fit(model.tokenizer, texts, limit - extra)
        windows = [window for parts in split for window in parts]
        encoded = {}
        for batch, padding in neural.batches(windows, extra, limit):
            inputs = [windows[position].text for position in batch]
            encoded.update(
                zip(inputs, self._encode(inputs, processing_kwargs={"text": padding}), strict=True)
            )
        return [
            _packed(np.mean([encoded[part.text] for part in parts], 0)) if parts else b"" for parts in split
        ]

    def _encode(self, texts: list[str], **options: Any) -> np.ndarray:
        with neural.inference():
            output = self._model.encode(
                texts, batch_size=len(texts), convert_to_tensor=True, show_progress_bar=False, **options
            )
        vectors = output.float().cpu().numpy()
        return ratio(vectors, np.linalg.norm(vectors, axis=1, keepdims=True))


def _packed(vector: np.ndarray) -> bytes:
    return vector.astype("<f2").tobytes()
