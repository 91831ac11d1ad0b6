"""The job worker, and how every child process ends with its parent."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from annotation_site.hosting.instance import start_django
from annotation_site.studies.services.subprocesses import give_way_to_annotators

SECONDS_BEFORE_RETRY = 3
SECONDS_BETWEEN_LOOKS = 0.3
LOOKS_BETWEEN_PURGES = 10


def end_with_parent() -> None:
    """A parent that is killed cannot stop its children, so each child watches for that itself."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def job_worker() -> Iterator[None]:
    """Run jobs in the background, each in a new process, so that a model's memory is given back."""
    stop = threading.Event()

    def supervise() -> None:
        while not stop.is_set():
            process = multiprocessing.get_context("spawn").Process(target=_run_next_job)
            process.start()
            while process.is_alive() and not stop.is_set():
                process.join(0.1)
            process.kill()  # A job in progress then shows as interrupted, and can be retried.
            process.join()
            if process.exitcode:
                stop.wait(SECONDS_BEFORE_RETRY)

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _run_next_job() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    end_with_parent()
    give_way_to_annotators()
    start_django()
    from django.core.management import call_command
    from django.db import Error
    from django_tasks import TaskResultStatus
    from django_tasks_db.models import DBTaskResult

    from annotation_site.studies.services import cleanup

    try:
        cleanup.finish_deletions()
        # The library's own waiting would take SQLite's write lock at every look.
        for look in count(1):
            if DBTaskResult.objects.filter(status=TaskResultStatus.READY).exists():
                break
            if look % LOOKS_BETWEEN_PURGES == 0:
                cleanup.purge()
            time.sleep(SECONDS_BETWEEN_LOOKS)
        call_command("db_worker", "--batch", "--max-tasks=1", "--no-startup-delay", verbosity=0)
    except Error as error:
        sys.exit(f"The job worker cannot use the database and will try again: {error}")
