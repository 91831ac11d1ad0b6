"""A report's files, made in memory first so that a failure leaves nothing half written."""

import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from analysis.errors import InputError, listing
from analysis.rendering.display import Display
from analysis.rendering.latex import latex_table
from analysis.rendering.pictures import Picture
from analysis.tables.caveats import Caveat, with_caveats
from analysis.tables.formats.writer import csv_text

# The only paths that we delete, so that an edited list of files cannot point outside the report folder.
OWN_PATH = re.compile(r"(figures/|tables/)?\w[\w.-]*")


def check_folder(out: str | PathLike[str]) -> None:
    """Refuse a path that cannot become a folder. Call it before the slow work."""
    existing = next(path for path in (Path(out), *Path(out).resolve().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing} is a file. Give a folder for the report.")


def file_names(prefix: str, scales: Iterable[str]) -> dict[str, str]:
    """A safe and distinct name, such as `forest-meaning`, for a file of each scale."""
    names: dict[str, str] = {}
    for number, scale in enumerate(scales, start=1):
        name = re.sub(r"[^a-z0-9]+", "-", f"{prefix} {scale.lower()}")[:50].strip("-")
        names[scale] = f"{name}-{number}" if name == prefix or name in names.values() else name
    return names


def report_files(
    tables: Mapping[str, pd.DataFrame],
    pictures: Mapping[str, Picture],
    displays: Mapping[str, Display],
    caveats: Sequence[Caveat] = (),
) -> dict[str, bytes]:
    """The CSV files, figures and LaTeX tables, by their path in the folder. `caveats` mark the CSV files."""
    files = {
        f"{name}.csv": csv_text(with_caveats(table, caveats)).encode()
        for name, table in tables.items()
        if len(table.columns)
    }
    for name, picture in pictures.items():
        files |= {f"figures/{name}.svg": picture.svg, f"figures/{name}.pdf": picture.pdf}
    return files | {
        f"tables/{name}.tex": latex_table(display, name).encode() for name, display in displays.items()
    }


def write_folder(folder: Path, files: Mapping[str, bytes], kind: str) -> None:
    """Write the files, and list them in a hidden one. Only files on the previous list are replaced."""
    record = folder / f".pairjury-{kind}"
    listed = record.read_text(encoding="utf-8", errors="replace").splitlines() if record.is_file() else []
    earlier = set(filter(OWN_PATH.fullmatch, listed))
    if theirs := [name for name in files if name not in earlier and (folder / name).exists()]:
        raise InputError(
            f"{folder} already has {listing(theirs)}, not from this report. Give another folder."
        )
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
    record.write_text("".join(f"{name}\n" for name in sorted(files)), encoding="utf-8")
    for name, content in files.items():
        (folder / name).write_bytes(content)
