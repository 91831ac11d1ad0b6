"""What the OpenAPI schema says of every operation."""

from inspect import getdoc
from typing import Any

from drf_spectacular import openapi
from drf_spectacular.utils import OpenApiResponse

from annotation_site.api.errors import Error


class AutoSchema(openapi.AutoSchema):
    view: Any

    def get_operation_id(self) -> str:
        return f"{self.get_tags()[0]}_{self.view.action}"

    def get_tags(self) -> list[str]:
        return [type(self.view).__name__.lower()]

    def get_summary(self) -> str:
        return self._docstring()[0].removesuffix(".").replace("`", "")

    def get_description(self) -> str:  # type: ignore[override]
        return self._docstring()[2]

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if operation := super().get_operation(*args, **kwargs):
            content = {"application/json": {"schema": self.resolve_serializer(Error, "response").ref}}
            operation["responses"]["4XX"] = {"description": "Refused; nothing changed", "content": content}
        return operation

    def _docstring(self) -> tuple[str, str, str]:
        return (getdoc(getattr(self.view, self.view.action)) or "").partition("\n\n")


def file_reply(*media_types: str) -> dict[tuple[int, str], OpenApiResponse]:
    file = OpenApiResponse({"type": "string", "format": "binary"}, "A file")
    return {(200, media_type): file for media_type in media_types}
