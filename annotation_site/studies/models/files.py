from django.db import models

from annotation_site.studies.models.staging import Staged
from annotation_site.studies.models.study import Study


class SourceFile(Staged):
    """An uploaded file, kept so that the design or the report can be made again."""

    class Role(models.TextChoices):
        TEXTS = "texts"  # Responses, pairs or prompts.
        RATINGS = "ratings"
        SCORES = "scores"

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="files")
    name = models.TextField()
    role = models.CharField(max_length=10, choices=Role, default=Role.TEXTS)
    size = models.PositiveBigIntegerField(default=0)
    options = models.JSONField(default=dict)  # How to read it. They override the study's `columns`.

    class Meta:
        ordering = ["id"]


class FilePart(models.Model):
    """A slice of a file, small enough to write without keeping annotators waiting."""

    file = models.ForeignKey(SourceFile, models.CASCADE, related_name="parts")
    content = models.BinaryField()

    class Meta:
        ordering = ["id"]
