"""A model that reads two texts together and gives one score."""

from functools import partial
from typing import Any

from analysis.errors import InputError
from analysis.metrics.cache import Cache
from analysis.metrics.models import neural
from analysis.metrics.models.device import Device
from analysis.metrics.models.hub import ModelSource

DEFAULT_MODEL = "cross-encoder/stsb-roberta-base"
# A typical pair's length, to turn the device's budget of tokens into a batch size.
PAIR_TOKENS = 64


class CrossEncoder:
    def __init__(self, name: str | None, device: str, cache: Cache) -> None:
        self._source = ModelSource(name or DEFAULT_MODEL, "cross_encoder", cache)
        self.device = Device(device)
        self.signature = f"model:{self._source.identity},float32"

    def score(self, pairs: list[tuple[str, str]]) -> list[float]:
        def predict(model: Any) -> list[float]:
            size = max(1, self.device.batch_tokens // PAIR_TOKENS)
            return model.predict(pairs, batch_size=size, show_progress_bar=False).tolist()

        return self.device.run(partial(self._source.load, self._load), predict)

    def _load(self, name: str, **where: Any) -> Any:
        import sentence_transformers
        from transformers import AutoConfig

        neural.hide_loading_bars()
        config = AutoConfig.from_pretrained(name, trust_remote_code=False, **where)
        # Any other model would be given a head of random weights, or return several numbers.
        is_classifier = (config.architectures or [""])[0].endswith("ForSequenceClassification")
        if not is_classifier or config.num_labels != 1:
            raise InputError(
                f"The model '{name}' is not a cross-encoder that gives one score. "
                f"Name one, such as {DEFAULT_MODEL}, with --cross-encoder or metrics.cross_encoder."
            )
        return sentence_transformers.CrossEncoder(
            name, device="cpu", model_kwargs={"dtype": "float32"}, **where
        )
