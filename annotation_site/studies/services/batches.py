"""Long writes as a series of short transactions.

SQLite has one writer at a time, so a long transaction on one study would hold up the answers to all.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Model, QuerySet

Row = TypeVar("Row")

SECONDS_PER_TRANSACTION = 0.04
# A waiting SQLite writer retries at intervals that grow with its wait, up to this.
LONGEST_RETRY_INTERVAL = 0.1


def in_short_transactions(writes: Iterable[object]) -> None:
    """Run a generator that yields after each small write, committing every so often."""
    writes, finished = iter(writes), False
    while not finished:
        with transaction.atomic():
            started = time.monotonic()
            finished = all(time.monotonic() - started < SECONDS_PER_TRANSACTION for _ in writes)
        if not finished and connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(min(time.monotonic() - started, LONGEST_RETRY_INTERVAL))


def batched(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    rows = iter(rows)
    while batch := list(islice(rows, size)):
        yield batch


def insert_in_batches(rows: Iterable[Model], size: int = 200) -> None:
    in_short_transactions(type(batch[0])._base_manager.bulk_create(batch) for batch in batched(rows, size))


def delete_in_batches(rows: QuerySet[Any], size: int = 200) -> None:
    table, keys = rows.model._base_manager, list(rows.order_by("pk").values_list("pk", flat=True))
    in_short_transactions(table.filter(pk__in=batch).only("pk").delete() for batch in batched(keys, size))
