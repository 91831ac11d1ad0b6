"""The file that a run writes, checked before any call is paid for."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from analysis.errors import InputError


def check_destination(out: str | PathLike[str] | None, suffix: str, inputs: Iterable[object]) -> None:
    if not out:
        return
    path = Path(out)
    if path.resolve() in [Path(each).resolve() for each in inputs if isinstance(each, str | PathLike)]:
        raise InputError(f"--out {path} would overwrite the input. Name another file.")
    if path.suffix.lower() != suffix or path.is_dir():
        raise InputError(f"--out {path}: name a file that ends in {suffix}.")
