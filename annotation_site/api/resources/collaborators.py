from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_site.api.base import Resource
from annotation_site.api.parsing import Input
from annotation_site.studies.services.accounts import access


class Collaborator(Input):
    username = serializers.CharField(max_length=150)


class Collaborators(Resource):
    for_imported = ("list", "create", "destroy")

    @extend_schema(responses=Collaborator(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List the accounts that share the study with its owner."""
        return self.page(Collaborator, self.study.collaborators.order_by("username"))

    @extend_schema(request=Collaborator, responses={201: Collaborator})
    def create(self, request: Request, **path: Any) -> Response:
        """Share the study with an account (owner only)."""
        collaborator = self.body(Collaborator)
        access.add_collaborator(self.study, collaborator["username"], self.user)
        return Response(collaborator, 201)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, username: str, **path: Any) -> Response:
        """Stop sharing the study with an account (owner only)."""
        access.remove_collaborator(self.study, username, self.user)
        return Response(status=204)
