"""Heavy work for a request. Parsing and exporting hold the GIL, which would keep answers waiting."""

import os
import pickle
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypeVar

import django

Result = TypeVar("Result")
# At a lower priority than this, work could be starved of CPU while it holds a lock that rating needs.
NICENESS = 10


def call(function: Callable[..., Result], *arguments: object, in_subprocess: bool) -> Result:
    """A subprocess takes about a second to start, so it is only for large inputs."""
    if not in_subprocess:
        return function(*arguments)
    # The pool would pickle the arguments in memory, which makes a second copy of an upload.
    with NamedTemporaryFile() as file:
        pickle.dump(arguments, file)
        file.flush()
        with ProcessPoolExecutor(1, get_context("spawn"), initializer=_set_up) as pool:
            return pool.submit(_call_with_pickled, function, Path(file.name)).result()


def give_way_to_annotators() -> None:
    """Lower this process's priority, so that answers come first when the cores are busy."""
    os.nice(NICENESS)


def _set_up() -> None:
    give_way_to_annotators()
    django.setup()


def _call_with_pickled(function: Callable[..., Result], path: Path) -> Result:
    with path.open("rb") as file:
        arguments = pickle.load(file)
    return function(*arguments)
