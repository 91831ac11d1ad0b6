from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_site.api.base import Resource
from annotation_site.api.parsing import Input
from annotation_site.studies.services.accounts import access, users
from annotation_site.web.links import sign_in_link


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
        """Stop sharing the study with an account, and revoke the unused links (owner only)."""
        access.remove_collaborator(self.study, username, self.user)
        return Response(status=204)


class NewCollaboratorLink(Input):
    label = serializers.CharField(default="", allow_blank=True, help_text="Whom it is for")  # type: ignore[assignment]


class CollaboratorLinkSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    label = serializers.CharField()  # type: ignore[assignment]
    expires_at = serializers.DateTimeField()


class MadeCollaboratorLink(CollaboratorLinkSerializer):
    link = serializers.URLField(help_text="Shown only this once")


class CollaboratorLinks(Resource):
    for_imported = ("list", "create", "destroy")

    @extend_schema(responses=CollaboratorLinkSerializer(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List the unused links that let someone join the study (owner only)."""
        access.require_owner(self.study, self.user)
        return self.page(CollaboratorLinkSerializer, users.collaborator_links(self.study))

    @extend_schema(request=NewCollaboratorLink, responses={201: MadeCollaboratorLink})
    def create(self, request: Request, **path: Any) -> Response:
        """Make a link that lets one person join within a week, with a new account if need be (owner only)."""
        secret = users.collaborator_secret(self.study, self.user, self.body(NewCollaboratorLink)["label"])
        made = CollaboratorLinkSerializer(users.find_link(secret)).data
        return Response({**made, "link": sign_in_link(secret)}, 201)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, link: int, **path: Any) -> Response:
        """Revoke an unused link (owner only)."""
        users.revoke_collaborator_link(self.study, link, self.user)
        return Response(status=204)
