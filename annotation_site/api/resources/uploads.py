from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.limits import MAX_ID_CHARACTERS
from analysis.tables.columns.spellings import TEXT_SPELLINGS
from annotation_site.api.base import Resource
from annotation_site.api.parsing import Input, JSONParser
from annotation_site.studies.services.setup import drafts
from annotation_site.web.uploads import accept_uploads


class UploadSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    size = serializers.IntegerField(help_text="In bytes")


class NewUploads(Input):
    files = serializers.ListField(
        child=serializers.FileField(), allow_empty=False, help_text="Responses or pairs"
    )


class ColumnMap(Input):
    """Your header for each column whose header is not recognised."""

    def get_fields(self) -> dict[str, serializers.Field]:
        return {
            name: serializers.CharField(required=False, max_length=MAX_ID_CHARACTERS)
            for name in TEXT_SPELLINGS
        }


def column_map(given: Mapping[str, Any]) -> dict[str, str]:
    return ColumnMap(data=given).parsed()


class Uploads(Resource):
    @extend_schema(responses=UploadSerializer(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List the files that the pairs are drawn from."""
        return self.page(UploadSerializer, self.study.files.all())

    @extend_schema(request={"multipart/form-data": NewUploads}, responses={201: UploadSerializer(many=True)})
    def create(self, request: Request, **path: Any) -> Response:
        """Add files of responses or pairs. This discards the pairs, so build again."""
        added = drafts.add_files(self.study, accept_uploads(self.body(NewUploads)["files"], self.user))
        return self.reply(UploadSerializer, added, 201, many=True)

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
