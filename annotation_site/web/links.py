"""Addresses as people outside must type them. Services deal in secrets, and know no address."""

from urllib.parse import urlunsplit

from django.conf import settings
from django.urls import reverse

from annotation_site.studies.models import Invitation, Study


def public_link(route: str, *arguments: object) -> str:
    return urlunsplit(settings.PUBLIC_URL._replace(path=reverse(route, args=arguments)))


def study_link(study: Study) -> str:
    """The annotators' link, with the recruiting service's placeholder for their id."""
    return public_link("annotate:welcome", study.secret) + study.config.recruiting.link_query


def invitation_link(invitation: Invitation) -> str:
    return public_link("annotate:welcome", invitation.secret)


def sign_in_link(secret: str) -> str:
    return public_link("console:enter", secret)
