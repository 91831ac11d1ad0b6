from django.db import models

from annotation_site.studies.models.staging import Staged
from annotation_site.studies.models.study import Study


class SourceFile(Staged):
    """A file of responses or pairs, kept so that the design can be drawn again."""

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="files")
    name = models.TextField()
    size = models.PositiveBigIntegerField(default=0)
    options = models.JSONField(default=dict)  # Its own `TextOptions`. They override the study's `columns`.

    class Meta:
        ordering = ["id"]


class FilePart(models.Model):
    """A slice of a file, small enough to write without keeping annotators waiting."""

    file = models.ForeignKey(SourceFile, models.CASCADE, related_name="parts")
    content = models.BinaryField()

    class Meta:
        ordering = ["id"]
