from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_site.api.base import Resource, link
from annotation_site.api.parsing import Input
from annotation_site.studies import jobs, models

STATUSES = [*models.Job.State.values, "interrupted"]


class JobSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField(help_text="Ask here until `active` is false")
    status = serializers.ChoiceField(STATUSES)
    active = serializers.BooleanField()

    class Meta:
        model = models.Job
        fields = read_only_fields = [
            *("id", "url", "kind", "status", "active", "stage", "done", "total"),
            *("error", "report", "created_at"),
        ]

    def get_url(self, job: models.Job) -> str:
        return link(self, "job", job.study.name, job.pk)


class JobFilter(Input):
    kind = serializers.ChoiceField(models.Job.Kind.values, required=False)


class Jobs(Resource):
    for_imported = ("list", "retrieve", "retry")

    @extend_schema(parameters=[JobFilter], responses=JobSerializer(many=True))
    def list(self, request: Request, **path: Any) -> Response:
        """List the jobs, newest first."""
        return self.page(JobSerializer, self.study.jobs.all(), JobFilter)

    @extend_schema(responses=JobSerializer)
    def retrieve(self, request: Request, job: int, **path: Any) -> Response:
        """Show a job's progress, or why it failed."""
        return self.reply(JobSerializer, jobs.find_job(self.study, job))

    @extend_schema(request=None, responses={202: JobSerializer})
    def retry(self, request: Request, job: int, **path: Any) -> Response:
        """Run a failed or interrupted job again, as a new job."""
        return self.reply(JobSerializer, jobs.retry_job(jobs.find_job(self.study, job)), 202)
