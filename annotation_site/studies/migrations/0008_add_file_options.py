from contextlib import suppress
from typing import Any

from django.db import migrations, models

# The only headers that format 1 knew, for each of our columns.
SPELLINGS = {
    "prompt": ("instruction", "question"),
    "prompt_id": (),
    "response": ("output", "answer", "completion", "text", "generations", "responses"),
    "model": ("generator", "system"),
    "source": (),
    "pair_id": (),
    "response_a": ("sentence1", "text_a"),
    "response_b": ("sentence2", "text_b"),
    "model_a": (),
    "model_b": (),
    "kind": (),
}
OF_RESPONSES = ("prompt_id", "prompt", "model", "response", "source")
OF_PAIRS = ("pair_id", "prompt_id", "prompt", "model_a", "model_b", "response_a", "response_b", "kind")


def keep_readings(apps: Any, editor: Any) -> None:
    """Files that are stored already must rebuild alike, though more headers and layouts are recognised."""
    for study in apps.get_model("studies", "Study")._base_manager.using(editor.connection.alias):
        from analysis.tables.reader import Upload  # Slow to import, and a new database has no studies.

        rows = list(study.files.order_by("pk"))
        files = [
            Upload(row.name, b"".join(row.parts.order_by("pk").values_list("content", flat=True)))
            for row in rows
        ]
        for row, options in zip(rows, first_options(files, study.columns), strict=True):
            row.options = options
            row.save(update_fields=["options"])


def first_options(files: list[Any], columns: dict[str, str]) -> list[dict[str, Any]]:
    """For each file, the options that give format 1's reading. None are needed where that is the default."""
    from analysis.errors import InputError
    from analysis.tables.options import TextOptions
    from analysis.tables.reader import Upload
    from analysis.tables.texts import read_texts

    def read(options: list[dict[str, Any]]) -> Any:
        uploads = [
            Upload(file.name, file.content, TextOptions.of(**own))
            for file, own in zip(files, options, strict=True)
        ]
        return read_texts(uploads, TextOptions.of(columns=columns), keep_reasoning=True).frame

    defaults: list[dict[str, Any]] = [{} for _ in files]
    try:
        pinned = [_first_reading(file, columns) for file in files]
        before = read(pinned)
    except InputError:  # A draft whose columns were never settled.
        return defaults
    with suppress(InputError):
        if read(defaults).equals(before):
            return defaults
    return pinned


def _first_reading(file: Any, columns: dict[str, str]) -> dict[str, Any]:
    from analysis.errors import UnclearFile
    from analysis.tables.options import FileOptions
    from analysis.tables.reader import read_table

    known = [*SPELLINGS, *(other for others in SPELLINGS.values() for other in others), *columns.values()]
    try:
        table = read_table(file, known)
    except UnclearFile as error:
        # Of several sheets, the first with the most known headers was read.
        sheets = [FileOptions(sheet=remedy.value) for remedy in error.remedies if remedy.option == "sheet"]
        if not sheets:
            raise
        tables = (read_table(file, known, allow_empty=True, options=sheet) for sheet in sheets)
        table = max(tables, key=lambda each: len(set(filter(None, map(each.find, known)))))

    headers = {name: table.find(theirs, name) for name, theirs in columns.items()}
    named = set(headers.values())
    for name in SPELLINGS.keys() - columns.keys():
        free = [h for h in map(table.find, (name, *SPELLINGS[name])) if h and h not in named]
        if len(free) > 1 and free[0] != table.find(name):
            raise table.error(f"several columns could be the {name}.")
        headers[name] = next(iter(free), None)
    pairs = (headers["response_a"] or headers["response_b"]) and "response" not in columns
    used = {
        name: headers[name] or "" for name in (OF_PAIRS if pairs else OF_RESPONSES) if name not in columns
    }
    return {"columns": used | {"input": ""}} | ({"sheet": table.sheet} if table.sheet else {})


class Migration(migrations.Migration):
    dependencies = [("studies", "0007_add_types_of_question")]

    operations = [
        migrations.AddField(model_name="sourcefile", name="options", field=models.JSONField(default=dict)),
        migrations.RunPython(keep_readings, migrations.RunPython.noop),
    ]
