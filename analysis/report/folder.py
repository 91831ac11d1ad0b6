"""A report's files, made in memory first so that a failure leaves nothing half written."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from analysis.report.display import Display
from analysis.report.style import Picture
from analysis.tables.writer import csv_text


def report_files(
    tables: Mapping[str, pd.DataFrame], pictures: Mapping[str, Picture], displays: Mapping[str, Display]
) -> dict[str, bytes]:
    """The CSV files, figures and LaTeX tables, by their path in the folder."""
    files = {f"{name}.csv": csv_text(table).encode() for name, table in tables.items() if len(table.columns)}
    for name, picture in pictures.items():
        files |= {f"figures/{name}.svg": picture.svg, f"figures/{name}.pdf": picture.pdf}
    return files | {f"tables/{name}.tex": display.latex(name).encode() for name, display in displays.items()}


def write_folder(folder: Path, files: Mapping[str, bytes], stale: Iterable[str] = ()) -> None:
    """`stale` are glob patterns for what an earlier report may have left here and this one lacks."""
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for pattern in stale:
        for path in folder.glob(pattern):
            path.unlink()
    for name, content in files.items():
        (folder / name).write_bytes(content)
