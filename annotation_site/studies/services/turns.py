"""Transactions for the writes that a whole crowd makes at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import connection, transaction

_turn = threading.Lock()


@contextmanager
def in_turn() -> Iterator[None]:
    """`transaction.atomic`, except that this process's threads queue for SQLite's one write lock.

    SQLite itself makes them poll, with ever longer sleeps, so the unlucky ones wait longest.
    """
    queue = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _turn if queue else nullcontext(), transaction.atomic():
        yield
