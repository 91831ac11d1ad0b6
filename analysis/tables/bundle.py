"""The export of a study: all that a report needs, as plain files. `docs/files.md` describes them."""

import json
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from analysis.errors import InputError, listing
from analysis.kinds import ITEM_KINDS, SIDE_SUFFIXES
from analysis.tables.caveats import CAVEATS_COLUMN, Caveat, manifest_caveats, with_caveats
from analysis.tables.columns.keys import refuse_duplicates
from analysis.tables.formats.decoding import decode
from analysis.tables.formats.writer import csv_text, unguard
from analysis.tables.judges import BLANK, MODEL_MADE
from analysis.tables.reader import Upload, load, read_table

FORMAT = 2
# Each table's fixed columns. Any other column of ratings is a scale, and of scores a metric.
COLUMNS = {
    "ratings": ["annotator", "pair_id", "prompt_id", "kind", "counted"],
    "trials": ["annotator", "round", "position", "pair_id", "kind", "swapped", "seconds", "submitted_at"],
    "annotators": [
        *("annotator", "seat", "state", "counted", "flags", "decision", "reason"),
        *("consented_at", "finished_at", "comment", "checks_failed"),
    ],
    "pairs": [
        *("pair_id", "kind", "stratum", "prompt_id", "prompt", "model_a", "model_b"),
        *("response_a", "response_b", "left_out", "source", "reference", "wave"),
    ],
    "scores": ["pair_id"],
    "response_scores": ["pair_id"],  # Only where there are any. In memory they are part of the scores.
    "decisions": ["at", "action", "annotator", "pair_id", "by", "reason"],
    "judges": ["annotator", "pair_id", "prompt_id", "kind", "swapped", MODEL_MADE],  # Only if there are any.
}
FILE_NAMES = {name: f"{name}.jsonl" if name == "pairs" else f"{name}.csv" for name in COLUMNS}
FIRST_TABLES = [name for name in COLUMNS if name not in ("decisions", "response_scores", "judges")]
SCORE_TABLES = ("scores", "response_scores")
# The pairs and their scores are real and whole, whoever rated them.
FROM_ANNOTATORS = ("ratings", "trials", "annotators", "decisions")
ADDED_IN_FORMAT_2 = {"checks_failed", "source", "reference", "wave"}
KEYS = {
    "ratings": ["annotator", "pair_id", "kind"],
    **{name: ["pair_id"] for name in ("pairs", *SCORE_TABLES)},
}
BOOLEANS = {"counted", "swapped", MODEL_MADE}
WHOLE_NUMBERS = {"round", "position", "seat", "stratum", "wave", "checks_failed"}


@dataclass(frozen=True)
class Bundle:
    ratings: pd.DataFrame
    trials: pd.DataFrame
    annotators: pd.DataFrame
    pairs: pd.DataFrame
    scores: pd.DataFrame
    decisions: pd.DataFrame
    manifest: dict[str, Any]
    judges: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """One for each file."""
        tables = {name: getattr(self, name) for name in COLUMNS if name != "response_scores"}
        if self.judges.empty:
            del tables["judges"]
        if own := [column for column in self.scores if column.endswith(SIDE_SUFFIXES)]:
            tables["scores"] = self.scores.drop(columns=own)
            tables["response_scores"] = self.scores[["pair_id", *own]]
        return tables

    @property
    def caveats(self) -> list[Caveat]:
        return manifest_caveats(self.manifest)

    def as_written(self) -> "Bundle":
        """With the caveats in the tables, which may be copied without the manifest."""
        marked = {name: with_caveats(getattr(self, name), self.caveats) for name in FROM_ANNOTATORS}
        judges = {"judges": sorted(set(self.judges["annotator"]))} if len(self.judges) else {}
        return replace(self, **marked, manifest=self.manifest | {"format": FORMAT} | judges)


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
    if (present := [name for name in files if (folder / name).exists()]) and not _holds_bundle(folder):
        raise InputError(
            f"{folder} already has {listing(present)}, but no whole bundle. Give another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    if _holds_bundle(folder):  # An earlier export's file would be read as part of this one.
        (folder / FILE_NAMES["response_scores"]).unlink(missing_ok=True)
        if "judges" in _read_manifest(folder):  # Otherwise such a file is the user's own.
            (folder / FILE_NAMES["judges"]).unlink(missing_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="")


def read_bundle(folder: Path) -> Bundle:
    if not (folder / "manifest.json").is_file():
        raise InputError(f"{folder}: no manifest.json here. Give a folder from `export`, or a ratings file.")
    manifest = _read_manifest(folder)
    if manifest["format"] == 1:  # Its study ran without this rule.
        manifest.get("settings", {}).get("quality", {}).setdefault("exclude_rushed", False)
    if manifest["format"] > FORMAT:
        raise InputError(f"{folder}: a newer pairjury wrote this bundle. Upgrade pairjury to open it.")
    worded = [column for column, dtype in manifest.get("columns", {}).items() if dtype == "str"]
    names = [name for name in COLUMNS if name in FIRST_TABLES or (folder / FILE_NAMES[name]).exists()]
    tables = {name: _read_part(name, load(folder / FILE_NAMES[name]), worded) for name in names}
    if (own := tables.pop("response_scores", None)) is not None:
        if twice := [column for column in own if column != "pair_id" and column in tables["scores"]]:
            raise InputError(f"{folder}: both files of scores have {listing(twice)}. Keep it in one.")
        tables["scores"] = tables["scores"].merge(own, how="left", on="pair_id")
    return Bundle(**tables if "decisions" in tables else _from_format_1(tables, manifest), manifest=manifest)


def caveats_beside(ratings: Path) -> list[Caveat]:
    """The caveats of the bundle that a ratings file lies in. In format 1 only the manifest has them."""
    is_part = ratings.name == FILE_NAMES["ratings"] and _holds_bundle(ratings.parent)
    return manifest_caveats(_read_manifest(ratings.parent)) if is_part else []


def _holds_bundle(folder: Path) -> bool:
    return all(
        (folder / name).is_file() for name in ["manifest.json", *map(FILE_NAMES.__getitem__, FIRST_TABLES)]
    )


def _from_format_1(tables: dict[str, pd.DataFrame], manifest: dict[str, Any]) -> dict[str, pd.DataFrame]:
    """Format 1 has only each person's last ruling, and show a missed check only as a flag."""
    people = tables["annotators"]
    instructed = manifest.get("settings", {}).get("quality", {}).get("instructed_check", False)
    rulings = people[people["decision"] != ""].rename(columns={"decision": "action"})
    return tables | {
        "annotators": people.assign(
            checks_failed=(people["flags"].str.contains("attention") & instructed).astype("Int64")
        ),
        "pairs": tables["pairs"].assign(source="", reference="", wave=1).astype({"wave": "Int64"}),
        "decisions": rulings.reindex(columns=COLUMNS["decisions"], fill_value=""),
    }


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


def _holds_numbers(table: str, column: str, worded: list[str]) -> bool:
    if table == "judges" and column.endswith(BLANK):
        return False
    return table in SCORE_TABLES or (table in ("ratings", "judges") and column not in worded)


def _read_part(name: str, file: Upload, worded: list[str]) -> pd.DataFrame:
    table = read_table(file, COLUMNS[name], allow_empty=True)
    ours = {
        table.find(column): column
        for column in COLUMNS[name]
        if column not in ADDED_IN_FORMAT_2 or table.find(column)
    }
    if None in ours:
        raise table.error(f"the column {ours[None]} is missing. Export the study again.")
    typed = {}
    for header, cells in table.frame.drop(columns=CAVEATS_COLUMN, errors="ignore").items():
        column = ours.get(header) or unguard(header)
        if column in BOOLEANS:
            typed[column] = table.booleans(header)
        elif column in WHOLE_NUMBERS and header in ours:
            typed[column] = table.numbers(header).astype("Int64")
        elif column == "seconds" or (header not in ours and _holds_numbers(name, column, worded)):
            typed[column] = table.numbers(header)
        else:
            typed[column] = (cells if name == "pairs" else cells.map(unguard)).astype(str)
    frame = pd.DataFrame(typed)
    if key := KEYS.get(name):  # People edit their exports.
        refuse_duplicates(table, frame[key], "Keep one of them.")
    if "kind" in frame and len(odd := frame.index[~frame["kind"].isin(ITEM_KINDS)]):
        raise table.error(f"kind must be one of {listing(ITEM_KINDS)}.", odd)
    return frame.reset_index(drop=True)
