"""Embeddings from any sentence-transformers model, of texts of any length."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.errors import InputError
from analysis.metrics.cache import Cache
from analysis.metrics.catalog import DEFINITIONS
from analysis.metrics.models import neural
from analysis.metrics.models.encoder_kinds import check_encoder, default_prefix
from analysis.metrics.models.hub import ModelSource
from analysis.metrics.models.keeping import device_for


class Encoder:
    def __init__(self, name: str, prefix: str | None, device: str, cache: Cache) -> None:
        if "/" not in name and not Path(name).is_dir():
            name = f"sentence-transformers/{name}"
        self._source = ModelSource(name, "encoder", cache)
        self._cache = cache
        self._prefix = default_prefix(name) if prefix is None else prefix
        self.device = device_for(self._source.identity, device)
        self.signature = f"encoder:{self._source.identity},windows,{self.device.precision}"
        if self._prefix is not None:
            self.signature += f",prefix={json.dumps(self._prefix)}"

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

    def _load(self, name: str, **where: Any) -> Any:
        from sentence_transformers import SentenceTransformer

        check_encoder(name, **where)
        neural.hide_loading_bars()
        weights = {"dtype": self.device.weight_type}
        return SentenceTransformer(name, device="cpu", model_kwargs=weights, **where).eval()

    def _compute(self, texts: list[str]) -> list[bytes]:
        return self.device.run(partial(self._source.load, self._load), partial(self._encode, texts))

    def _encode(self, texts: list[str], model: Any) -> list[bytes]:
        """The mean of each text's window vectors, in half precision, which halves the cache."""
        from sentence_transformers.util import batch_to_device

        limit = model.max_seq_length
        prompt = model.prompts.get(model.default_prompt_name) if self._prefix is None else self._prefix
        if limit in (None, float("inf")):  # Static embeddings read any length.
            return list(map(_packed, model.encode(texts, prompt=prompt, show_progress_bar=False)))

        def tokenize(batch: list[str], **padding: Any) -> Any:
            inputs = model.preprocess(batch, prompt=prompt, processing_kwargs={"text": padding})
            return batch_to_device(inputs, model.device)

        def forward(inputs: Any) -> Any:
            return model(inputs)["sentence_embedding"][:, : model.truncate_dim]

        extra = len(model.tokenizer(prompt or "")["input_ids"])
        if extra > limit // 2:
            raise InputError(
                f"The encoder's prefix takes {extra:,} of the {limit:,} tokens that '{self._source.name}' "
                "reads. Shorten it to half of them at most."
            )
        split = neural.split_to_fit(model.tokenizer, texts, limit - extra)
        vectors = neural.run_model(
            self.device, [part for parts in split for part in parts], extra, limit, tokenize, forward
        )
        return [_packed(sum(_unit(vectors[part.text]) for part in parts)) for parts in split]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _packed(vector: Any) -> bytes:
    """Empty for a zero vector, which a text with no windows gives."""
    return _unit(vector).astype("<f2").tobytes() if np.any(vector) else b""
