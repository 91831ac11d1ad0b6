"""How long work reports its progress, to a terminal or to a job's row."""

from collections.abc import Callable

# Called with the name of the stage, the units done and the units in all.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback that reports nothing."""
