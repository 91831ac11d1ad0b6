"""What commands share: options, notes and a progress bar. Results go to stdout, the rest to stderr."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO, cast

import typer
from typer.core import TyperCommand

from analysis.errors import InputError
from analysis.progress import Progress
from analysis.tables.formats import SUFFIXES
from analysis.tables.reading import Reading, describe

if TYPE_CHECKING:
    from analysis.tables.reader import Upload

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="CSV, TSV, JSON, JSON Lines, XLSX or Parquet, or folders of them."
    ),
]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write.")]
READING = "Reading the files"
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="[FILE:]NAME=THEIRS",
        rich_help_panel=READING,
        help="Read your header THEIRS as NAME. `NAME=` uses no column. Repeatable.",
    ),
]
Sheets = Annotated[
    list[str] | None,
    typer.Option(
        "--sheet", metavar="[FILE:]NAME", help="A workbook's sheet. Repeatable.", rich_help_panel=READING
    ),
]
Encodings = Annotated[
    list[str] | None,
    typer.Option(
        "--encoding", metavar="[FILE:]NAME", help="Such as cp1250. Repeatable.", rich_help_panel=READING
    ),
]
Prompts = Annotated[
    Path | None,
    typer.Option(
        "--prompts",
        metavar="FILE",
        help="The prompts, for files that hold only their ids.",
        rich_help_panel=READING,
    ),
]
ModelColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--model-columns",
        metavar="[FILE:]A,B",
        help="Each of these columns holds one model's responses.",
        rich_help_panel=READING,
    ),
]
ModelFrom = Annotated[
    str | None,
    typer.Option(
        "--model-from",
        metavar="file|folder",
        help="What names the model where no column does.",
        rich_help_panel=READING,
    ),
]
FILE_PREFIX = re.compile(f"(.+?(?:{'|'.join(map(re.escape, SUFFIXES))})):", re.IGNORECASE)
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


def reading_options(
    column: list[str] | None = None,
    sheet: list[str] | None = None,
    encoding: list[str] | None = None,
    model_columns: list[str] | None = None,
) -> dict[str, Any]:
    """The readers' keywords. A value that starts with `FILE:` goes under `per_file`."""
    by_file: dict[str, dict[str, Any]] = defaultdict(dict)
    for option in column or []:
        ours, equals, theirs = option.partition("=")
        file, _, name = ours.rpartition(":")
        if not name or not equals:
            raise InputError(f"--column {option}: write it as NAME=THEIRS, such as --column prompt=Task.")
        by_file[file].setdefault("columns", {})[name.strip()] = theirs.strip()
    for keyword, values in {"sheet": sheet, "encoding": encoding}.items():
        for file, _, value in (each.rpartition(":") for each in values or []):
            by_file[file][keyword] = value
    for option in model_columns or []:
        # A header may hold a colon too, as in `llama3:8b`.
        found = FILE_PREFIX.match(option)
        by_file[found[1] if found else ""]["model_columns"] = comma_list(
            option[found.end() if found else 0 :]
        )
    return by_file.pop("", {}) | {"per_file": dict(by_file)}


def scores_file(path: Path, sheet: list[str] | None, encoding: list[str] | None) -> "Upload":
    """The file of `--metrics`, for commands that read no other."""
    from analysis.tables.options import FileOptions
    from analysis.tables.reader import Upload, load

    options = FileOptions.of(**reading_options(sheet=sheet, encoding=encoding))
    options.check_file_names([str(path)])
    return Upload(str(path), load(path).content, options.for_file(str(path)))


def comma_list(option: str | None) -> list[str] | None:
    from analysis.tables.options import split_list

    return split_list(option) if option else None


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
