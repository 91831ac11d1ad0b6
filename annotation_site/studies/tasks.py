from django_tasks import task


@task()
def run_job_task(job_id: int) -> None:
    from annotation_site.studies.services.jobs import run_job

    run_job(job_id)
