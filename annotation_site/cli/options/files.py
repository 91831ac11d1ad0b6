"""The options that name files and say how to read them."""

import re
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analysis.errors import InputError
from analysis.tables.formats import SUFFIXES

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
