"""BERTScore: each token of one text is matched to its nearest in the other."""

from functools import partial
from typing import Any

import numpy as np

from analysis.errors import InputError
from analysis.metrics.cache import Cache
from analysis.metrics.models import neural
from analysis.metrics.models.device import Device
from analysis.metrics.models.hub import ModelSource

DEFAULT_MODEL = "roberta-large"
# The layers that the `bert-score` package uses.
TUNED_LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "distilroberta-base": 5,
    "bert-base-uncased": 9,
    "bert-base-multilingual-cased": 9,
    "distilbert-base-uncased": 5,
    "distilbert-base-multilingual-cased": 5,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
    "deberta-xlarge-mnli": 40,
}
# Token vectors are too large for the disk cache, so the latest stay in memory, up to this many numbers.
HELD_NUMBERS = 100_000_000


class TokenMatcher:
    def __init__(self, name: str | None, layer: int | None, device: str, cache: Cache) -> None:
        name = name or DEFAULT_MODEL
        self._source = ModelSource(name, "bertscore_model", cache)
        self._layer = layer or TUNED_LAYERS.get(name.rpartition("/")[2])
        self.device = Device(device)
        self.device.precision = "float32"  # As in the reference package.
        self.signature = f"model:{self._source.identity},layer={self._layer or 'last'},float32"
        # For each text: its tokens' unit vectors, and which of them are not the markers of start and end.
        self._held: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def f1(self, pairs: list[tuple[str, str]]) -> list[float]:
        texts = dict.fromkeys(text for pair in pairs for text in pair)
        self._held |= {text: self._held.pop(text) for text in texts if text in self._held}
        if new := [text for text in texts if text not in self._held]:
            self._held |= self.device.run(partial(self._source.load, self._load), partial(self._embed, new))
        scores = [_f1(*self._held[a], *self._held[b]) for a, b in pairs]
        size = sum(vectors.size for vectors, _ in self._held.values())
        while size > HELD_NUMBERS:
            size -= self._held.pop(next(iter(self._held)))[0].size
        return scores

    def _embed(self, texts: list[str], model: Any) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        tokenizer, limit = self._tokenizer, neural.token_limit(self._tokenizer, model)
        stripped = [text.strip() for text in texts]
        ids = tokenizer(stripped, truncation=True, max_length=limit)["input_ids"]

        def tokenize(batch: list[str], **padding: Any) -> Any:
            return tokenizer(batch, return_tensors="pt", truncation=True, **padding).to(model.device)

        windows = list(map(neural.Window, stripped, map(len, ids)))
        states = neural.run_model(self.device, windows, 0, limit, tokenize, lambda inputs: model(**inputs)[0])
        markers, found = [tokenizer.cls_token_id, tokenizer.sep_token_id], {}
        for text, window, tokens in zip(texts, windows, ids, strict=True):
            vectors = states[window.text][: window.tokens]
            counted = np.array([token not in markers for token in tokens], dtype=bool)
            found[text] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True), counted
        return found

    def _load(self, name: str, **where: Any) -> Any:
        from transformers import AutoConfig, AutoModel, AutoTokenizer
        from transformers.utils import logging

        neural.hide_loading_bars()
        where["trust_remote_code"] = False
        config = AutoConfig.from_pretrained(name, **where)
        if (self._layer or 0) > config.num_hidden_layers:
            raise InputError(
                f"The model '{name}' has {config.num_hidden_layers} layers. "
                "Name one of them with --bertscore-layer or metrics.bertscore_layer."
            )
        config.num_hidden_layers = self._layer or config.num_hidden_layers
        self._tokenizer = AutoTokenizer.from_pretrained(name, padding_side="right", **where)
        if config.is_encoder_decoder or self._tokenizer.cls_token is None:
            raise ValueError("it is not an encoder such as BERT")
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # It would list every weight of the layers that are left out.
        try:
            return AutoModel.from_pretrained(name, config=config, dtype="float32", **where)
        finally:
            logging.set_verbosity(verbosity)


def _f1(a: np.ndarray, counted_a: np.ndarray, b: np.ndarray, counted_b: np.ndarray) -> float:
    """A marker can be a token's match, but is not itself matched."""
    if not counted_a.any() or not counted_b.any():
        return np.nan
    cosines = a @ b.T
    precision, recall = cosines[counted_a].max(axis=1).mean(), cosines[:, counted_b].max(axis=0).mean()
    return min(1.0, float(2 * precision * recall / (precision + recall)))
