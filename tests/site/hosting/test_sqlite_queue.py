import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.contrib.auth.models import User
from django.core.signals import request_finished, request_started
from django.db import connection, transaction
from django.urls import reverse

from annotation_site.hosting.sqlite_queue import LONGEST_FORM, GroupCommit, with_annotators_lane
from annotation_site.studies.tokens import new_token


def test_annotators_share_one_thread_and_others_keep_their_own(monkeypatch):
    for signal in (request_started, request_finished):
        monkeypatch.setattr(signal, "receivers", list(signal.receivers))
    others = ThreadPoolExecutor(1)
    threads_for = with_annotators_lane(others)

    def thread_for(route, *arguments, method="GET", length=3):
        threads = threads_for(method, reverse(route, args=arguments), length)
        return threads.submit(threading.current_thread).result()

    other, lane = (
        others.submit(threading.current_thread).result(),
        thread_for("annotate:sitting", new_token()),
    )
    assert thread_for("console:studies") is other
    assert thread_for("annotate:sitting", new_token(), length=LONGEST_FORM + 1) is other
    assert lane is not other
    assert thread_for("annotate:welcome", new_token()) is lane
    assert thread_for("annotate:sitting", new_token(), method="POST") is lane


def store(name):
    User.objects.create(username=name)
    return 200, connection.in_atomic_block


def names():
    return sorted(User.objects.values_list("username", flat=True))


def answer_together(*requests, on_reply=None):
    """Queues them while the lane is busy, so that they form one group."""
    with ThreadPoolExecutor(1) as lane:
        queued = threading.Event()
        lane.submit(queued.wait)
        answers = GroupCommit(lane)
        futures = [answers.submit(request) for request in requests]
        if on_reply:
            futures[0].add_done_callback(on_reply)
        queued.set()
        lane.submit(lambda: connection.close())
    return futures


@pytest.mark.django_db(transaction=True)
def test_waiting_answers_share_a_transaction_that_is_committed_before_any_reply():
    seen = []
    futures = answer_together(
        *(partial(store, name) for name in "abc"),
        on_reply=lambda _: seen.append((connection.in_atomic_block, names())),
    )
    assert [future.result() for future in futures] == [(200, True)] * 3
    assert seen == [(False, ["a", "b", "c"])]


def refused():
    return 503, None


def raises():
    raise ValueError("broken")


def undoes_the_transaction():
    """As SQLite may on a full disk, whatever the view then replies."""
    if connection.in_atomic_block:
        transaction.set_rollback(True)
    return 200, None


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("fault", [refused, raises, undoes_the_transaction])
def test_one_failure_in_a_group_loses_and_doubles_no_other_answer(fault):
    first, failed, last = answer_together(partial(store, "a"), fault, partial(store, "b"))

    assert first.result() == last.result() == (200, False)
    assert names() == ["a", "b"]
    assert isinstance(failed.exception(), ValueError) if fault is raises else failed.result() == fault()
