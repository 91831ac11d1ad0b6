"""Heavy work for a request. Parsing and exporting hold the GIL, which would keep answers waiting."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

import django

Result = TypeVar("Result")


def call(function: Callable[..., Result], *arguments: object, in_subprocess: bool) -> Result:
    """A subprocess takes about a second to start, so it is only for large inputs."""
    if not in_subprocess:
        return function(*arguments)
    with ProcessPoolExecutor(1, get_context("spawn"), initializer=django.setup) as pool:
        return pool.submit(function, *arguments).result()
