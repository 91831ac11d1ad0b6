from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.config.files import config_toml
from analysis.config.settings import StudyConfig
from annotation_site.api.base import Resource
from annotation_site.api.parsing import Input, JSONParser
from annotation_site.api.schema import file_reply
from annotation_site.studies.services.setup import drafts
from annotation_site.web.downloads import download

EXAMPLE = OpenApiExample("Two settings", {"title": "Pilot", "design": {"annotators": 12}}, request_only=True)


class SettingsFilter(Input):
    defaults = serializers.BooleanField(
        default=True, help_text="False gives only what you have set, which is what to change and PUT back"
    )


class Settings(Resource):
    parser_classes = [JSONParser]

    @extend_schema(parameters=[SettingsFilter], responses=StudyConfig)
    def retrieve(self, request: Request, **path: Any) -> Response:
        """Show every setting, defaults included."""
        if not self.query(SettingsFilter)["defaults"]:
            return Response(self.study.requested)
        return Response(self.study.config.model_dump(mode="json"))

    @extend_schema(request=StudyConfig, responses=StudyConfig, examples=[EXAMPLE])
    def update(self, request: Request, **path: Any) -> Response:
        """Replace the settings; whatever is left out returns to its default.

        A change to `design` or `metrics` discards the pairs, so build again. After the first consent,
        only `title`, `recruiting` and `text.contact` can change.
        """
        drafts.change_settings(self.study, self.whole_body())
        return Response(self.study.config.model_dump(mode="json"))

    @extend_schema(request=StudyConfig, responses=StudyConfig, examples=[EXAMPLE])
    def partial_update(self, request: Request, **path: Any) -> Response:
        """Change some settings and keep the rest.

        `null` returns a setting to its default, and a list is replaced whole. Otherwise as PUT.
        """
        drafts.amend_settings(self.study, self.whole_body())
        return Response(self.study.config.model_dump(mode="json"))

    @extend_schema(responses=file_reply("application/toml"))
    def toml(self, request: Request, **path: Any) -> HttpResponse:
        """Download `study.toml`: what you have set, with the defaults as comments."""
        return download("study.toml", config_toml(self.study.requested, self.study.config))
