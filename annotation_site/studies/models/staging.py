from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone


def tomorrow() -> datetime:
    return timezone.now() + timedelta(days=1)


class Staged(models.Model):
    """Too large for one short transaction: stored with no `study`, and attached to one when it is whole.

    While it has no study, `services.cleanup` deletes it from `expires_at` on.
    """

    expires_at = models.DateTimeField(default=tomorrow)

    class Meta:
        abstract = True


class PendingPurge(models.Model):
    """Deleted personal data that files on disk may still hold. `services.cleanup` finishes the job."""

    stored_since = models.DateTimeField()  # Automatic backups from before then do not hold it.
