"""The readers' options as form fields, and their remedies in the console's words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from analysis.errors import Remedy
from analysis.tables.columns.spellings import RATING_SPELLINGS, TEXT_SPELLINGS
from analysis.tables.options import ModelFrom, join_list, split_list
from annotation_site.console.setup.fields import Field, Widget, as_text, changed
from annotation_site.studies.models import SourceFile, Study
from annotation_site.studies.services.setup.files import Role, file_options
from annotation_site.studies.services.setup.readings import FilePreview

NOT_USED = "(not used)"
# Each option that is a list, by the name that remedies give it: its field, label and help.
LISTS = {
    "model-columns": ("model_columns", "Columns that each hold one model's responses", ""),
    "pair": ("pair", "Columns that identify what was rated", "The scores file needs them too"),
    "scales": ("scales", "Columns that hold the ratings", ""),
    "raters": ("raters", "Columns that are each one rater", "A..C is a range of columns"),
    "items": ("items", "Columns that are each one item", "Each row is then a rater"),
    "preference": ("preference", "Codes for A, a tie and B", "Such as 1,0,2. Without ties, give two"),
    "choices": ("choices", "Scales whose answers have no order", ""),
    "reasons": ("reasons", "Columns of free text", ""),
    "missing": ("missing", "Values that mean no answer", ""),
    "range": ("scale_range", "Lowest and highest possible rating", "Such as 1,5"),
}
LABELS = {option: label for option, (_, label, _) in LISTS.items()} | {
    "labels": "Ratings in words, from lowest to highest",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "model-from": "Name each model after its",
}
ENCODING_HELP = "Only if the text is garbled: such as cp1250, mac_roman or gbk"
COLUMNS = {Role.TEXTS: list(TEXT_SPELLINGS), Role.RATINGS: [*RATING_SPELLINGS, "rating"], Role.SCORES: []}
PROMPT_COLUMNS = ["prompt_id", "prompt", "input"]


class Offer(NamedTuple):
    """A remedy for a form. Its value is `start`, which is fixed, and then `value`."""

    label: str
    start: str
    value: str


def worded(remedy: Remedy) -> Offer:
    if remedy.option != "column":
        return Offer(LABELS.get(remedy.option, remedy.option.capitalize()), "", remedy.value)
    name, _, header = remedy.value.partition("=")
    return Offer(f"Column for {name}", f"{name}=", header)


def option_fields(study: Study, file: SourceFile, preview: FilePreview) -> dict[str, list[Field]]:
    options = file_options(file)
    sheets = (("", "Automatic"), *((title, title) for title in preview.sheets))
    of_the_file = [
        Field("sheet", "Sheet", Widget.MENU if preview.sheets else Widget.TEXT, options.sheet, options=sheets)
    ]
    if not file.name.lower().endswith(".xlsx"):
        of_the_file = [Field("encoding", "Encoding", value=options.encoding, help=ENCODING_HELP)]
    values = options.model_dump()
    lists = [
        Field(key, label, value=join_list(map(as_text, values[key] or [])), help=help_text)
        for key, label, help_text in LISTS.values()
        if key in values
    ]
    if "labels" in values:
        orders = "\n".join(map(join_list, values["labels"]))
        lists.append(Field("labels", LABELS["labels"], Widget.LINES, orders, "One order to a line"))
    if "folder" in values and not study.imported:
        hint = "Where no column names it. By default, the file's name"
        name = values["folder"] if values["model_from"] != ModelFrom.FILE else ""
        of_the_file.append(Field("folder", "Model", value=name, help=hint))
    if values.get("holds_prompts") or (study.imported and file.role == Role.TEXTS):
        lists, of_the_file = [], of_the_file[:1]
    return {"file": of_the_file, "columns": _column_menus(file, preview), "lists": lists}


def option_changes(study: Study, file: SourceFile, sent: Mapping[str, Any]) -> dict[str, Any]:
    """As `readings.change_options` takes them."""
    groups = option_fields(study, file, FilePreview())
    changes = changed((field for group in groups.values() for field in group), sent)
    for key in changes.keys() & {key for key, _, _ in LISTS.values()}:
        changes[key] = split_list(changes[key] or "") or None
    if changes.get("labels"):
        changes["labels"] = [split_list(order) for order in changes["labels"]]
    if "folder" in changes:
        changes["model_from"] = changes["folder"] and ModelFrom.FOLDER
    for name, header in changes.get("columns", {}).items():
        changes["columns"][name] = "" if header == NOT_USED else header
    return changes


def _column_menus(file: SourceFile, preview: FilePreview) -> list[Field]:
    chosen, reading = file.options.get("columns", {}), preview.reading
    # A tool's layout may yield columns that the file does not have as such.
    headers = [*preview.headers, *(reading.ignored if reading else []), *chosen.values()]
    offered = [(NOT_USED, "Not used"), *((each, each[:60]) for each in dict.fromkeys(headers) if each)]
    menus = []
    for name in PROMPT_COLUMNS if file.options.get("holds_prompts") else COLUMNS[Role(file.role)]:
        found = reading and name not in chosen and reading.columns.get(name, "none")
        automatic = ("", f"Automatic: {found[:60]}" if found else "Automatic")
        value = (chosen[name] or NOT_USED) if name in chosen else ""
        menus.append(Field(f"columns.{name}", name, Widget.MENU, value, options=(automatic, *offered)))
    return menus
