"""Rate limits, counted in the database because that is all that several hosts share."""

import hashlib
from datetime import timedelta
from math import ceil

from django.db import transaction
from django.utils import timezone

from analysis.errors import plural
from analysis.limits import RATES
from annotation_site.studies.errors import Throttled
from annotation_site.studies.models import Tally


def spend(action: str, who: object = "") -> None:
    """Count one of the actions in `RATES` against an account or a name, never an address.

    Raises `Throttled` once the period's allowance is gone. Call it outside any transaction, or a
    failure later on would take the count back.
    """
    most, seconds = RATES[action]
    now = timezone.now()
    with transaction.atomic():
        fresh = {"ends_at": now + timedelta(seconds=seconds), "times": 0}
        tally, created = Tally.objects.select_for_update().get_or_create(
            key=_key(action, who), defaults=fresh
        )
        if tally.ends_at <= now:
            tally = Tally(key=tally.key, **fresh)
        if tally.times >= most:
            wait = ceil((tally.ends_at - now).total_seconds())
            raise Throttled(f"Too many {action}. Try again in {plural(wait, 'second')}.", wait)
        tally.times += 1
        tally.save()
    if created:
        Tally.objects.filter(ends_at__lte=now).delete()


def forget(action: str, who: object) -> None:
    Tally.objects.filter(key=_key(action, who)).delete()


def _key(action: str, who: object) -> str:
    """Hashed, since people sometimes type their password where the name goes."""
    return hashlib.sha256(f"{action}:{who!a}".encode()).hexdigest()
