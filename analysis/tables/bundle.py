"""The export of a study: all that a report needs, as plain files. `docs/files.md` describes them.

ratings     annotator, pair_id, prompt_id, kind, counted, and a column per scale
trials      annotator, round, position, pair_id, kind, swapped, seconds, submitted_at
annotators  annotator, seat, state, counted, flags, decision, reason, consented_at, finished_at, comment
pairs       pair_id, kind, stratum, prompt_id, prompt, model_a, model_b, response_a, response_b, left_out
scores      pair_id, and a column per metric

`state` is rating, finished, withdrawn or erased. `flags` is space-separated. `decision` is the last
of excluded and reinstated, or empty. `left_out` is the reason for dropping a broken pair, whose ratings
are then uncounted. `round` and `position` start at 1; a repeat's `swapped` is opposite to its first showing.
When written, the first three tables of a simulated or unfinished study end with the column `study_caveats`.

The manifest holds format, pairjury (the version), study, simulated, finished, seats, seats_counted,
settings (the `StudyConfig` as built, without `recruiting`), seed, wording, admission (a phrase),
notes (what import and design had to change) and metrics ({column: {"signature", "note"}}).
"""

import json
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from analysis.errors import InputError, listing
from analysis.tables.caveats import CAVEATS_COLUMN, Caveat, manifest_caveats, with_caveats
from analysis.tables.formats.decoding import decode
from analysis.tables.formats.writer import csv_text, unguard
from analysis.tables.reader import Upload, load, read_table

# Format 2 adds the column of caveats. A bundle without it is written as format 1, which any release opens.
FORMAT, FORMAT_WITHOUT_CAVEATS = 2, 1
# Each table's fixed columns. Any other column of ratings is a scale, and of scores a metric.
COLUMNS = {
    "ratings": ["annotator", "pair_id", "prompt_id", "kind", "counted"],
    "trials": ["annotator", "round", "position", "pair_id", "kind", "swapped", "seconds", "submitted_at"],
    "annotators": [
        *("annotator", "seat", "state", "counted", "flags", "decision", "reason"),
        *("consented_at", "finished_at", "comment"),
    ],
    "pairs": [
        *("pair_id", "kind", "stratum", "prompt_id", "prompt", "model_a", "model_b"),
        *("response_a", "response_b", "left_out"),
    ],
    "scores": ["pair_id"],
}
FILE_NAMES = {name: f"{name}.jsonl" if name == "pairs" else f"{name}.csv" for name in COLUMNS}
# The pairs and their scores are real and whole, whoever rated them.
FROM_ANNOTATORS = ("ratings", "trials", "annotators")
BOOLEANS = {"counted", "swapped"}
WHOLE_NUMBERS = {"round", "position", "seat", "stratum"}


@dataclass(frozen=True)
class Bundle:
    ratings: pd.DataFrame
    trials: pd.DataFrame
    annotators: pd.DataFrame
    pairs: pd.DataFrame
    scores: pd.DataFrame
    manifest: dict[str, Any]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in COLUMNS}

    @property
    def caveats(self) -> list[Caveat]:
        return manifest_caveats(self.manifest)

    def as_written(self) -> "Bundle":
        """With the caveats in the tables, which may be copied without the manifest."""
        marked = {name: with_caveats(self.tables[name], self.caveats) for name in FROM_ANNOTATORS}
        number = FORMAT if self.caveats else FORMAT_WITHOUT_CAVEATS
        return Bundle(**self.tables | marked, manifest=self.manifest | {"format": number})


def bundle_files(bundle: Bundle) -> dict[str, str]:
    """The text of each file, by name."""
    bundle = bundle.as_written()
    files = {
        FILE_NAMES[name]: _json_lines(frame) if name == "pairs" else csv_text(frame)
        for name, frame in bundle.tables.items()
    }
    return files | {"manifest.json": json.dumps(bundle.manifest, indent=2, ensure_ascii=False) + "\n"}


def bundle_zip(bundle: Bundle) -> bytes:
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:  # Someone is waiting for it.
        for name, text in bundle_files(bundle).items():
            archive.writestr(name, text)
    return file.getvalue()


def write_bundle(bundle: Bundle, folder: Path) -> None:
    files = bundle_files(bundle)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the bundle.")
    if 0 < len(present := [name for name in files if (folder / name).exists()]) < len(files):
        raise InputError(
            f"{folder} already has {listing(present)}, but no whole bundle. Give another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="")


def read_bundle(folder: Path) -> Bundle:
    if not (folder / "manifest.json").is_file():
        raise InputError(f"{folder}: no manifest.json here. Give a folder from `export`, or a ratings file.")
    manifest = _read_manifest(folder)
    if manifest["format"] > FORMAT:
        raise InputError(f"{folder}: a newer pairjury wrote this bundle. Upgrade pairjury to open it.")
    tables = {name: _read_part(name, load(folder / FILE_NAMES[name])) for name in COLUMNS}
    return Bundle(**tables, manifest=manifest)


def caveats_beside(ratings: Path) -> list[Caveat]:
    """The caveats of the bundle that a ratings file lies in. In format 1 only the manifest has them."""
    whole = all((ratings.parent / name).is_file() for name in [*FILE_NAMES.values(), "manifest.json"])
    is_part = whole and ratings.name == FILE_NAMES["ratings"]
    return manifest_caveats(_read_manifest(ratings.parent)) if is_part else []


def _read_manifest(folder: Path) -> dict[str, Any]:
    file = load(folder / "manifest.json")
    try:
        manifest = json.loads(decode(file.name, file.content))
        manifest["format"] = int(manifest["format"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file.name}: this is not a bundle's manifest ({error}). Export again.") from None
    return manifest


def _json_lines(frame: pd.DataFrame) -> str:
    return "".join(f"{json.dumps(row)}\n" for row in frame.to_dict("records"))


def _read_part(name: str, file: Upload) -> pd.DataFrame:
    table = read_table(file, COLUMNS[name], allow_empty=True)
    ours = {table.find(column): column for column in COLUMNS[name]}
    if None in ours:
        raise table.error(f"the column {ours[None]} is missing. Export the study again.")
    typed = {}
    for header, cells in table.frame.drop(columns=CAVEATS_COLUMN, errors="ignore").items():
        column = ours.get(header) or unguard(header)
        if column in BOOLEANS:
            typed[column] = table.booleans(header)
        elif column in WHOLE_NUMBERS and header in ours:
            typed[column] = table.numbers(header).astype("Int64")
        elif column == "seconds" or (header not in ours and name in ("ratings", "scores")):
            typed[column] = table.numbers(header)
        else:
            typed[column] = (cells if name == "pairs" else cells.map(unguard)).astype(str)
    return pd.DataFrame(typed).reset_index(drop=True)
