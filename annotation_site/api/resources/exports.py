from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from analysis.tables.bundle import bundle_zip
from analysis.tables.formats.workbook import bundle_workbook
from analysis.tables.formats.writer import csv_text
from annotation_site.api.base import Resource
from annotation_site.api.resources.annotators import Identities
from annotation_site.api.schema import file_reply
from annotation_site.studies.services.results.export import export_study
from annotation_site.web.downloads import XLSX, download


class Exports(Resource):
    @extend_schema(responses=file_reply("text/csv"))
    def ratings(self, request: Request, **path: Any) -> HttpResponse:
        """Download all the ratings, counted or not."""
        self.query()
        return download("ratings.csv", csv_text(export_study(self.study).as_written().ratings))

    @extend_schema(parameters=[Identities], responses=file_reply("application/zip"))
    def bundle(self, request: Request, **path: Any) -> HttpResponse:
        """Download the bundle, from which `pairjury analyze` rebuilds the report."""
        bundle = export_study(self.study, **self.query(Identities))
        return download(f"{self.study.name}.zip", bundle_zip(bundle))

    @extend_schema(parameters=[Identities], responses=file_reply(XLSX))
    def workbook(self, request: Request, **path: Any) -> HttpResponse:
        """Download the bundle as an Excel workbook."""
        bundle = export_study(self.study, **self.query(Identities))
        return download(f"{self.study.name}.xlsx", bundle_workbook(bundle))
