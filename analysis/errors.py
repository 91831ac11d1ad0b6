"""The error that stands for a user's mistake, and helpers for wording it."""

import shlex
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple


class InputError(ValueError):
    """A mistake in a file, setting or argument. The message names the place and the remedy."""


class Remedy(NamedTuple):
    """A value for one of a reader's options, which the command line spells `--option value`."""

    option: str
    value: str
    file: str = ""  # The one file that it is for. Without it, it is for all of them.
    draft: bool = False  # The user must fill the value in, or check it: `FILE`, or labels to put in order.

    def __str__(self) -> str:
        value = f"{self.file}:{self.value}" if self.file else self.value
        return f"--{self.option}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


class UnclearFile(InputError):
    """A file that fits no reading, or several. Any one of the `remedies` settles the question."""

    def __init__(self, problem: str, remedies: Sequence[Remedy], file: str = "") -> None:
        super().__init__(problem, remedies, file)
        self.problem, self.remedies, self.file = problem, list(remedies), file

    def __str__(self) -> str:
        return f"{self.problem} To settle it: {' or '.join(map(str, self.remedies))}"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or all of them when none is near."""
    choices = list(known)
    if nearest := get_close_matches(name, choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {listing(choices, most=30)}."


def listing(values: Iterable[object], most: int = 5) -> str:
    """The first few values, and a count of the rest."""
    shown = [str(value) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def grouped(notes: Iterable[tuple[str, str]]) -> list[str]:
    """From (name, note) to one line for each note, headed by the names that it concerns."""
    names: dict[str, list[str]] = {}
    for name, note in notes:
        names.setdefault(note, []).append(name)
    return [f"{', '.join(concerned)}: {note}" for note, concerned in names.items() if note]


def plural(number: int, noun: str) -> str:
    """`1 pair`, `1,200 pairs`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
