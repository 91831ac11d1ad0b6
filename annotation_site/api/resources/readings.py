from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.errors import Remedy
from annotation_site.api.base import Resource
from annotation_site.api.errors import RemedySerializer
from annotation_site.api.parsing import Input
from annotation_site.studies.services.setup import readings


class ReadingSerializer(serializers.Serializer):
    file = serializers.CharField()
    sheet = serializers.CharField(help_text="Of a workbook that has several")
    layout = serializers.CharField()
    columns = serializers.DictField(child=serializers.CharField(), help_text="Where each of ours came from")
    ignored = serializers.ListField(child=serializers.CharField())
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Such as `rater` and `item`")
    ranges = serializers.DictField(child=serializers.ListField(child=serializers.FloatField()))
    labels = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
    models = serializers.ListField(child=serializers.CharField())


class InspectionSerializer(serializers.Serializer):
    readings = ReadingSerializer(many=True, help_text="Empty while there is a problem")
    notes = serializers.ListField(child=serializers.CharField())
    problem = serializers.CharField(help_text="Empty if every file can be read")
    remedies = RemedySerializer(many=True, help_text="POST any one of them to settle the problem")


class ChosenRemedy(Input, RemedySerializer):
    pass


class Readings(Resource):
    for_imported = ("retrieve", "settle")

    @extend_schema(responses=InspectionSerializer)
    def retrieve(self, request: Request, **path: Any) -> Response:
        """Show how the files are read, or the question that must be answered first."""
        return self.reply(InspectionSerializer, readings.inspect_files(self.study))

    @extend_schema(request=ChosenRemedy, responses=InspectionSerializer)
    def settle(self, request: Request, **path: Any) -> Response:
        """Answer the question with one of its remedies. This discards the pairs, so build again."""
        readings.settle(self.study, Remedy(**self.body(ChosenRemedy)))
        return self.retrieve(request)
