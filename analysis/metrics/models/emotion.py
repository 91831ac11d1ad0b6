"""A text classifier's scores for a whole response."""

from functools import partial
from typing import Any

import numpy as np

from analysis.metrics.arrays import runs
from analysis.metrics.cache import Cache
from analysis.metrics.models import neural
from analysis.metrics.models.device import Device
from analysis.metrics.models.hub import ModelSource


class EmotionClassifier:
    def __init__(self, name: str, device: str, cache: Cache) -> None:
        self._source = ModelSource(name, "emotion_model", cache)
        self.device = Device(device)
        self.signature = f"classifier:{self._source.identity},{self.device.precision}"

    def classify(self, responses: list[list[str]]) -> list[dict[str, float]]:
        """Each label's score for each list of sentences: the mean over chunks, weighted by their tokens."""
        return self.device.run(partial(self._source.load, self._load), partial(self._classify, responses))

    def _classify(self, responses: list[list[str]], model: Any) -> list[dict[str, float]]:
        tokenizer = self._tokenizer
        limit = neural.token_limit(tokenizer, model)
        extra = tokenizer.num_special_tokens_to_add()
        split = [self._chunks(sentences, limit - extra) for sentences in responses]

        def tokenize(batch: list[str], **padding: Any) -> Any:
            return tokenizer(batch, return_tensors="pt", **padding).to(model.device)

        def forward(inputs: Any) -> Any:
            logits = model(**inputs).logits.float()
            independent = model.config.problem_type == "multi_label_classification" or logits.shape[1] == 1
            return logits.sigmoid() if independent else logits.softmax(dim=1)

        scores = neural.run_model(
            self.device, [part for parts in split for part in parts], extra, limit, tokenize, forward
        )

        def mean(parts: list[neural.Window]) -> dict[str, float]:
            means = np.average([scores[part.text] for part in parts], 0, [part.tokens for part in parts])
            return {model.config.id2label[label]: float(value) for label, value in enumerate(means)}

        return [mean(parts) if parts else {} for parts in split]

    def _chunks(self, sentences: list[str], room: int) -> list[neural.Window]:
        """Runs of whole sentences that fit the model. Only a sentence too long by itself is cut."""
        if not sentences:
            return []
        tokenizer = self._tokenizer
        spaced = [f" {sentence}" for sentence in sentences]
        sizes = list(map(len, tokenizer(spaced, add_special_tokens=False, verbose=False)["input_ids"]))
        joined = [" ".join(sentences[part]) for part in runs(sizes, room)]
        return [window for windows in neural.split_to_fit(tokenizer, joined, room) for window in windows]

    def _load(self, name: str, **where: Any) -> Any:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        neural.hide_loading_bars()
        where["trust_remote_code"] = False  # Otherwise transformers asks at the terminal.
        model, loading = AutoModelForSequenceClassification.from_pretrained(
            name, dtype=self.device.weight_type, output_loading_info=True, **where
        )
        if loading["missing_keys"]:  # transformers would fill them with random numbers.
            raise ValueError("it is not a trained text classifier")
        self._tokenizer = AutoTokenizer.from_pretrained(name, **where)
        return model
