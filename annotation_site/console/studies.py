"""The list of studies, a new one, and the progress of a study's jobs."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRefresh

from analysis.errors import InputError
from annotation_site.console.pages import Request, page, paged, typed
from annotation_site.studies import jobs
from annotation_site.studies.creation import Draw, create_study, import_study, starting_config
from annotation_site.studies.models import Job, Study
from annotation_site.studies.services.fieldwork.status import state_of
from annotation_site.studies.services.results import overview
from annotation_site.web.study_files import accept_study_files
from annotation_site.web.uploads import accept_uploads

JOB_PAGES: dict[str, str] = {Job.Kind.BUILD: "console:pairs", Job.Kind.EXTEND: "console:extend"}


def show_all(request: Request) -> HttpResponse:
    return page(
        request, "studies", studies=paged(request, overview.studies_of(request.user)), state_of=state_of
    )


def show_new(request: Request) -> HttpResponse:
    return page(request, "new")


def create(request: Request) -> HttpResponse:
    if not (files := accept_study_files(dict(request.FILES.lists()), request.user)):
        raise InputError("Choose at least one file of responses or pairs.")
    toml = (
        accept_uploads(request.FILES.getlist("settings"), request.user)[0]
        if "settings" in request.FILES
        else None
    )
    config = starting_config(typed(request, "template") or "similarity", {}, toml)
    study = create_study(typed(request, "name"), request.user, config, files, {}, Draw.LATER)
    return redirect("console:data", study.name)


def show_import(request: Request) -> HttpResponse:
    return page(request, "import")


def import_ratings(request: Request) -> HttpResponse:
    files = accept_study_files(dict(request.FILES.lists()), request.user, imported=True)
    return redirect("console:data", import_study(typed(request, "name"), request.user, files).name)


def resume(request: Request, study: Study) -> HttpResponse:
    """The page that the study's state calls for."""
    if study.imported:
        return redirect("console:results" if study.jobs.exists() else "console:data", study.name)
    if study.state != Study.State.DRAFT:
        return redirect("console:dashboard", study.name)
    drawn = study.seats.exists() or study.jobs.filter(kind=Job.Kind.BUILD).exists()
    return redirect("console:pairs" if drawn else "console:data", study.name)


def show_job(request: Request, study: Study, job_id: int) -> HttpResponse:
    """Pages poll this while a job runs, and reload when it ends."""
    job = jobs.find_job(study, job_id)
    if request.htmx and not job.active:
        return HttpResponseClientRefresh()
    return page(request, "job", study=study, job=job)


def retry_job(request: Request, study: Study, job_id: int) -> HttpResponse:
    job = jobs.retry_job(jobs.find_job(study, job_id))
    return redirect(JOB_PAGES.get(job.kind, "console:results"), study.name)
