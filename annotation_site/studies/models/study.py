from functools import lru_cache
from typing import TYPE_CHECKING

from django.apps import apps
from django.conf import settings
from django.db import models

from analysis.config.settings import StudyConfig
from annotation_site.studies.tokens import new_token

if TYPE_CHECKING:
    from annotation_site.studies.models.design import PairQuerySet, Seat


class WithoutDeleted(models.Manager["Study"]):
    def get_queryset(self) -> models.QuerySet["Study"]:
        return super().get_queryset().filter(deleted=False)


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"

    name = models.SlugField(max_length=80, unique=True)
    # Empty only until the first account exists.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="studies")
    collaborators = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="shared_studies")
    secret = models.CharField(max_length=40, unique=True, default=new_token)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    simulated = models.BooleanField(default=False)
    # Its ratings were collected elsewhere: it has files and reports, and no design or annotators.
    imported = models.BooleanField(default=False)
    deleted = models.BooleanField(default=False)  # Hidden from everyone while its rows are being removed.
    created_at = models.DateTimeField(auto_now_add=True)
    frozen_at = models.DateTimeField(null=True)
    admission_limit = models.PositiveIntegerField(default=0)

    # What the researcher set; and every setting as built, so that later defaults cannot change a study.
    requested = models.JSONField(default=dict)
    built = models.JSONField(default=dict)
    # Changes whenever `built` does, which lets each process keep the parsed settings.
    revision = models.CharField(max_length=40, default=new_token)
    columns = models.JSONField(default=dict)
    notes = models.JSONField(default=list)
    metrics = models.JSONField(default=list)  # [{"name", "signature", "note"}], in column order

    # `fieldwork.review` owns this cache. It is current while `reviewed` equals `changes`.
    agreement = models.JSONField(default=dict)
    changes = models.PositiveIntegerField(default=0)
    reviewed = models.PositiveIntegerField(default=0)

    objects = WithoutDeleted()
    with_deleted = models.Manager["Study"]()

    @property
    def pairs(self) -> "PairQuerySet":
        return apps.get_model("studies.Pair").objects.filter(wave__study=self)

    @property
    def seats(self) -> "models.QuerySet[Seat]":
        return apps.get_model("studies.Seat").objects.filter(wave__study=self)

    @property
    def config(self) -> StudyConfig:
        return config_at(self.pk, self.revision)

    def lock(self) -> None:
        """Reload, and hold off every other change of seats or settings until the transaction ends.

        SQLite has no row locks and needs none: its transactions begin by taking the one write lock.
        """
        self.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))


@lru_cache(maxsize=256)
def config_at(study_id: int, revision: str) -> StudyConfig:
    return StudyConfig.model_validate(Study.objects.values_list("built", flat=True).get(pk=study_id))
