"""What commands share: options, notes and a progress bar. Results go to stdout, the rest to stderr."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import InputError
from analysis.progress import Progress

Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="CSV, TSV, JSON, JSON Lines, XLSX or Parquet.")
]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME=THEIRS", help="Read your header THEIRS as NAME. Repeatable."),
]


def column_mapping(options: list[str] | None) -> dict[str, str]:
    """`["prompt=Task"]` as `{"prompt": "Task"}`."""
    mapping = {}
    for option in options or []:
        name, _, theirs = option.partition("=")
        if not name or not theirs:
            raise InputError(f"--column {option}: write it as NAME=THEIRS, such as --column prompt=Task.")
        mapping[name.strip()] = theirs.strip()
    return mapping


def comma_list(option: str | None) -> list[str] | None:
    return [name.strip() for name in option.split(",") if name.strip()] if option else None


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for each stage on a terminal; a line for each stage in a log."""
    from rich.console import Console
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    console = Console(stderr=True)
    stages: dict[str, TaskID] = {}
    with Bars(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
                if not console.is_terminal:
                    typer.echo(f"{stage}...", err=True)
            bars.update(stages[stage], completed=done, total=total)

        yield show
