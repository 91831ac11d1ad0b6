from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_site.api.base import Resource, link
from annotation_site.api.resources.jobs import JobSerializer
from annotation_site.api.schema import file_reply
from annotation_site.studies import jobs, models
from annotation_site.studies.services.results import reports
from annotation_site.web.downloads import download


class ReportSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    current = serializers.SerializerMethodField(help_text="False once the study's data has changed")
    html_url = serializers.SerializerMethodField()
    zip_url = serializers.SerializerMethodField()

    def get_current(self, report: models.Report) -> bool | None:
        if "data_version" not in self.context:  # Once for a whole list.
            self.context["data_version"] = reports.data_version(report.study)  # type: ignore[index]
        return reports.is_current(report, self.context["data_version"])

    def get_html_url(self, report: models.Report) -> str:
        return link(self, "report-html", report.study.name, report.pk)

    def get_zip_url(self, report: models.Report) -> str:
        return link(self, "report-zip", report.study.name, report.pk)


class Reports(Resource):
    for_imported = ("list", "create", "retrieve", "html", "archive")

    @extend_schema(responses=ReportSerializer(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List the reports, newest first."""
        return self.page(ReportSerializer, self.study.reports.defer("html", "archive"))

    @extend_schema(request=None, responses={202: JobSerializer})
    def create(self, request: Request, **path: Any) -> Response:
        """Build a report from the ratings so far. The finished job has its id."""
        return self.reply(JobSerializer, jobs.start_job(self.study, models.Job.Kind.REPORT), 202)

    @extend_schema(responses=ReportSerializer)
    def retrieve(self, request: Request, report: int, **path: Any) -> Response:
        """Show when a report was built, and where its files are."""
        return self.reply(ReportSerializer, reports.find_report(self.study, report))

    @extend_schema(responses=file_reply("text/html"))
    def html(self, request: Request, report: int, **path: Any) -> HttpResponse:
        """Download a report as one self-contained page."""
        html = reports.find_report(self.study, report).html
        return download(f"{self.study.name}-report.html", html)

    @extend_schema(responses=file_reply("application/zip"))
    def archive(self, request: Request, report: int, **path: Any) -> HttpResponse:
        """Download a report's whole folder: page, figures, LaTeX tables and CSV files."""
        archive = bytes(reports.find_report(self.study, report).archive)
        return download(f"{self.study.name}-report.zip", archive)
