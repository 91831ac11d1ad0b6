from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.kinds import PAIRS_IN_USE
from analysis.tables.bundle import COLUMNS
from annotation_site.api.base import Resource
from annotation_site.api.parsing import Input
from annotation_site.studies import models
from annotation_site.studies.services.fieldwork import decisions
from annotation_site.studies.services.setup import drafts


class PairSerializer(serializers.ModelSerializer):
    pair_id = serializers.CharField(source="name")
    wave = serializers.IntegerField(source="wave.number")
    scores = serializers.DictField(child=serializers.FloatField(), help_text="Without undefined scores")

    class Meta:
        model = models.Pair
        fields = read_only_fields = [*COLUMNS["pairs"], "scores"]
        extra_kwargs = {"left_out": {"help_text": "Why the pair is not analysed; empty if it is"}}


class PairFilter(Input):
    kind = serializers.ChoiceField(PAIRS_IN_USE, required=False)
    stratum = serializers.IntegerField(required=False)
    prompt_id = serializers.CharField(required=False)


class PairReason(Input):
    reason = serializers.CharField(help_text="The report quotes it")


class Pairs(Resource):
    @extend_schema(parameters=[PairFilter], responses=PairSerializer(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List the pairs, with their texts and scores."""
        pairs = (
            self.study.pairs.in_use()
            .select_related("wave")
            .defer("prompt_html", "response_a_html", "response_b_html", "source_html", "reference_html")
        )
        return self.page(PairSerializer, pairs, PairFilter)

    @extend_schema(responses=PairSerializer)
    def retrieve(self, request: Request, pair: str, **path: Any) -> Response:
        """Show a pair."""
        return self.reply(PairSerializer, decisions.find_pair(self.study, pair))

    @extend_schema(request=None, responses=PairSerializer)
    def swap(self, request: Request, pair: str, **path: Any) -> Response:
        """Replace an unsuitable pair by a spare, before anyone has consented. Returns the spare."""
        return self.reply(PairSerializer, drafts.swap_pair(self.study, pair))

    @extend_schema(request=None, responses={204: None})
    def drop(self, request: Request, pair: str, **path: Any) -> Response:
        """As `swap`, but where no spare is left the design goes on with fewer pairs."""
        drafts.drop_pair(self.study, pair)
        return Response(status=204)

    @extend_schema(request=PairReason, responses=PairSerializer)
    def leave_out(self, request: Request, pair: str, **path: Any) -> Response:
        """Keep a broken pair's ratings out of the analysis."""
        reason = self.body(PairReason)["reason"]
        return self.reply(PairSerializer, decisions.leave_out_pair(self.study, pair, reason, self.user))

    @extend_schema(request=None, responses=PairSerializer)
    def restore(self, request: Request, pair: str, **path: Any) -> Response:
        """Count a left-out pair again."""
        return self.reply(PairSerializer, decisions.restore_pair(self.study, pair, self.user))
