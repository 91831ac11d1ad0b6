from functools import cached_property
from typing import Any

from django.db.models import QuerySet, Value
from django.db.models.functions import Coalesce
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.kinds import Action, SittingState
from analysis.limits import MAX_SEATS
from analysis.quality import Flag
from annotation_site.api.base import Resource
from annotation_site.api.parsing import Input
from annotation_site.studies import jobs
from annotation_site.studies.models import Sitting
from annotation_site.studies.services import cleanup
from annotation_site.studies.services.fieldwork import decisions
from annotation_site.studies.services.fieldwork.status import standing


class Annotator(serializers.ModelSerializer):
    annotator = serializers.CharField(source="pseudonym")
    seat = serializers.IntegerField(source="seat.number")
    standing = serializers.SerializerMethodField(help_text="In words: idle, displaced, counted and so on")
    flags = serializers.DictField(child=serializers.CharField(), help_text="The evidence for each flag")
    pairs = serializers.IntegerField(source="seat.size", help_text="In each round")
    recruiter_id = serializers.CharField(required=False, help_text="Only with `recruiter_ids=true`")

    erasure_pending = serializers.SerializerMethodField(
        help_text="True while another program keeps an erased person's data in the database's files"
    )

    class Meta:
        model = Sitting
        fields = read_only_fields = [
            *("annotator", "seat", "state", "standing", "counted", "excluded", "flags"),
            *("answered", "pairs", "seconds", "consented_at", "finished_at", "comment", "recruiter_id"),
            "erasure_pending",
        ]

    def get_standing(self, sitting: Sitting) -> str:
        return standing(sitting)

    def get_erasure_pending(self, sitting: Sitting) -> bool:
        return sitting.state == SittingState.ERASED and self._purge_pending

    @cached_property
    def _purge_pending(self) -> bool:
        return bool(cleanup.purge_notes())


class Identities(Input):
    recruiter_ids = serializers.BooleanField(default=False, help_text="Add the recruiting service's ids")


class AnnotatorFilter(Identities):
    state = serializers.ChoiceField(list(SittingState), required=False)
    counted = serializers.BooleanField(required=False)
    excluded = serializers.BooleanField(required=False)
    flag = serializers.ChoiceField(list(Flag), source="flags__has_key", required=False)
    seat = serializers.IntegerField(source="seat__number", required=False)


class Reason(Input):
    reason = serializers.CharField(default="", allow_blank=True, help_text="The report quotes it")


class Exclusions(Reason):
    annotators = serializers.ListField(
        child=serializers.CharField(), min_length=1, max_length=MAX_SEATS, help_text="Pseudonyms or ids"
    )


class Annotators(Resource):
    @extend_schema(parameters=[AnnotatorFilter], responses=Annotator(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List everyone who has consented, with their progress and flags."""
        filters = self.query(AnnotatorFilter)
        found, pages = self.paginate(self._sittings(filters.pop("recruiter_ids")).filter(**filters))
        return pages.get_paginated_response(Annotator(found, many=True).data)

    @extend_schema(parameters=[Identities], responses=Annotator)
    def retrieve(self, request: Request, annotator: str, **path: Any) -> Response:
        """Show an annotator, by pseudonym or by the recruiting service's id."""
        sitting = decisions.find_sitting(self.study, annotator)
        return self.reply(Annotator, self._sittings(**self.query(Identities)).get(pk=sitting.pk))

    @extend_schema(request=Reason, responses=Annotator)
    def exclude(self, request: Request, annotator: str, **path: Any) -> Response:
        """Stop counting someone and reopen their seat. Their ratings stay in the export."""
        reason = self.body(Reason)["reason"]
        return self.reply(Annotator, decisions.exclude(self.study, annotator, reason, self.user))

    @extend_schema(request=Exclusions, responses=Annotator(many=True))
    def exclude_several(self, request: Request, **path: Any) -> Response:
        """Exclude several people for one reason. A mistake in any name excludes nobody."""
        sent = self.body(Exclusions)
        excluded = decisions.exclude_several(self.study, sent["annotators"], sent["reason"], self.user)
        return self.reply(Annotator, excluded, many=True)

    @extend_schema(request=Reason, responses=Annotator)
    def reinstate(self, request: Request, annotator: str, **path: Any) -> Response:
        """Undo an exclusion. If a replacement counts by now, this person stays uncounted."""
        reason = self.body(Reason)["reason"]
        return self.reply(Annotator, decisions.reinstate(self.study, annotator, reason, self.user))

    @extend_schema(request=None, responses=Annotator)
    def erase(self, request: Request, annotator: str, **path: Any) -> Response:
        """Delete for good all that someone gave, and the reports that hold it."""
        return self.reply(Annotator, decisions.erase(self.study, annotator, self.user))

    def _sittings(self, recruiter_ids: bool) -> QuerySet[Sitting]:
        jobs.keep_reviewed(self.study)
        sittings = self.study.sittings.select_related("seat")
        if recruiter_ids:
            return sittings.annotate(recruiter_id=Coalesce("participant__recruiter_id", Value("")))
        return sittings


class Decision(serializers.Serializer):
    at = serializers.DateTimeField()
    action = serializers.ChoiceField(list(Action))
    annotator = serializers.CharField(source="sitting__pseudonym", allow_null=True)
    pair_id = serializers.CharField(source="pair__name", allow_null=True)
    reason = serializers.CharField()
    actor = serializers.CharField(help_text="Empty for a rule or the annotator")


class DecisionFilter(Input):
    action = serializers.ChoiceField(list(Action), required=False)
    annotator = serializers.CharField(source="sitting__pseudonym", required=False)
    pair_id = serializers.CharField(source="pair__name", required=False)


class Decisions(Resource):
    @extend_schema(parameters=[DecisionFilter], responses=Decision(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List the history of annotators and pairs, oldest first."""
        events = self.study.events.values(
            "at", "action", "sitting__pseudonym", "pair__name", "reason", "actor"
        )
        return self.page(Decision, events, DecisionFilter)
