from django.conf import settings
from django.db import models

from annotation_site.studies.models.study import Study


class SignInLink(models.Model):
    """A one-time way in: to `user`'s account, to `study` as a collaborator, or as the first account."""

    digest = models.CharField(max_length=64, unique=True)  # A hash, so that a backup holds no usable link.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="sign_in_links")
    label = models.CharField(max_length=200, default="")  # Whom a collaborator's link is for.
    expires_at = models.DateTimeField()


class Tally(models.Model):
    """How often someone has done one thing in the current period. `accounts.throttle` owns it."""

    key = models.CharField(max_length=64, primary_key=True)
    times = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)
