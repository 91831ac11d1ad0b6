"""Where models run, and what to try next when they fail there."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from analysis.metrics.models.hub import Unavailable, first_line

CPU_BATCH_TOKENS = 2048
GPU_BATCH_TOKENS = 16384
# Below this a batch is a single text of any real length.
FEWEST_BATCH_TOKENS = 16
# torch raises subclasses of the first, or the second when it was built without the device.
TORCH_ERRORS = (RuntimeError, AssertionError)

Result = TypeVar("Result")


class Device:
    """The device of one model. `note` says why it is the CPU, after a fallback."""

    def __init__(self, wanted: str) -> None:
        self.name, self.note = wanted, ""
        if wanted == "auto":
            self.name = _best_device()
        self.batch_tokens = CPU_BATCH_TOKENS if self.is_cpu else GPU_BATCH_TOKENS
        self._model: Any = None

    @property
    def is_cpu(self) -> bool:
        return self.name == "cpu"

    @cached_property
    def precision(self) -> str:
        """bfloat16 where the hardware has it: twice as fast, and cosines move in the third decimal.

        It stays the same after a move to the CPU, because the signature and the cache keys state it.
        """
        import torch

        if self.name.startswith("cuda"):
            try:
                with torch.cuda.device(self.name):
                    native = torch.cuda.is_bf16_supported(including_emulation=False)
                return "bfloat16" if native else "float32"
            except TORCH_ERRORS as error:
                self._move_to_cpu(error)
        native = self.is_cpu and torch.cpu.get_capabilities().get("avx512_bf16", False)
        return "bfloat16" if native else "float32"

    @property
    def weight_type(self) -> str:
        return "auto" if self.precision == "bfloat16" else "float32"

    def run(self, load: Callable[[], Any], work: Callable[[Any], Result]) -> Result:
        """`work` on the model that `load` gives once. After an error: smaller batches, then the CPU."""
        while True:
            try:
                if self._model is None:
                    self._model = load().to(self.name)
                return work(self._model)
            except TORCH_ERRORS as error:
                if self._model is not None and self.batch_tokens > FEWEST_BATCH_TOKENS:
                    self.batch_tokens //= 4
                elif not self.is_cpu:
                    self._move_to_cpu(error)
                else:
                    raise Unavailable(
                        f"The model failed on the CPU ({first_line(error)}). "
                        "Free some memory, or name a smaller model."
                    ) from error

    def _move_to_cpu(self, error: Exception) -> None:
        self.note = f"The device '{self.name}' failed ({first_line(error)}), so the model ran on the CPU."
        # The model is loaded anew, since a failed GPU may not give the weights back.
        self.name, self.batch_tokens, self._model = "cpu", CPU_BATCH_TOKENS, None


def _best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
