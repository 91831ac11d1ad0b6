"""Queueing slow work for the background worker, which runs `studies.tasks`."""

from typing import Any

from django.db import transaction

from analysis.metrics.catalog import NO_OWN_METRICS, score_columns
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import Job, Study
from annotation_site.studies.services.fieldwork import review
from annotation_site.studies.services.fieldwork.status import study_status
from annotation_site.studies.services.results import judging, reports
from annotation_site.studies.services.setup import drafts, plugins, waves
from annotation_site.studies.tasks import run_job_task

# Up to this many answers, a review is quick enough to do within a request.
ANSWERS_REVIEWED_AT_ONCE = 3000


@transaction.atomic
def start_job(study: Study, kind: str, **arguments: Any) -> Job:
    """Queue a job, unless the same one is waiting already. The arguments are its service's."""
    study.lock()
    if kind == Job.Kind.BUILD:
        drafts.check_buildable(study)
    elif kind == Job.Kind.REPORT:
        reports.check_reportable(study)
    elif kind == Job.Kind.EXTEND:
        waves.check_extension(study, **arguments)
        # Seats cost money, so a form that is sent twice must not add two waves.
        if _active_job(study, kind):
            raise Refused("A wave is being added already. Wait for it before you add another.")
    elif kind == Job.Kind.JUDGE:
        arguments = {"models": sorted(set(arguments["models"]))}
        judging.check_request(study, **arguments)
        # Two workers at once would both pay for the replies that neither has yet.
        if active := _active_job(study, kind):
            if active.arguments == arguments:
                return active
            raise Refused("Models are judging this study already. Wait for them before you ask others.")
    elif kind == Job.Kind.RESCORE:
        plugins.require_plugins(study, arguments.get("only") or [], NO_OWN_METRICS)
        score_columns(arguments.get("only"), study.config.metrics.encoders)
    for job in study.jobs.filter(kind=kind, state=Job.State.QUEUED):
        if job.arguments == arguments and job.active:
            return job
    job = Job.objects.create(study=study, kind=kind, arguments=arguments)
    run_job_task.enqueue(job.pk)  # The queue is in the same database, and so in this transaction.
    return job


def _active_job(study: Study, kind: str) -> Job | None:
    unfinished = study.jobs.filter(kind=kind, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    return next((job for job in unfinished if job.active), None)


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
