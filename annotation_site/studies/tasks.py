"""Doing a job, in the worker. Queued jobs name `run_job_task` by its path, so it must stay here."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, connection
from django.utils import timezone
from django_tasks import task

from analysis.errors import InputError, UnclearFile
from analysis.progress import Progress
from annotation_site.studies.models import Job
from annotation_site.studies.models.work import HEARTBEAT
from annotation_site.studies.services.fieldwork import review
from annotation_site.studies.services.results import judging, reports
from annotation_site.studies.services.setup import drafts, scores, waves


@task()
def run_job_task(job_id: int) -> None:
    run_job(job_id)


def run_job(job_id: int) -> None:
    row = Job.objects.filter(pk=job_id)
    if not row.filter(state=Job.State.QUEUED).update(state=Job.State.RUNNING, heard_at=timezone.now()):
        return
    job = row.get()
    try:
        with _heartbeat(job_id) as progress:
            report = _work(job, progress)
    except UnclearFile as error:
        row.update(state=Job.State.FAILED, error=f"{error.problem} Say how to read the file, then try again.")
    except InputError as error:
        row.update(state=Job.State.FAILED, error=str(error))
    except Exception as error:
        logging.getLogger(__name__).exception("Job %s failed", job_id)
        message = f"The job stopped unexpectedly ({type(error).__name__}). The server's log has the details."
        row.update(state=Job.State.FAILED, error=message)
    else:
        row.update(state=Job.State.DONE, report=report)


def _work(job: Job, progress: Progress) -> int | None:
    """Returns the id of the report, if one was made."""
    match job.kind:
        case Job.Kind.BUILD:
            drafts.build_design(job.study, progress)
        case Job.Kind.RESCORE:
            scores.rescore(job.study, job.arguments.get("only"), progress=progress)
        case Job.Kind.EXTEND:
            waves.extend(job.study, **job.arguments, progress=progress)
        case Job.Kind.JUDGE:
            judging.judge_with_listed(job.study, job.arguments["models"], progress)
        case Job.Kind.REVIEW:
            review.refresh(job.study)
        case Job.Kind.REPORT:
            return reports.build_report(job.study, progress).pk
    return None


@contextmanager
def _heartbeat(job_id: int) -> Iterator[Progress]:
    """Write the progress from a thread, which also shows signs of life while a model loads."""
    latest: dict[str, object] = {"stage": "", "done": 0, "total": 0}
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT.total_seconds()):
            with suppress(DatabaseError):  # A missed beat must not end the beating.
                Job.objects.filter(pk=job_id).update(heard_at=timezone.now(), **latest)
            connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield lambda stage, done, total: latest.update(stage=stage, done=done, total=total)
    finally:
        stop.set()
        thread.join()
