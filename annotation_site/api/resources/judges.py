from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_site.api.base import Resource
from annotation_site.api.parsing import Input
from annotation_site.api.resources.jobs import JobSerializer
from annotation_site.studies import jobs, models
from annotation_site.studies.services.results import judges, judging


class JudgeSerializer(serializers.Serializer):
    name = serializers.CharField()
    model_made = serializers.BooleanField(default=True, help_text="Always true")
    created_at = serializers.DateTimeField()
    pairs = serializers.IntegerField(help_text="The pairs whose present questions it has answered")
    pairs_missing = serializers.IntegerField(help_text="Added or changed since. Run it again for these")
    blanks = serializers.IntegerField(help_text="Answers that were unreadable, refused or cut off")


class Judging(serializers.Serializer):
    judges = JudgeSerializer(many=True, help_text="Those whose answers are stored")
    models = serializers.ListField(child=serializers.CharField(), help_text="Those that the operator lists")
    calls = serializers.IntegerField(help_text="The most for one model, before any is asked again")


class JudgeRequest(Input):
    models = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False), help_text="Names that the operator lists"
    )


class Judges(Resource):
    @extend_schema(responses=Judging)
    def retrieve(self, request: Request, **path: Any) -> Response:
        """Show the stored judges, the models that you may ask, and the calls that each would take."""
        found = {
            "judges": judges.judge_summaries(self.study),
            "models": judging.offered_models(),
            "calls": judging.calls_per_judge(self.study),
        }
        return self.reply(Judging, found)

    @extend_schema(request=JudgeRequest, responses={202: JobSerializer})
    def create(self, request: Request, **path: Any) -> Response:
        """Have models answer the study's questions. Their earlier answers are replaced."""
        job = jobs.start_job(self.study, models.Job.Kind.JUDGE, **self.body(JudgeRequest))
        return self.reply(JobSerializer, job, 202)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, judge: str, **path: Any) -> Response:
        """Remove a judge's answers."""
        judges.remove_judge(self.study, judge)
        return Response(status=204)
