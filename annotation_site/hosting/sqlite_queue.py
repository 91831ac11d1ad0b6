"""One thread for all annotators' requests on SQLite.

SQLite has one writer at a time. Threads that compete to be it poll with ever longer sleeps, and empty
each other's page caches. A plain queue is quicker, and nobody in it waits much longer than the others.
"""

import re
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any

from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction

from annotation_site.hosting.gateway import ThreadsFor
from annotation_site.studies.tokens import TOKEN_LENGTH

ANNOTATORS_PATH = re.compile(rf"/[as]/\w{{{TOKEN_LENGTH}}}/")
SITTING_PATH = re.compile(rf"/a/\w{{{TOKEN_LENGTH}}}/$")
LONGEST_FORM = 64_000
# Other writers wait for a whole group.
LARGEST_GROUP = 16

# Answers a request, with its status first. It can be called again, and then starts afresh.
Respond = Callable[[], tuple[int, Any]]


def with_annotators_lane(others: Executor) -> ThreadsFor:
    # This would close the connection inside a group's transaction, and has no other work on SQLite.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    lane = ThreadPoolExecutor(max_workers=1)
    answers = GroupCommit(lane)

    def threads_for(method: str, path: str, length: int) -> Executor:
        if length > LONGEST_FORM or not ANNOTATORS_PATH.search(path):
            return others
        return answers if method == "POST" and SITTING_PATH.search(path) else lane

    return threads_for


class GroupCommit(Executor):
    """Answers that are waiting together share a transaction, and so one wait for the disk.

    None gets its reply before the commit. After any failure, each is tried again by itself.
    """

    def __init__(self, lane: Executor) -> None:
        self._lane = lane
        self._waiting: deque[tuple[Future[Any], Respond]] = deque()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._waiting.append((future, partial(fn, *args, **kwargs)))
        self._lane.submit(self._answer_group)
        return future

    def _answer_group(self) -> None:
        taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), LARGEST_GROUP))]
        group = {future: respond for future, respond in taken if future.set_running_or_notify_cancel()}
        replies = _committed_together(list(group.values())) if len(group) > 1 else []
        for at, (future, respond) in enumerate(group.items()):
            try:
                future.set_result(replies[at] if replies else respond())
            except Exception as error:
                future.set_exception(error)


def _committed_together(requests: list[Respond]) -> list[tuple[int, Any]]:
    """The replies, or none if nothing was stored."""
    with suppress(Exception):  # It arises again, and is reported, when its request runs alone.
        with transaction.atomic():
            replies = []
            for respond in requests:
                replies.append(respond())
                # On a full disk, SQLite may have undone the earlier answers too.
                if replies[-1][0] >= HTTPStatus.INTERNAL_SERVER_ERROR or transaction.get_rollback():
                    transaction.set_rollback(True)
                    return []
        return replies
    return []
