from django.db import models

from annotation_site.studies.models.design import Pair
from annotation_site.studies.models.staging import Staged
from annotation_site.studies.models.study import Study


class Judge(Staged):
    """One model's whole run over a study's pairs. With no seat or sitting, it counts as no person."""

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="judges")
    name = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    # A digest of what it was asked. The questions can change until someone consents.
    questions = models.CharField(max_length=64)
    columns = models.JSONField()  # [[name, dtype]]: a list, since PostgreSQL reorders keys.
    blanks = models.PositiveIntegerField()  # Answers that were unreadable, refused or cut off.

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="judge_name_unique")]


class JudgedPair(models.Model):
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="pairs", db_index=False)
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="+")
    rows = models.JSONField()  # For each order of the responses, the values of the judge's `columns`.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "pair"], name="judged_pair_unique")]
