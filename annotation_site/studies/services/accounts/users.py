"""Researchers' accounts, their API tokens, and the one-time links that stand in for a default password."""

import hashlib
from datetime import timedelta

from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from rest_framework.authtoken.models import Token

from analysis.errors import InputError
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import SignInLink, Study
from annotation_site.studies.services.accounts import throttle
from annotation_site.studies.services.accounts.access import (
    Actor,
    account_name,
    first_user,
    namesakes,
    require_owner,
)
from annotation_site.studies.tokens import new_token

LINK_LIFE = timedelta(hours=24)
INVITATION_LIFE = timedelta(days=7)
LONGEST_LABEL = 200


def add_user(name: str, password: str | None) -> User:
    """Without a password, the account is reached by its API token or by a sign-in link."""
    user = User(username=name)
    _set_password(user, password)
    try:
        user.full_clean(validate_unique=False)
        with transaction.atomic():
            User.objects.select_for_update().order_by("pk").first()  # One new account at a time.
            if taken := namesakes(name):
                raise _taken(taken[0])
            user.save()
    except ValidationError:
        raise InputError(
            "An account's name has up to 150 letters, digits and @ . + - _, and no space."
        ) from None
    except IntegrityError:
        raise _taken(name) from None
    return user


def check_password(name: str, password: str, known_browser: str = "") -> User:
    """The account with this name and password.

    A browser that has signed in to the account before has an allowance of its own, named by
    `known_browser`, so that a stranger's guesses cannot shut its owner out.
    """
    name = account_name(name)
    if not known_browser:
        throttle.spend("sign-ins from new browsers")
    throttle.spend("sign-ins", (name, known_browser))
    if not isinstance(user := authenticate(username=name, password=password), User):
        raise InputError("That name and password do not match an account.")
    throttle.forget("sign-ins", (name, known_browser))
    return user


def change_password(user: User, current: str, new: str) -> None:
    throttle.spend("sign-ins", user.pk)
    if not user.check_password(current):
        raise InputError("That is not your current password.")
    _set_password(user, new)
    user.save()


def api_token(user: User) -> str:
    return Token.objects.get_or_create(user=user)[0].key


@transaction.atomic
def replace_api_token(user: User) -> str:
    Token.objects.filter(user=user).delete()
    return api_token(user)


def first_sign_in_secret() -> str | None:
    """For a link that makes or enters the first account, until any account has signed in."""
    return None if _anyone_signed_in() else _new_link(LINK_LIFE)


@transaction.atomic
def sign_in_secret(user: User) -> str:
    """For a new account or a forgotten password. It replaces the account's earlier link."""
    SignInLink.objects.filter(user=user).delete()
    return _new_link(LINK_LIFE, user=user)


def collaborator_secret(study: Study, actor: Actor, label: str = "") -> str:
    """Lets one person join the study, making an account if they have none."""
    require_owner(study, actor)
    if len(label) > LONGEST_LABEL:
        raise InputError(f"A link's label may have {LONGEST_LABEL} characters. Shorten it.")
    return _new_link(INVITATION_LIFE, study=study, label=label)


def collaborator_links(study: Study) -> QuerySet[SignInLink]:
    """Those that still work."""
    return study.sign_in_links.filter(expires_at__gt=timezone.now()).order_by("pk")


def revoke_collaborator_link(study: Study, link_id: int, actor: Actor) -> None:
    require_owner(study, actor)
    if not collaborator_links(study).filter(pk=link_id).delete()[0]:
        raise NotFound("That link has been used or revoked, or has expired.")


def find_link(secret: str) -> SignInLink:
    """Its `user` is the account that it enters, or None if it makes one."""
    link = SignInLink.objects.filter(digest=_digest(secret), expires_at__gt=timezone.now()).first()
    if link and not (link.user or link.study):
        link.user = first_user()
        link = None if _anyone_signed_in() else link
    if link is None or (link.user and not link.user.is_active):
        raise NotFound("This link has been used or has expired. `pairjury user link NAME` prints a new one.")
    return link


@transaction.atomic
def use_link(secret: str, name: str, password: str) -> User:
    """Enter or make the link's account, with this password. A refused name or password spends nothing."""
    link = _spend_link(secret)
    if user := link.user:
        _set_password(user, password)
        user.save()
    else:
        user = add_user(name, password)
    if link.study:
        link.study.collaborators.add(user)
    return user


@transaction.atomic
def join_study(secret: str, user: User) -> None:
    """Use a collaborator's link with an account that exists."""
    if (study := _spend_link(secret).study) is None:
        raise NotFound("This link does not lead to a study.")
    if study.owner_id == user.pk:
        raise Refused("You own this study already. Send the link to your collaborator.")
    study.collaborators.add(user)


def _spend_link(secret: str) -> SignInLink:
    link = find_link(secret)
    # Of two requests at once, only one deletes the row.
    if not SignInLink.objects.filter(pk=link.pk).delete()[0]:
        raise NotFound("This link has just been used.")
    return link


def _new_link(life: timedelta, user: User | None = None, study: Study | None = None, label: str = "") -> str:
    secret, now = new_token(), timezone.now()
    SignInLink.objects.filter(expires_at__lte=now).delete()
    SignInLink.objects.create(
        digest=_digest(secret), user=user, study=study, label=label, expires_at=now + life
    )
    return secret


def _taken(name: str) -> Refused:
    return Refused(f"There is already an account called '{name}'. Choose another name.")


def _set_password(user: User, password: str | None) -> None:
    try:
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None
    user.set_password(password)


def _anyone_signed_in() -> bool:
    return User.objects.exclude(last_login=None).exists()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
