"""The links that admit people."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from analysis.errors import InputError
from analysis.limits import MAX_SEATS
from annotation_site.studies.errors import NotFound
from annotation_site.studies.models import Invitation, Study
from annotation_site.studies.services.batches import insert_in_batches
from annotation_site.studies.tokens import new_token


def invite(study: Study, labels: Sequence[str]) -> list[Invitation]:
    """A personal link for each label. A label may be empty, and never enters an export."""
    if not 0 < len(labels) <= MAX_SEATS or any(len(label) > 200 for label in labels):
        raise InputError(f"Invite 1 to {MAX_SEATS:,} people at a time, with labels of up to 200 characters.")
    invitations = [Invitation(study=study, label=label) for label in labels]
    insert_in_batches(invitations)
    # Before SQLite 3.35, a bulk insert does not give the rows' ids.
    stored = study.invitations.in_bulk([each.secret for each in invitations], field_name="secret")
    return [stored[each.secret] for each in invitations]


def valid_invitations(study: Study) -> QuerySet[Invitation]:
    return study.invitations.filter(revoked=False)


def find_invitation(study: Study, link_or_label: str) -> Invitation:
    secret = link_or_label.rstrip("/").rpartition("/")[2]
    valid = valid_invitations(study)
    found = list(valid.filter(secret=secret) or valid.exclude(label="").filter(label=link_or_label)[:2])
    if len(found) > 1:
        raise InputError(f"Several personal links have the label '{link_or_label}'. Give the link itself.")
    if not found:
        raise NotFound(f"The study {study.name} has no personal link '{link_or_label}', or it is revoked.")
    return found[0]


def revoke(invitation: Invitation) -> str:
    """Returns what the researcher should know. Whoever has begun keeps their sitting's own address."""
    Invitation.objects.filter(pk=invitation.pk).update(revoked=True)
    invitation.refresh_from_db()
    if sitting := invitation.sitting:
        return f"The link is revoked. {sitting.pseudonym} had used it, and counts unless you exclude them."
    return "The link is revoked."


@transaction.atomic
def replace_link(study: Study) -> None:
    """The old link admits nobody, but still leads those who began with it back to their place."""
    study.lock()
    Invitation.objects.create(study=study, secret=study.secret, revoked=True)
    study.secret = new_token()
    study.save(update_fields=["secret"])
