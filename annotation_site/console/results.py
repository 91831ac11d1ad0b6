"""What a researcher leaves with: exports, scores, judges and reports."""

from typing import Any

from django.http import HttpResponse
from django.template.loader import render_to_string

from analysis.errors import InputError
from annotation_site.console.pages import Request, confirm, page, paged
from annotation_site.studies import jobs
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import Job, Report, Study
from annotation_site.studies.services.fieldwork.status import study_status
from annotation_site.studies.services.results import judges, judging, overview, reports
from annotation_site.studies.services.results.export import ExportFile, export_file
from annotation_site.studies.services.setup import scores
from annotation_site.web.downloads import download
from annotation_site.web.uploads import accept_uploads

# A report carries its styles and figures inline, and has no script.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


def show(request: Request, study: Study) -> HttpResponse:
    return page(
        request,
        "results",
        study=study,
        status=study_status(study),
        reports=paged(request, study.reports.values("id", "created_at", "data_version")),
        data_version=reports.data_version(study),
        report_job=overview.unfinished_job(study, Job.Kind.REPORT),
        rescore_job=overview.unfinished_job(study, Job.Kind.RESCORE),
        own_metrics=[(name, name) for name in scores.own_metrics(study)],
        metric_notes=scores.metric_notes(study.metrics),
        **_judges_card(study),
    )


def _judges_card(study: Study) -> dict[str, Any]:
    try:
        models, obstacle = judging.models_for(study), ""
    except Refused as error:
        models, obstacle = [], str(error)
    return {
        "judges": judges.judge_summaries(study),
        "judge_job": overview.unfinished_job(study, Job.Kind.JUDGE),
        "judge_models": models,
        "judge_obstacle": obstacle,
        "judge_calls": judging.calls_per_judge(study) if models else 0,
    }


def build(request: Request, study: Study) -> str:
    jobs.start_job(study, Job.Kind.REPORT)
    return "You can leave this page while the report is built."


def rescore(request: Request, study: Study) -> str:
    jobs.start_job(study, Job.Kind.RESCORE)
    return "You can leave this page while the pairs are scored."


def add_scores(request: Request, study: Study) -> str:
    if len(files := accept_uploads(request.FILES.getlist("file"), request.user)) != 1:
        raise InputError("Choose one file of scores.")
    return " ".join(scores.add_own_scores(study, files[0]))


def remove_metric(request: Request, study: Study) -> str:
    if (name := request.POST.get("metric", "")) in scores.own_metrics(study):
        confirm(request, "Remove the metric", f"Every score of {name} is deleted. Built reports stay.")
    scores.remove_own_metric(study, name)
    return f"{name} is removed."


def judge(request: Request, study: Study) -> str:
    jobs.start_job(study, Job.Kind.JUDGE, models=request.POST.getlist("models"))
    return "You can leave this page while the models answer."


def remove_judge(request: Request, study: Study) -> str:
    if study.judges.filter(name=(name := request.POST.get("judge", ""))).exists():
        confirm(request, "Remove the judge", f"Every answer of {name} is deleted. Built reports stay.")
    judges.remove_judge(study, name)
    return f"The answers of {name} are removed."


def export(request: Request, study: Study, kind: ExportFile) -> HttpResponse:
    return download(
        f"{study.name}.{kind}",
        export_file(study, kind, "recruiter_ids" in request.GET, survey="survey" in request.GET),
    )


def report(request: Request, study: Study, report_id: int) -> HttpResponse:
    stored = reports.find_report(study, report_id)
    current = reports.is_current(stored, reports.data_version(study))
    context = {"study": study, "report": stored, "current": current}
    return _served(
        stored.html.replace("<body>", "<body>" + render_to_string("console/report_bar.html", context), 1)
    )


def report_folder(request: Request, study: Study, report_id: int) -> HttpResponse:
    archive = bytes(reports.find_report(study, report_id).archive)
    return download(f"{study.name}-report.zip", archive)


def rehearsal_report(request: Request, secret: str) -> HttpResponse:
    """No person gave a simulated study's ratings, so its secret is enough to read its latest report."""
    if latest := Report.objects.filter(study__secret=secret, study__simulated=True).only("html").first():
        return _served(latest.html)
    raise NotFound("There is no such report.")


def _served(html: str) -> HttpResponse:
    return HttpResponse(html, headers={"Content-Security-Policy": REPORT_POLICY})
