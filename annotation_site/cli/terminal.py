"""What commands print: notes and a progress bar. Results go to stdout, the rest to stderr."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

import typer
from typer.core import TyperCommand

from analysis.progress import Progress
from analysis.tables.reading import Reading, describe

# What a terminal obeys instead of showing, less tabs and line ends.
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def defused(text: str) -> str:
    """Control characters written out, as in `\\x1b`."""
    return CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


class DefusedStream:
    """A text stream through which nothing can steer the terminal."""

    def __init__(self, stream: TextIO) -> None:
        self.unfiltered = stream

    def write(self, text: str) -> int:
        return self.unfiltered.write(defused(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)


class DefusedCommand(TyperCommand):
    """All that a command prints is defused, so that none has to think of the names that it repeats."""

    def invoke(self, ctx: Any) -> Any:
        out, err = (cast(TextIO, DefusedStream(stream)) for stream in (sys.stdout, sys.stderr))
        with redirect_stdout(out), redirect_stderr(err):
            return super().invoke(ctx)


def unfiltered(stream: TextIO) -> TextIO:
    """For our own escape codes, and for data that must arrive unchanged."""
    return stream.unfiltered if isinstance(stream, DefusedStream) else stream


def show_readings(readings: list[Reading]) -> None:
    for line in describe(readings):
        typer.echo(line, err=True)


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for each stage on a terminal; a line for each stage in a log."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    console = Console(file=unfiltered(sys.stderr))
    stages: dict[str, TaskID] = {}
    bars = Bars(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
    # While the bars run, rich puts a stream of its own in the place of stderr.
    with bars, redirect_stderr(cast(TextIO, DefusedStream(sys.stderr))):

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(escape(defused(stage)))
                if not console.is_terminal:
                    typer.echo(f"{stage}...", err=True)
            bars.update(stages[stage], completed=done, total=total)

        yield show
