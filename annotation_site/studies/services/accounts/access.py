"""Who may reach a study. An `Actor` of None is the operator at the command line, who may reach all."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from analysis.errors import suggest
from annotation_site.studies.errors import Forbidden, NotFound
from annotation_site.studies.models import Study

Actor = User | None


def actor_name(actor: Actor) -> str:
    return actor.get_username() if actor else "command line"


def visible_studies(actor: Actor) -> QuerySet[Study]:
    studies = Study.objects.order_by("-id")
    return studies if actor is None else studies.filter(Q(owner=actor) | Q(pk__in=actor.shared_studies.all()))


def find_study(name: str, actor: Actor) -> Study:
    """Someone else's study is not found, so that nobody learns of it."""
    studies = visible_studies(actor)
    if study := studies.filter(name=name).first():
        return study
    names = list(studies.values_list("name", flat=True))
    raise NotFound(f"There is no study '{name}'. {suggest(name, names) if names else ''}".strip())


def namesakes(name: str) -> list[str]:
    """The accounts' names that differ from this one in letter case at most. SQLite compares only ASCII so."""
    folded = User.normalize_username(name).casefold()
    return [each for each in User.objects.values_list("username", flat=True) if each.casefold() == folded]


def account_name(typed: str) -> str:
    """Letter case does not matter, except between stored accounts that differ in nothing else."""
    return found[0] if len(found := namesakes(typed)) == 1 else typed


def find_user(name: str) -> User:
    if user := User.objects.filter(username=account_name(name), is_active=True).first():
        return user
    raise NotFound(f"There is no account '{name}'. Make one with `pairjury user add NAME`.")


def first_user() -> User | None:
    return User.objects.order_by("id").first()


def require_owner(study: Study, actor: Actor) -> None:
    if actor is not None and study.owner_id != actor.pk:
        raise Forbidden("Only the study's owner can do this.")


def add_collaborator(study: Study, name: str, actor: Actor) -> None:
    require_owner(study, actor)
    study.collaborators.add(find_user(name))


@transaction.atomic
def remove_collaborator(study: Study, name: str, actor: Actor) -> None:
    """Also revokes the study's unused links, since the person may hold one."""
    require_owner(study, actor)
    if leaving := study.collaborators.filter(username=account_name(name)).first():
        study.collaborators.remove(leaving)
        study.sign_in_links.all().delete()


def adopt_unowned_studies(created: bool, raw: bool, **signal: Any) -> None:
    """Studies made before any account existed go to the first one."""
    if created and not raw:
        Study.objects.filter(owner=None).update(owner=first_user())
