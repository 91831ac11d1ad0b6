"""Heavy work for a request. Parsing and exporting hold the GIL, which would keep answers waiting."""

import pickle
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypeVar

import django

Result = TypeVar("Result")


def call(function: Callable[..., Result], *arguments: object, in_subprocess: bool) -> Result:
    """A subprocess takes about a second to start, so it is only for large inputs."""
    if not in_subprocess:
        return function(*arguments)
    # The pool would pickle the arguments in memory, which makes a second copy of an upload.
    with NamedTemporaryFile() as file:
        pickle.dump(arguments, file)
        file.flush()
        with ProcessPoolExecutor(1, get_context("spawn"), initializer=django.setup) as pool:
            return pool.submit(_call_with_pickled, function, Path(file.name)).result()


def _call_with_pickled(function: Callable[..., Result], path: Path) -> Result:
    with path.open("rb") as file:
        arguments = pickle.load(file)
    return function(*arguments)
