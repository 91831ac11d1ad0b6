"""All that could identify a person, apart from their ratings."""

from django.db import models

from annotation_site.studies.models.sitting import Sitting
from annotation_site.studies.models.study import Study
from annotation_site.studies.tokens import new_token


class Participant(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    sitting = models.OneToOneField(Sitting, models.CASCADE, related_name="participant")
    recruiter_id = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "recruiter_id"], name="one_sitting_each")]


class Invitation(models.Model):
    """A personal link. A study's replaced link is kept as a revoked one, for those who began with it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations")
    sitting = models.OneToOneField(Sitting, models.CASCADE, null=True, related_name="invitation")
    secret = models.CharField(max_length=40, unique=True, default=new_token)
    label = models.CharField(max_length=200, default="")
    revoked = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
