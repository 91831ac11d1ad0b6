from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.kinds import ITEM_KINDS
from annotation_site.api.base import Resource
from annotation_site.api.parsing import Input
from annotation_site.studies.services.results import rating_rows


class RatingSerializer(serializers.Serializer):
    """A row of ratings.csv. Other keys are the models, and the scales: null until their round is answered.

    Points and sliders are numbers, a choice is its label, and a text is as typed. A preference is `a`, `tie`
    or `b`, for the pair's own responses whatever the screen showed; a graded one adds `NAME_strength`.
    """

    annotator = serializers.CharField()
    pair_id = serializers.CharField(help_text="A repeat has its main pair's id")
    prompt_id = serializers.CharField()
    kind = serializers.ChoiceField(ITEM_KINDS)
    counted = serializers.BooleanField()
    sampling_weight = serializers.FloatField(
        required=False,
        allow_null=True,
        help_text="With design.compare, the pool's pairs that this one stands for",
    )


class RatingFilter(Input):
    annotator = serializers.CharField(source="sitting__pseudonym", required=False)
    pair_id = serializers.CharField(source="name", required=False)
    prompt_id = serializers.CharField(required=False)
    kind = serializers.ChoiceField(ITEM_KINDS, source="item__kind", required=False)
    counted = serializers.BooleanField(required=False)


class RatingRows(Resource):
    @extend_schema(
        operation_id="ratings_list",
        tags=["ratings"],
        parameters=[RatingFilter],
        responses=RatingSerializer(many=True),
    )
    def list(self, request: Request, **path: Any) -> Response:
        """List the ratings, as in the bundle's `ratings.csv`.

        The report's results rest on `kind=main&counted=true`.
        """
        keys, pages = self.paginate(rating_rows.row_keys(self.study, **self.query(RatingFilter)))
        return pages.get_paginated_response(rating_rows.read_rows(self.study, keys))
