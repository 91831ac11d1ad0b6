from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.limits import MAX_SEATS
from annotation_site.api.base import Resource
from annotation_site.api.parsing import Input
from annotation_site.api.schema import file_reply
from annotation_site.studies import models
from annotation_site.studies.services.fieldwork import payments, recruiting
from annotation_site.web.downloads import download_lines
from annotation_site.web.links import invitation_link


class InvitationSerializer(serializers.ModelSerializer):
    link = serializers.SerializerMethodField()
    used = serializers.SerializerMethodField()

    class Meta:
        model = models.Invitation
        fields = read_only_fields = ["id", "label", "link", "used"]

    def get_link(self, invitation: models.Invitation) -> str:
        return invitation_link(invitation)

    def get_used(self, invitation: models.Invitation) -> bool:
        return invitation.sitting_id is not None


class NewInvitations(Input):
    labels = serializers.ListField(
        child=serializers.CharField(allow_blank=True),
        min_length=1,
        max_length=MAX_SEATS,
        help_text="One for each person, to tell the links apart. A label may be empty",
    )


class InvitationFilter(Input):
    unused = serializers.BooleanField(source="sitting__isnull", required=False)


class Work(Input):
    round = serializers.IntegerField(source="round_", required=False, help_text="By default the last")
    screened_out = serializers.BooleanField(
        source="screened", default=False, help_text="Those who failed the qualification test instead"
    )


class LaterRound(Input):
    round = serializers.IntegerField(source="round_", help_text="One that follows a wait")


class PaymentNotes(serializers.Serializer):
    unlisted = serializers.ListField(
        child=serializers.CharField(), help_text="Who did the work and is on no list"
    )
    codes = serializers.ListField(child=serializers.CharField(), help_text="Codes to enter at the service")


class Bonus(Work):
    amount = serializers.FloatField(source="bonus", help_text="For each person, in the service's currency")


class Invitations(Resource):
    @extend_schema(parameters=[InvitationFilter], responses=InvitationSerializer(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List the personal links."""
        return self.page(InvitationSerializer, recruiting.valid_invitations(self.study), InvitationFilter)

    @extend_schema(request=NewInvitations, responses={201: InvitationSerializer(many=True)})
    def create(self, request: Request, **path: Any) -> Response:
        """Make a personal link for each label."""
        invitations = recruiting.invite(self.study, self.body(NewInvitations)["labels"])
        return self.reply(InvitationSerializer, invitations, 201, many=True)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, invitation: int, **path: Any) -> Response:
        """Revoke a personal link. Someone who has used it counts unless you exclude them."""
        recruiting.revoke(recruiting.valid_invitations(self.study).get(pk=invitation))
        return Response(status=204)


class Payments(Resource):
    @extend_schema(responses=PaymentNotes)
    def retrieve(self, request: Request, **path: Any) -> Response:
        """Show what to know before paying."""
        notes = {"unlisted": payments.unlisted(self.study), "codes": payments.code_notes(self.study)}
        return self.reply(PaymentNotes, notes)

    @extend_schema(parameters=[Work], responses=file_reply("text/plain"))
    def approvals(self, request: Request, **path: Any) -> HttpResponse:
        """Download the recruiting service's ids of all who are to be paid, one on each line."""
        return self._download("approvals", payments.payment_list(self.study, **self.query(Work)))

    @extend_schema(parameters=[Bonus], responses=file_reply("text/plain"))
    def bonuses(self, request: Request, **path: Any) -> HttpResponse:
        """Download `id,amount` for each of them."""
        return self._download("bonuses", payments.payment_list(self.study, **self.query(Bonus)))

    @extend_schema(parameters=[LaterRound], responses=file_reply("text/plain"))
    def allow_list(self, request: Request, **path: Any) -> HttpResponse:
        """Download the ids to admit to a round that follows a wait."""
        return self._download("allow-list", payments.allow_list(self.study, **self.query(LaterRound)))

    def _download(self, name: str, found: payments.IdList) -> HttpResponse:
        return download_lines(f"{self.study.name}-{name}.txt", found.lines)
