from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from annotation_site.api.base import Resource
from annotation_site.api.resources.annotators import Identities
from annotation_site.api.schema import file_reply
from annotation_site.studies.services.results.export import ExportFile, export_file
from annotation_site.web.downloads import XLSX, download


class Extras(Identities):
    survey = serializers.BooleanField(default=False, help_text="Add each person's survey answers")


class Exports(Resource):
    @extend_schema(responses=file_reply("text/csv"))
    def ratings(self, request: Request, **path: Any) -> HttpResponse:
        """Download all the ratings, counted or not."""
        self.query()
        return download("ratings.csv", export_file(self.study, ExportFile.RATINGS))

    @extend_schema(parameters=[Extras], responses=file_reply("application/zip"))
    def bundle(self, request: Request, **path: Any) -> HttpResponse:
        """Download the bundle, from which `pairjury analyze` rebuilds the report."""
        return download(
            f"{self.study.name}.zip", export_file(self.study, ExportFile.BUNDLE, **self.query(Extras))
        )

    @extend_schema(parameters=[Extras], responses=file_reply(XLSX))
    def workbook(self, request: Request, **path: Any) -> HttpResponse:
        """Download the bundle as an Excel workbook."""
        return download(
            f"{self.study.name}.xlsx", export_file(self.study, ExportFile.WORKBOOK, **self.query(Extras))
        )
