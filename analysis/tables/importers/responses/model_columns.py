"""A row for each prompt, and a column of responses for each model."""

import re

from analysis.errors import Remedy, listing
from analysis.tables.columns.spellings import SIDES, TEXT_SPELLINGS
from analysis.tables.columns.texts import prose_columns
from analysis.tables.importers.imported import Imported, stacked
from analysis.tables.options import TextOptions, join_list
from analysis.tables.table import Table, header_key

WORD = r"(?:response|reply|output|answer|completion|generation|prediction|summary)"
RESPONSE_WORD = re.compile(rf"^{WORD}[\W_]+(?=\D)|[\W_]+{WORD}$", re.IGNORECASE)
NUMBERED = re.compile(rf"{WORD}[\W_]*(?:\d+|[a-z])", re.IGNORECASE)
MODEL_NAME = re.compile(
    r"gpt|claude|gemini|gemma|llama|mi[sx]tral|qwen|deepseek|grok|vicuna|falcon|\bphi\b|^model[\W_]*\w$",
    re.IGNORECASE,
)
NOT_A_MODEL = re.compile(
    r"reference|gold|target|expected|correct|truth|categor|system_?prompt", re.IGNORECASE
)


def read(table: Table, options: TextOptions) -> Imported | None:
    headers = table.named_range(options.model_columns) or _recognised(table, options)
    if not headers:
        return None
    names = [RESPONSE_WORD.sub("", header) for header in headers]
    names = names if len(set(names)) == len(names) else headers
    # Beside a column of models, `response_1` and the like are one model's samples.
    samples = table.find("model") and all(map(NUMBERED.fullmatch, headers))
    origin, key = f"the columns {listing(headers)}", "their headers"
    groups = {name: {origin: header} for name, header in zip(names, headers, strict=True)}
    columns = {"response": origin} | ({} if samples else {"model": key})
    return Imported("a column for each model", stacked(table, groups, key, keep_blank=True), columns)


def _recognised(table: Table, options: TextOptions) -> list[str]:
    """The columns whose headers name models. Asks if another column of text could be one too."""
    if options.columns.keys() & {"response", "response_a", "response_b"} or table.find("response"):
        return []
    numbered = [header for header in table.headers if NUMBERED.fullmatch(header)]
    if len(numbered) > 2:
        return numbered
    if any(table.find(side) for sides in SIDES for side in sides):
        return []
    ours = {header_key(name) for name in (*TEXT_SPELLINGS, *options.columns.values())}
    ours |= {header_key(name) for names in TEXT_SPELLINGS.values() for name in names}
    free = [h for h in table.headers if header_key(h) not in ours and not NOT_A_MODEL.search(h)]
    named = [h for h in free if (MODEL_NAME.search(h) or RESPONSE_WORD.search(h)) and table.first(h)]
    named = [header for header in named if not table.top().is_numeric(header)]
    if len(named) < 2:
        return []
    others = [header for header in prose_columns(table, free) if header not in named]
    plain = table.find(*TEXT_SPELLINGS["response"])
    if others or plain:
        remedies = [Remedy("model-columns", join_list(named))]
        if others:
            remedies.append(Remedy("model-columns", join_list([*named, *others])))
        if plain:
            remedies.append(Remedy("column", f"response={plain}"))
        rivals = listing([*others, *filter(None, [plain])])
        raise table.unclear(f"{listing(named)} look like models' responses, but so could {rivals}.", remedies)
    return named
