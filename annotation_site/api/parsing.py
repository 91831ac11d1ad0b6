"""Reading a request, and refusing whatever a database or a reply could not hold."""

import json
from collections.abc import Mapping
from typing import IO, Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import negotiation, parsers, serializers
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.request import Request

from analysis.errors import suggest
from analysis.limits import MAX_JSON_NESTING
from analysis.tables.table import UNSTORABLE

TOO_DEEP = f"JSON may be nested {MAX_JSON_NESTING} levels deep."


def check_storable(value: Any, depth: int = 0) -> None:
    if isinstance(value, str) and UNSTORABLE.search(value):
        raise ParseError(f"{value[:60]!a} holds a NUL or half a character (a lone surrogate). Remove it.")
    if isinstance(value, dict | list):
        if depth == MAX_JSON_NESTING:
            raise ParseError(TOO_DEEP)
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            check_storable(part, depth + 1)


def json_object(text: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except RecursionError:
        raise ParseError(TOO_DEEP) from None
    except ValueError as error:
        raise ParseError(f"This is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise ParseError("Send a JSON object, in braces.")
    check_storable(value)
    return value


class JSONParser(parsers.JSONParser):
    """DRF limits the size of the body for this parent class."""

    def parse(self, stream: IO[bytes], media_type: Any = None, parser_context: Any = None) -> Any:
        return json_object(stream.read())


class AlwaysJSON(negotiation.DefaultContentNegotiation):
    """Each route has one format, so `Accept: text/csv` must not bar a download or its error."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Input(serializers.Serializer):
    """A body or a query. A mistyped name is refused, since ignoring it would give a wrong result."""

    def to_internal_value(self, data: Mapping[str, Any]) -> Any:
        for name in data:
            check_storable([name, data[name]])
            if name not in self.fields:
                hint = suggest(name[:100], self.fields) if self.fields else "Leave it out."
                raise ValidationError({name[:100]: [f"This name is not known here. {hint}"]})
        return super().to_internal_value(data)

    def parsed(self) -> dict[str, Any]:
        self.is_valid(raise_exception=True)
        return self.validated_data


@extend_schema_field({"type": "object", "examples": [{}]})
class ObjectField(serializers.Field):
    """A JSON object, which a form carries as text."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, str | dict):
            raise ValidationError("Give a JSON object.")
        try:
            return json_object(data) if isinstance(data, str) else data
        except ParseError as error:
            raise ValidationError(str(error)) from None
