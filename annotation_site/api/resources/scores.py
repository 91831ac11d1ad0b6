from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_site.api.base import Notes, Resource
from annotation_site.api.parsing import Input
from annotation_site.api.resources.jobs import JobSerializer
from annotation_site.api.resources.pairs import PairFilter
from annotation_site.studies import jobs, models
from annotation_site.studies.services.setup import scores
from annotation_site.web.uploads import accept_uploads


class ScoreSerializer(serializers.Serializer):
    """A row of scores.csv. Every other key is a metric, null where undefined."""

    pair_id = serializers.CharField()


class OwnScores(Input):
    file = serializers.FileField(help_text="A table of `pair_id` and a column for each metric")


class Rescore(Input):
    only = serializers.ListField(
        child=serializers.CharField(), required=False, allow_empty=False, help_text="All metrics by default"
    )


class Scores(Resource):
    @extend_schema(parameters=[PairFilter], responses=ScoreSerializer(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List each pair's scores, as in the bundle's `scores.csv`."""
        pairs = self.study.pairs.in_use().filter(**self.query(PairFilter))
        found, pages = self.paginate(pairs.values_list("name", "scores"))
        undefined = dict.fromkeys(metric["name"] for metric in self.study.metrics)
        return pages.get_paginated_response(
            [{"pair_id": name, **undefined, **known} for name, known in found]
        )

    @extend_schema(request={"multipart/form-data": OwnScores}, responses={200: Notes})
    def create(self, request: Request, **path: Any) -> Response:
        """Add or correct the scores of your own metrics. Scores that the file lacks stay as they are."""
        [file] = accept_uploads([self.body(OwnScores)["file"]], self.user)
        return Response({"notes": scores.add_own_scores(self.study, file)})

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, metric: str, **path: Any) -> Response:
        """Remove one of your own metrics."""
        scores.remove_own_metric(self.study, metric)
        return Response(status=204)

    @extend_schema(request=Rescore, responses={202: JobSerializer})
    def rescore(self, request: Request, **path: Any) -> Response:
        """Add or renew built-in metrics."""
        return self.reply(
            JobSerializer, jobs.start_job(self.study, models.Job.Kind.RESCORE, **self.body(Rescore)), 202
        )
