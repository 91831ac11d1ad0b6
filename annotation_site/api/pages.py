"""The routes that need no token, and hold nothing of any study."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation_site.api.errors import error_body
from annotation_site.web.links import public_link


@extend_schema(exclude=True)
class Schema(APIView):
    authentication_classes = permission_classes = ()

    def get(self, request: Request) -> Response:
        return Response(_schema())


def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")


@csrf_exempt
def unknown(request: HttpRequest) -> HttpResponse:
    message = f"There is no such path. Most end in a slash; {public_link('api:docs')} lists them all."
    return JsonResponse(error_body(404, message), status=404)


@cache
def _schema() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)
