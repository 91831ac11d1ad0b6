"""Records with a list of responses: of objects, beside a list of models, or in a CSV cell."""

from analysis.tables.columns.spellings import RESPONSE_LISTS, TEXT_SPELLINGS
from analysis.tables.formats.cells import as_text, parsed
from analysis.tables.importers.imported import Imported, as_columns, inside, lists_in, reshaped
from analysis.tables.options import TextOptions
from analysis.tables.table import Table, header_key

RESPONSE_KEYS = {"response", *TEXT_SPELLINGS["response"]}


def read(table: Table, options: TextOptions) -> Imported | None:
    found = [header for header in map(table.find, sorted({*RESPONSE_KEYS, *RESPONSE_LISTS})) if header]
    if named := options.columns.get("response"):
        found = [header for header in found if header == table.find(named)]
    if len(found) != 1 or header_key(found[0]) not in RESPONSE_LISTS or "response_a" in options.columns:
        return None
    [header] = found
    first = inside(parsed(table.first(header)), 0)
    models = table.find("models") if not table.find("model") and "model" not in options.columns else None
    models = models if models and isinstance(parsed(table.first(models)), list) else None
    as_objects = isinstance(first, dict) and not RESPONSE_KEYS.isdisjoint(first)
    if not as_objects and not (isinstance(first, str) and (models or table.is_text(header))):
        return None
    lists = lists_in(table, header)
    rows = [row for row, items in enumerate(lists) for _ in items or [""]]
    items = [item for items in lists for item in items or [""]]
    if as_objects:
        cells = as_columns(table, [item if isinstance(item, dict) else {} for item in items])
        # An object's own `id` or `prompt` is not the record's.
        cells = {f"{header}.{key}" if key in table.headers else key: each for key, each in cells.items()}
    else:
        cells = {"response": list(map(as_text, items))}
    if models and "model" not in cells:
        names = lists_in(table, models)
        if uneven := [
            row for row, a, b in zip(table.frame.index, names, lists, strict=True) if len(a) != len(b)
        ]:
            raise table.error(f"{models} and {header} differ in length. Give a model for each.", uneven)
        cells["model"] = [as_text(name) for each in names for name in each or [""]]
    used = [header, *filter(None, [models])]
    return Imported("lists of responses in each record", reshaped(table, cells, rows, drop=used))
