"""What a user can say about how to read a file. Each field is also a command-line option and a keyword."""

import csv
import io
from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import PurePath
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from analysis.errors import InputError, Remedy, suggest


def split_list(text: str) -> list[str]:
    """`a, b` is two names. A name that holds a comma is quoted, as in CSV."""
    names = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
    return [name.strip() for name in names if name.strip()]


def join_list(names: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()


def _names(value: Any) -> list[str]:
    """One name, or several."""
    return [str(name) for name in ([value] if isinstance(value, str | int | float) else value or ())]


def _orders(value: Any) -> list[list[str]]:
    """One order of labels, or several."""
    if isinstance(value, str):
        return [split_list(value)]
    if value and all(isinstance(label, str | int) for label in value):
        return [_names(value)]
    return [_names(order) for order in value]


def _headers(value: Any) -> Any:
    return {name: header or "" for name, header in value.items()} if isinstance(value, Mapping) else value


Names = Annotated[list[str], BeforeValidator(_names)]


class FileOptions(BaseModel):
    """For any table. `model_dump(mode="json", exclude_defaults=True)` stores them, and `of` restores them."""

    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=())

    sheet: str = ""
    encoding: str = ""
    # The user's header for each of our columns. An empty one means that no column is used.
    columns: Annotated[dict[str, str], BeforeValidator(_headers)] = {}
    # Options for single files, by their path or its ending.
    per_file: dict[str, Self] = {}

    @classmethod
    def of(cls, **given: Any) -> Self:
        """From keywords, where None leaves the default."""
        try:
            return cls.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][-1])
            if first["type"] == "extra_forbidden":
                raise InputError(f"There is no option '{name}'. {suggest(name, cls.model_fields)}") from None
            raise InputError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None

    def overridden(self, other: "FileOptions | None") -> Self:
        if other is None:
            return self
        known = type(self).model_fields
        changed = {name: getattr(other, name) for name in other.model_dump(exclude_defaults=True)}
        changed["columns"] = self.columns | other.columns
        return self.model_copy(update={name: value for name, value in changed.items() if name in known})

    def for_file(self, name: str) -> Self:
        options = self.model_copy(update={"per_file": {}})
        for ending, own in self.per_file.items():
            if _ends_with(name, ending):
                options = options.overridden(own)
        return options

    def without_files(self, names: list[str]) -> Self:
        """For a reader that is not given these files."""
        kept = {end: own for end, own in self.per_file.items() if not any(_ends_with(n, end) for n in names)}
        return self.model_copy(update={"per_file": kept})

    def check_file_names(self, names: list[str]) -> None:
        for ending in self.per_file:
            if not any(_ends_with(name, ending) for name in names):
                raise InputError(f"An option is for '{ending}', which is not read. {suggest(ending, names)}")

    def with_remedy(self, remedy: Remedy) -> Self:
        """The options of the file in question, once the user has chosen this remedy.

        `--prompts` is the exception: it takes another file, whose options have `holds_prompts`.
        """
        field = {"column": "columns", "range": "scale_range"}.get(remedy.option, remedy.option)
        field = field.replace("-", "_")
        values = self.model_dump()
        if field == "columns":
            name, _, header = remedy.value.partition("=")
            values[field][name] = header
        elif field == "labels":
            values[field].append(split_list(remedy.value))
        elif field == "missing":
            values[field] += split_list(remedy.value)
        elif field in ("sheet", "encoding", "model_from"):
            values[field] = remedy.value
        else:
            values[field] = split_list(remedy.value)
        return self.of(**values)


class ModelFrom(StrEnum):
    FILE = "file"
    FOLDER = "folder"


class TextOptions(FileOptions):
    """For responses and pairs."""

    model_columns: Names = []  # Each of these holds one model's responses.
    model_from: ModelFrom | None = None  # What names the model of a file that has no column for it.
    folder: str = ""  # The folder that the file came from, where that may be its model's name.
    holds_prompts: bool = False  # The file has the prompts for the others, which have only their ids.


class RatingOptions(FileOptions):
    """For ratings. `pair` is also the key of their scores."""

    pair: Names = []
    scales: Names = []
    raters: Names = []  # Each of these columns is one rater.
    items: Names = []  # Each of these columns is one item, and each row a rater.
    labels: Annotated[list[list[str]], BeforeValidator(_orders)] = []  # Each from lowest to highest.
    preference: Names = []  # The codes for A, a tie and B. Without ties, for A and B.
    choices: Names = []  # These scales have no order.
    reasons: Names = []  # These columns hold free text.
    missing: Names = []
    scale_range: tuple[float, float] | None = None

    @property
    def named_key(self) -> list[str]:
        """The columns that identify a pair, whichever option named them."""
        return self.pair or _names(self.columns.get("pair_id") or None)


def _ends_with(name: str, ending: str) -> bool:
    parts = PurePath(ending).parts
    return PurePath(name).parts[-len(parts) :] == parts
