"""Slow work, done by the background worker."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from django.contrib.auth.models import User
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from analysis.config.settings import StudyConfig
from analysis.errors import InputError
from analysis.metrics.catalog import score_columns
from analysis.progress import Progress
from analysis.tables.reader import Upload
from annotation_site.hosting.logs import logger
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import Job, Study
from annotation_site.studies.models.work import HEARTBEAT
from annotation_site.studies.services.fieldwork import review
from annotation_site.studies.services.fieldwork.status import study_status
from annotation_site.studies.services.results import reports
from annotation_site.studies.services.setup import drafts, lifecycle, scores
from annotation_site.studies.services.setup.files import check_texts
from annotation_site.studies.tasks import run_job_task

# Up to this many answers, a review is quick enough to do within a request.
ANSWERS_REVIEWED_AT_ONCE = 3000


@transaction.atomic
def start_job(study: Study, kind: str, **arguments: Any) -> Job:
    """Queue a job, unless the same one is waiting already. `rescore` takes `only`, a list of metrics."""
    study.lock()
    if kind == Job.Kind.BUILD:
        drafts.check_buildable(study)
    elif kind == Job.Kind.REPORT:
        reports.check_reportable(study)
    elif kind == Job.Kind.RESCORE:
        score_columns(arguments.get("only"), study.config.metrics.encoders)
    for job in study.jobs.filter(kind=kind, state=Job.State.QUEUED):
        if job.arguments == arguments and job.active:
            return job
    job = Job.objects.create(study=study, kind=kind, arguments=arguments)
    run_job_task.enqueue(job.pk)  # The queue is in the same database, and so in this transaction.
    return job


def start_study(
    name: str, owner: User, config: StudyConfig, files: Sequence[Upload], columns: Mapping[str, str]
) -> Study:
    """A draft whose build is queued if it has files. After a mistake in a file or setting there is none."""
    lifecycle.check_name(name)
    score_columns(config.metrics.include, config.metrics.encoders)
    if files:
        check_texts(files, columns)
    study = lifecycle.create_study(name, owner, config, files, columns)
    if files:
        start_job(study, Job.Kind.BUILD)
    return study


def find_job(study: Study, job_id: int) -> Job:
    if job := study.jobs.filter(pk=job_id).first():
        return job
    raise NotFound("The study has no such job.")


def retry_job(job: Job) -> Job:
    if job.status not in (Job.State.FAILED, "interrupted"):
        raise Refused(f"This job is {job.status}. Only a failed or interrupted one can be retried.")
    return start_job(job.study, job.kind, **job.arguments)


def keep_reviewed(study: Study) -> None:
    """For pages that show flags or agreement: refresh them now if that is quick, or else soon."""
    if review.is_current(study):
        return
    if study_status(study).answers <= ANSWERS_REVIEWED_AT_ONCE:
        review.refresh(study)
    else:
        study.jobs.filter(kind=Job.Kind.REVIEW, state=Job.State.DONE).delete()
        start_job(study, Job.Kind.REVIEW)


def run_job(job_id: int) -> None:
    row = Job.objects.filter(pk=job_id)
    if not row.filter(state=Job.State.QUEUED).update(state=Job.State.RUNNING, heard_at=timezone.now()):
        return
    job = row.get()
    try:
        with _heartbeat(job_id) as progress:
            report = _work(job, progress)
    except InputError as error:
        row.update(state=Job.State.FAILED, error=str(error))
    except Exception as error:
        logger.exception("Job %s failed", job_id)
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
