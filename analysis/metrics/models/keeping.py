"""Keeping encoders loaded from one call of `score` to the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from analysis.metrics.models.device import Device

_devices: ContextVar[dict[tuple[str, str], Device]] = ContextVar("devices")


@contextmanager
def encoders_kept() -> Iterator[None]:
    """Load each encoder once for all the scoring in this block, and free it afterwards."""
    token = _devices.set({})
    try:
        yield
    finally:
        _devices.reset(token)


def device_for(encoder: str, wanted: str) -> Device:
    """A device holds its loaded model, so inside `encoders_kept` each encoder gets the same one again."""
    return _devices.get({}).setdefault((encoder, wanted), Device(wanted))
