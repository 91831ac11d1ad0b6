from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django_tasks import TaskResultStatus
from django_tasks_db.models import DBTaskResult

from annotation_site.studies.models.study import Study

HEARTBEAT = timedelta(seconds=2)
# django-tasks leaves a killed worker's task marked as running, so a missing heartbeat is the only sign.
SILENCE = timedelta(seconds=30)


class Report(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="reports")
    created_at = models.DateTimeField(auto_now_add=True)
    html = models.TextField()
    archive = models.BinaryField()  # The whole report folder, zipped.
    data_version = models.CharField(max_length=64, default="")  # See `reports.data_version`.

    class Meta:
        ordering = ["-id"]


class Job(models.Model):
    class Kind(models.TextChoices):
        BUILD = "build"
        RESCORE = "rescore"
        REPORT = "report"
        REVIEW = "review"
        EXTEND = "extend"
        JUDGE = "judge"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=10, choices=Kind)
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    stage = models.TextField(default="")
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    error = models.TextField(default="")
    report = models.ForeignKey(Report, models.SET_NULL, null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    heard_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    @property
    def status(self) -> str:
        """The state, or `interrupted` when the worker has died."""
        cutoff = timezone.now() - SILENCE
        if self.state == self.State.QUEUED and self.heard_at < cutoff:
            # A worker may have taken the task, and died before it could say so.
            alive = Q(status=TaskResultStatus.READY) | Q(started_at__gt=cutoff)
            lost = not DBTaskResult.objects.filter(alive, args_kwargs__args__0=self.pk).exists()
        else:
            lost = self.state == self.State.RUNNING and self.heard_at < cutoff
        return "interrupted" if lost else self.state

    @property
    def active(self) -> bool:
        return self.status in (self.State.QUEUED, self.State.RUNNING)
