"""Embeddings from any sentence-transformers model, of texts of any length."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.metrics import neural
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
        return self._source.load(partial(SentenceTransformer, **options)).eval()

    def _compute(self, texts: list[str]) -> list[bytes]:
        """The mean of each text's window vectors, in half precision, which halves the cache."""
        from sentence_transformers.util import batch_to_device

        model = self._model
        limit, prompt = model.max_seq_length, model.prompts.get(model.default_prompt_name)
        if limit in (None, float("inf")):  # Static embeddings read any length.
            return list(map(_packed, model.encode(texts, show_progress_bar=False)))

        def tokenize(batch: list[str], **padding: Any) -> Any:
            inputs = model.preprocess(batch, prompt=prompt, processing_kwargs={"text": padding})
            return batch_to_device(inputs, model.device)

        def forward(inputs: Any) -> Any:
            return model(inputs)["sentence_embedding"][:, : model.truncate_dim]

        extra = len(model.tokenizer(prompt or "")["input_ids"])
        split = neural.split_to_fit(model.tokenizer, texts, limit - extra)
        vectors = neural.run_model(
            [part for parts in split for part in parts], extra, limit, tokenize, forward
        )
        return [_packed(sum(_unit(vectors[part.text]) for part in parts)) for parts in split]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _packed(vector: Any) -> bytes:
    """Nothing for a vector with no direction, such as the sum over no windows."""
    return _unit(vector).astype("<f2").tobytes() if np.any(vector) else b""
