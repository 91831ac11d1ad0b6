"""Argilla's records, flattened or nested, and the datasets that Argilla 1 pushed to the Hub."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from analysis.tables.columns.spellings import PAIR_SPELLINGS
from analysis.tables.formats.cells import as_text, check_size, parsed
from analysis.tables.importers.imported import (
    Imported,
    as_columns,
    inside,
    left_out,
    listed,
    lists_in,
    reshaped,
)
from analysis.tables.options import RatingOptions
from analysis.tables.table import Table

USERS = "responses.users"
ENDINGS = (".responses", f".{USERS}", ".responses.status")
Response = tuple[int, str, Any, Any, Any]  # The row, the question, the value, the user and the status.


def read(table: Table, options: RatingOptions) -> Imported | None:
    questions = [h.removesuffix(ENDINGS[1]) for h in table.headers if h.endswith(ENDINGS[1])]
    if questions := [question for question in questions if question + ENDINGS[0] in table.headers]:
        used = [question + ending for question in questions for ending in ENDINGS]
        responses = _flattened(table, questions)
    elif used := [header for header in table.headers if _holds_responses(header, table.first(header))]:
        responses = _nested(table, used)
    else:
        return None
    records: dict[tuple[int, str], dict[str, Any]] = defaultdict(dict)
    unsent: Counter[str] = Counter()
    for row, question, value, user, status in responses:
        if status in ("discarded", "draft"):
            unsent[f"{status} response"] += 1
        elif question in (record := records[row, as_text(user)]):
            problem = f"{question} has two responses that name the same user, or none. Export it again."
            raise table.error(problem, [table.frame.index[row]])
        else:
            record[question] = value
    cells = as_columns(table, list(records.values()))
    table = reshaped(table, cells | {USERS: [user for _, user in records]}, [row for row, _ in records], used)
    columns = {"annotator": USERS} | ({"pair_id": "external_id"} if _has_only_external_ids(table) else {})
    return Imported("an Argilla export", table, columns, left_out(unsent), list(cells))


def _flattened(table: Table, questions: list[str]) -> Iterator[Response]:
    """Each question has parallel lists of values, users and statuses."""
    for question in questions:
        columns = [
            lists_in(table, header) if header in table.headers else [[]] * len(table.frame)
            for header in (question + ending for ending in ENDINGS)
        ]
        check_size(table.name, rows=sum(map(len, columns[0])))
        for row, parallel in enumerate(zip(*columns, strict=True)):
            for value, user, status in zip_longest(*parallel):
                yield row, question, value, user, status


def _nested(table: Table, headers: list[str]) -> Iterator[Response]:
    """Each response is an object, in a list under its question's name."""
    for header in headers:
        for row, cell in enumerate(map(parsed, table.frame[header].tolist())):
            for question, responses in (cell if isinstance(cell, dict) else {header: cell}).items():
                for each in listed(responses):
                    yield (
                        row,
                        question,
                        inside(each, "value"),
                        inside(each, "user_id"),
                        inside(each, "status"),
                    )


def _holds_responses(header: str, cell: Any) -> bool:
    cell = parsed(cell)
    if header == "responses" and isinstance(cell, dict):
        cell = next(filter(None, cell.values()), None)
    first = inside(cell, 0)
    return isinstance(first, dict) and {"value", "user_id"} <= first.keys() <= {"value", "user_id", "status"}


def _has_only_external_ids(table: Table) -> bool:
    return (
        "external_id" in table.headers
        and bool(table.first("external_id"))
        and not table.find(*PAIR_SPELLINGS)
    )
