"""Lists of chat messages, as in OpenAI's format, Arena-Hard and ShareGPT. Two such lists are a pair."""

from itertools import takewhile
from operator import add

from analysis.errors import Remedy, listing
from analysis.tables.columns.spellings import SIDES, TEXT_SPELLINGS
from analysis.tables.formats.cells import parsed
from analysis.tables.importers.imported import Imported, lists_in, reshaped
from analysis.tables.importers.responses.turns import (
    ASSISTANT,
    SHARED_PROMPT,
    USER,
    Turn,
    is_conversation,
    split_at_response,
    transcript,
    turns_of,
    user_transcript,
)
from analysis.tables.options import TextOptions
from analysis.tables.table import Table, header_key

LAYOUT = "chat messages"
USUAL_HEADERS = ("messages", "conversation", "conversations", "conversationa", "conversationb")
RESPONSE, BEFORE = "the last assistant turn", "the turns before the response"
ASKING = ("prompt", "input", *TEXT_SPELLINGS["prompt"])


def read(table: Table, options: TextOptions) -> Imported | None:
    chats = [header for header in table.headers if _holds_chats(table, header)]
    if not chats:
        return None
    named = {name: table.find(header) for name, header in options.columns.items() if header}
    for sides in [(named.get("response_a"), named.get("response_b")), *SIDES]:
        first, second = (table.find(side) if side else None for side in sides)
        if first in chats and second in chats and "response" not in named:
            return _pairs(table, str(first), str(second))

    asking = [h for h in chats if h == named.get("prompt") or header_key(h) in ASKING]
    answering = [h for h in chats if h not in asking and _has_reply(table, h)]
    beside = [h for h in map(table.find, ("response", *TEXT_SPELLINGS["response"])) if h and h not in chats]
    if chosen := named.get("response"):
        answering = [chosen] if chosen in chats else []
    elif answering and (
        rivals := [h for h in beside if not _repeats(table, h, answering[0])] + answering[1:]
    ):
        if "response" not in map(header_key, rivals) or _ends_with_reply(table, answering[0]):
            choices = [answering[0], *rivals]
            remedies = [Remedy("column", f"response={header}") for header in choices]
            raise table.unclear(f"{listing(choices)} could each hold the response.", remedies)
        answering = []

    if not answering and not asking and table.find(*ASKING):
        return None  # A plain file, which has a conversation among its other columns.
    used = [*asking[:1], *answering] or chats[:1]
    conversations = _turns(table, used[0])
    for header in used[1:]:
        conversations = list(map(add, conversations, _turns(table, header)))
    # Beside a column of responses, a final assistant turn is the reference answer.
    parts = [
        split_at_response(turns) if answering or (turns and turns[-1][0] == ASSISTANT) else (turns, "")
        for turns in conversations
    ]
    cells, columns = {}, {}
    if answering:
        cells[RESPONSE], columns["response"] = [text for _, text in parts], RESPONSE
    if any(before for before, _ in parts):
        cells[BEFORE], columns["prompt"] = [transcript(before) for before, _ in parts], BEFORE
        cells[SHARED_PROMPT] = [user_transcript(before) for before, _ in parts]
    if identifier := table.find("prompt_id", "uid", "question_id"):
        columns["prompt_id"] = identifier
    return Imported(LAYOUT, reshaped(table, cells, drop=used), columns)


def _pairs(table: Table, first: str, second: str) -> Imported:
    """The turns that both sides share are the prompt. Each side is its conversation from there on."""
    prompts, lefts, rights = [], [], []
    for left, right in zip(_turns(table, first), _turns(table, second), strict=True):
        shared = len(
            list(takewhile(lambda both: both[0] == both[1], zip(left[:-1], right[:-1], strict=False)))
        )
        prompts.append(transcript(left[:shared]))
        lefts.append(transcript(left[shared:]))
        rights.append(transcript(right[shared:]))
    cells = {first: lefts, second: rights}
    columns = {"response_a": first, "response_b": second}
    if not any(prompts) and (asked := table.find(*ASKING)) and _holds_chats(table, asked):
        prompts = [transcript(turns) for turns in _turns(table, asked)]
    if any(prompts):
        cells[BEFORE], columns["prompt"] = prompts, BEFORE
    return Imported(f"pairs of {LAYOUT}", reshaped(table, cells), columns)


def _holds_chats(table: Table, header: str) -> bool:
    """JSON text counts only under a usual header, since a response may itself be such text."""
    first = table.first(header)
    return is_conversation(parsed(first) if header_key(header) in USUAL_HEADERS else first)


def _turns(table: Table, header: str) -> list[list[Turn]]:
    return list(map(turns_of, lists_in(table, header)))


def _has_reply(table: Table, header: str) -> bool:
    return any(role == ASSISTANT for turns in _turns(table.top(), header) for role, _ in turns)


def _ends_with_reply(table: Table, header: str) -> bool:
    return any(turns and turns[-1][0] != USER for turns in _turns(table.top(), header))


def _repeats(table: Table, header: str, chats: str) -> bool:
    """Whether a column only repeats the last assistant turn."""
    replies = [split_at_response(turns)[1] for turns in _turns(table.top(), chats)]
    return replies == table.top().frame[header].tolist()
