"""The one place where a failure becomes a reply."""

import logging
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import (
    ObjectDoesNotExist,
    RequestDataTooBig,
    SuspiciousOperation,
    TooManyFieldsSent,
    TooManyFilesSent,
)
from rest_framework import serializers
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from analysis.errors import InputError, UnclearFile
from annotation_site.studies.errors import Forbidden, NotFound, Refused, Throttled

CODES = {
    400: "invalid",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "refused",
    413: "too_large",
    415: "unsupported_media_type",
    429: "throttled",
    500: "server_error",
}
# The first that fits applies.
STATUSES = {
    RequestDataTooBig: 413,
    Throttled: 429,
    Forbidden: 403,
    NotFound: 404,
    ObjectDoesNotExist: 404,
    Refused: 409,
    InputError: 400,
    SuspiciousOperation: 400,
}


class RemedySerializer(serializers.Serializer):
    option = serializers.CharField(help_text="A reading option, as the command line names it")
    value = serializers.CharField(trim_whitespace=False)
    file = serializers.CharField(default="", allow_blank=True, help_text="Empty if it is for every file")
    draft = serializers.BooleanField(default=False, help_text="Fill in or check `value` before you send it")


class Problem(serializers.Serializer):
    code = serializers.ChoiceField(list(CODES.values()))
    message = serializers.CharField(help_text="What is wrong, and the remedy")
    details = serializers.DictField(child=serializers.CharField(), help_text="By field or parameter")
    remedies = RemedySerializer(many=True, required=False, help_text="For a file that fits several readings")


class Error(serializers.Serializer):
    error = Problem()


def handle_error(error: Exception, context: dict[str, Any]) -> Response:
    if isinstance(error, ValidationError):
        problems = dict(_by_field(error.detail))
        general = problems.pop("", "")
        lines = [general, *(f"{field}: {problem}" for field, problem in problems.items())]
        return Response(error_body(400, " ".join(lines).strip(), problems), 400)
    if isinstance(error, APIException) and (response := exception_handler(error, context)):
        # DRF's own reply, for its WWW-Authenticate header.
        response.data = error_body(response.status_code, str(error))
        return response
    if isinstance(error, UnclearFile):
        body = error_body(400, f"{error.problem} Any one of `remedies` settles it.")
        body["error"]["remedies"] = RemedySerializer(error.remedies, many=True).data
        return Response(body, 400)
    for kind, status in STATUSES.items():
        if isinstance(error, kind):
            headers = {"Retry-After": str(error.wait)} if isinstance(error, Throttled) else {}
            return Response(error_body(status, _wording(error)), status, headers=headers)
    logging.getLogger(__name__).error("%s failed", context["request"].path, exc_info=error)
    return Response(
        error_body(500, "The request failed unexpectedly. The server's log has the details."), 500
    )


def error_body(status: int, message: str, details: dict[str, str] | None = None) -> dict[str, Any]:
    return {"error": {"code": CODES[status], "message": message, "details": details or {}}}


def _wording(error: Exception) -> str:
    """Django's refusals name a setting, which the caller cannot see."""
    limits: dict[type, str] = {
        RequestDataTooBig: f"A body may be {settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20} MB, files apart.",
        TooManyFieldsSent: f"A request may have {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields.",
        TooManyFilesSent: f"A request may have {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files.",
    }
    return limits.get(type(error), str(error))


def _by_field(detail: Any, field: str = "") -> Iterator[tuple[str, str]]:
    """DRF's tree of messages, flat: `files.0` is the first file."""
    if isinstance(detail, dict):
        for key, inner in detail.items():
            name = "" if key == api_settings.NON_FIELD_ERRORS_KEY else key
            yield from _by_field(inner, f"{field}.{name}".strip("."))
    else:
        yield field, " ".join(detail)
