from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.errors import InputError
from analysis.limits import MAX_ID_CHARACTERS
from analysis.tables.columns.spellings import TEXT_SPELLINGS
from annotation_site.api.base import Resource
from annotation_site.api.parsing import Input, JSONParser, ObjectField
from annotation_site.studies.models import SourceFile
from annotation_site.studies.services.setup import drafts, readings
from annotation_site.web.study_files import accept_study_files


class UploadSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    role = serializers.ChoiceField(SourceFile.Role.values)
    size = serializers.IntegerField(help_text="In bytes")
    options = serializers.DictField(help_text="How to read it")


class StudyFiles(Input):
    files = serializers.ListField(
        child=serializers.FileField(), required=False, help_text="Responses or pairs"
    )
    prompts = serializers.FileField(required=False, help_text="For files that hold only the prompts' ids")
    options = ObjectField(required=False, help_text='How to read the files: {"sheet": "Run 2"}')


class ImportedFiles(Input):
    ratings = serializers.FileField(help_text="From any tool")
    scores = serializers.FileField(required=False, help_text="The ratings' ids and a column for each metric")
    texts = serializers.FileField(required=False, help_text="The pairs, to show beside disagreements")
    options = ObjectField(required=False, help_text='How to read the files: {"missing": ["-99"]}')


class NewUploads(StudyFiles, ImportedFiles):
    ratings = serializers.FileField(required=False, help_text="Replaces an imported study's")


class ColumnMap(Input):
    """Your header for each column whose header is not recognised. An empty one uses no column."""

    def get_fields(self) -> dict[str, serializers.Field]:
        return {
            name: serializers.CharField(required=False, allow_blank=True, max_length=MAX_ID_CHARACTERS)
            for name in TEXT_SPELLINGS
        }


def column_map(given: Mapping[str, Any]) -> dict[str, str]:
    return ColumnMap(data=given).parsed()


class Uploads(Resource):
    for_imported = ("list", "create", "partial_update", "destroy")

    @extend_schema(responses=UploadSerializer(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List the study's files."""
        return self.page(UploadSerializer, self.study.files.all())

    @extend_schema(request={"multipart/form-data": NewUploads}, responses={201: UploadSerializer(many=True)})
    def create(self, request: Request, **path: Any) -> Response:
        """Add files. This discards the pairs, so build again.

        An imported study takes `ratings`, `scores` and `texts`, each of which replaces the file in that role.
        """
        sent = self.body(NewUploads)
        if not (files := accept_study_files(sent, self.user, self.study.imported, sent.get("options"))):
            raise InputError("files: Send at least one file.")
        return self.reply(UploadSerializer, drafts.add_files(self.study, files), 201, many=True)

    @extend_schema(request={"application/json": {"type": "object"}}, responses=UploadSerializer)
    def partial_update(self, request: Request, upload: int, **path: Any) -> Response:
        """Change some of a file's options, such as `sheet`, `encoding` and `columns`.

        `null` returns an option to its default. A change discards the pairs, so build again.
        """
        readings.change_options(self.study, [upload], self.whole_body())
        return self.reply(UploadSerializer, readings.find_file(self.study, upload))

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, upload: int, **path: Any) -> Response:
        """Remove a file. This discards the pairs, so build again."""
        drafts.remove_file(self.study, upload)
        return Response(status=204)


class Columns(Resource):
    parser_classes = [JSONParser]

    @extend_schema(responses=ColumnMap)
    def retrieve(self, request: Request, **path: Any) -> Response:
        """Show the headers that you have mapped."""
        return Response(self.study.columns)

    @extend_schema(request=ColumnMap, responses=ColumnMap)
    def update(self, request: Request, **path: Any) -> Response:
        """Map your headers to ours, and check every row of the files.

        `{}` checks the files with the headers that are recognised. A change discards the pairs.
        """
        drafts.set_columns(self.study, column_map(self.whole_body()))
        return self.retrieve(request)
