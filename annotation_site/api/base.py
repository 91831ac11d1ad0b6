"""What every resource shares: the caller, their study, and how input and output pass."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar, cast

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import QueryDict
from rest_framework import pagination, viewsets
from rest_framework.exceptions import ParseError, UnsupportedMediaType
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse
from rest_framework.serializers import CharField, ListField, Serializer

from annotation_site.api.parsing import Input, check_storable
from annotation_site.studies.models import Study
from annotation_site.studies.services.accounts import access, throttle
from annotation_site.studies.services.fieldwork.status import refuse_imported


class Pages(pagination.PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000
    page_size_query_description = f"Results on a page: {page_size} by default, {max_page_size:,} at most."


class Notes(Serializer):
    notes = ListField(child=CharField(), help_text="What you should know about the outcome")


class Resource(viewsets.ViewSet):
    """On a route that names a study, no action runs unless the caller may reach that study."""

    study: Study
    # The actions that a study of ratings from elsewhere has. It has no design or annotators.
    for_imported: ClassVar[Collection[str]] = ()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        check_storable([request.path, request.headers.get("Authorization", "")])
        super().initial(request, *args, **kwargs)
        throttle.spend("API calls", self.user.pk)
        if "study" in kwargs:
            self.study = access.find_study(kwargs["study"], self.user)
            if self.action and self.action not in self.for_imported:
                refuse_imported(self.study)
        if request.stream is None and "Transfer-Encoding" in request.headers:
            raise ParseError("Send the body with a Content-Length.")  # Django would take it for empty.

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def pagination_class(self) -> type[Pages] | None:
        """Tells the schema which replies come in pages."""
        return Pages if self.action == "list" else None

    def body(self, shape: type[Input]) -> dict[str, Any]:
        return shape(data=self.request.data).parsed()

    def whole_body(self) -> dict[str, Any]:
        """A JSON object that replaces another. No body at all is a slip, not a wish for the defaults."""
        if self.request.stream is None:
            raise ParseError("Send a JSON object, in braces.")
        if isinstance(self.request.data, QueryDict):
            raise UnsupportedMediaType(self.request.content_type)
        return dict(self.request.data)

    def query(self, shape: type[Input] = Input) -> dict[str, Any]:
        """Keyed by each field's `source`, which for a filter is its lookup."""
        given = {}
        for name, values in self.request.query_params.lists():
            if len(values) > 1:
                raise ParseError(f"Give the parameter {name!a:.100} once.")
            if name not in (Pages.page_query_param, Pages.page_size_query_param):
                given[name] = values[0]
        return shape(data=given).parsed()

    def reply(self, shape: type[Serializer], subject: Any, status: int = 200, many: bool = False) -> Response:
        data = shape(subject, many=many, context={"request": self.request}).data
        started = status in (201, 202) and "url" in data
        return Response(data, status, headers={"Location": data["url"]} if started else {})

    def paginate(self, rows: QuerySet[Any]) -> tuple[Sequence[Any], Pages]:
        pages = Pages()
        return pages.paginate_queryset(rows, self.request) or [], pages

    def page(self, shape: type[Serializer], rows: QuerySet[Any], filters: type[Input] = Input) -> Response:
        found, pages = self.paginate(rows.filter(**self.query(filters)))
        return pages.get_paginated_response(self.reply(shape, found, many=True).data)


def link(serializer: Serializer, route: str, *arguments: object) -> str:
    """An API route on the address that the caller used, since they will send their token there."""
    return reverse(f"api:{route}", args=arguments, request=serializer.context["request"])
