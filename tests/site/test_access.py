"""Every route of the site, with every method and action, tried by people who have no right to the study.

The routes come from the URLconf itself, so a new one is walked without being listed here. If it takes a
parameter that `values` lacks, the tests fail until the parameter is added.
"""

import re
from dataclasses import dataclass

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve

from annotation_site.studies.models import Job, Judge, Report, Sitting
from annotation_site.studies.services.accounts import users
from annotation_site.studies.services.fieldwork import decisions, recruiting
from tests.support.annotator import Annotator
from tests.support.studies import join, make_study, rate

METHODS = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"]
PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
# In the study's name, files, models, reports, comments, reasons, labels and ids, and on no annotator's page.
MARK = "secret-"
NAME = "secret-study"


@dataclass(frozen=True)
class Route:
    pattern: str
    actions: tuple[str, ...]

    @property
    def parameters(self):
        return PARAMETER.findall(self.pattern)

    def address(self, values):
        return "/" + PARAMETER.sub(lambda match: str(values[match[1]]), self.pattern)


def routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry, prefix + str(entry.pattern))
        else:
            yield Route(prefix + str(entry.pattern), tuple(getattr(entry.callback, "actions", ())))


def tries(route, values):
    """Each method, and each of a console page's actions, with fields that would do harm."""
    address = route.address(values)
    assert resolve(address).route == route.pattern, f"{address} does not reach {route.pattern}"
    fields = {"reason": "x", "confirmation": NAME, "name": "copy", "pair": values["pair"], "labels": "x"}
    fields |= {
        "collaborator": "eve",
        "username": "eve",
        "account": "bo",
        "title": "x",
        "file": values["upload"],
        "invitation": values["invitation"],
        "annotator": "a001",
    }
    query = "" if address.startswith("/api/") else f"?id={values['pair']}&amount=1"
    for method in METHODS:
        yield method, address + query, {"content_type": "application/json", "data": {}}
    for action in ("", *(action for action in route.actions if action.upper() not in METHODS)):
        yield "POST", address + query, {"data": {"do": action, **fields}}


def send(client, method, address, options):
    return getattr(client, method.lower())(address, **options)


def stored(own_sitting=None):
    """Every row of every model of studies, apart from counts of requests and the sender's own sitting."""
    own = {"Sitting": "pk", "Answer": "sitting", "Rating": "answer__sitting", "Event": "sitting"}
    rows = {}
    for model in apps.get_app_config("studies").get_models(include_auto_created=True):
        found = model._base_manager.order_by("pk")
        if own_sitting and model.__name__ in own:
            found = found.exclude(**{own[model.__name__]: own_sitting})
        rows[model.__name__] = list(found.values())
    del rows["Tally"]
    return rows


@pytest.fixture
def study(db):
    owner, _, collaborator = (User.objects.create(username=name) for name in ("ada", "eve", "bo"))
    study = make_study(NAME, owner, recruiting={"service": "custom", "id_parameter": "who"})
    study.collaborators.add(collaborator)
    study.metrics.append({"name": "mine", "signature": "", "note": ""})
    study.save()
    study.files.update(name="secret-file.json")
    for person in ("secret-id-1", "secret-id-2"):
        rate(join(study, person))
    study.sittings.update(comment="secret-comment")
    decisions.exclude(study, "a002", "secret-reason", None)
    recruiting.invite(study, ["secret-label"])
    users.collaborator_secret(study, owner, "secret-colleague")
    Judge.objects.create(study=study, name="gpt", columns=[], blanks=0)
    Report.objects.create(study=study, html="secret-report", archive=b"secret-report")
    Job.objects.create(study=study, kind="report", state="failed", error="secret-error")
    return study


@pytest.fixture
def values(study):
    """What a well-informed outsider could put in an address. They know no secret."""
    job, report = study.jobs.get().pk, study.reports.get().pk
    return {
        "study": NAME,
        "metric": "mine",
        "judge": "gpt",
        "pair": study.pairs.first().name,
        "upload": study.files.get().pk,
        "username": "bo",
        "invitation": study.invitations.get().pk,
        "link": study.sign_in_links.get().pk,
        **dict.fromkeys(["annotator", "pseudonym"], "a001"),
        **dict.fromkeys(["job", "job_id"], job),
        **dict.fromkeys(["report", "report_id"], report),
        **dict.fromkeys(["secret", "token"], "x" * 24),
        "rest": "cut.off",
    }


def signed_in(name):
    user = User.objects.get(username=name)
    client = Client(headers={"Authorization": f"Token {users.api_token(user)}"})
    client.force_login(user)
    return client


def walk(client, values, study):
    """Send everything. No reply may hold anything of the study's that the request did not."""
    secrets = [MARK, study.secret, study.invitations.get().secret]
    for sitting in study.sittings.filter(pseudonym__in=["a001", "a002"]):
        secrets += [sitting.token, sitting.guest_token, sitting.completion_code]
    for route in routes():
        for method, address, options in tries(route, values):
            if options.get("data", {}).get("do") in ("sign_out", "token"):
                continue  # These would end the walker's own access, and with it the test's point.
            response = send(client, method, address, options)
            seen = f"{response.headers}{response.content.decode(errors='replace')}"
            for known in (values["study"], values["secret"]):
                seen = seen.replace(known, "") if known in f"{address}{options}" else seen
            assert not [secret for secret in secrets if secret in seen], (method, address)
            assert response.status_code < 500, (method, address)
            yield route, method, response


def is_refused(route, response):
    if not route.parameters:  # It names no study, so `walk` and `stored` are check enough.
        return True
    if route.pattern in ("a/<slug:token>", "s/<slug:secret>"):  # These only add the last slash.
        return response.status_code in (302, 405)
    if "study" not in route.parameters and b"no such action" in response.content:
        return True
    sent_to_sign_in = response.status_code == 302 and response.url.startswith("/sign-in/")
    return sent_to_sign_in or response.status_code in (401, 403, 404, 405)


def test_the_addresses_are_real_for_the_owner(study, values):
    """Or the refusals below would prove nothing."""
    client = signed_in("ada")
    for route in (route for route in routes() if "study" in route.parameters):
        statuses = set()
        for method, address, options in tries(route, values):
            if statuses <= {405}:
                with transaction.atomic():
                    statuses.add(send(client, method, address, options).status_code)
                    transaction.set_rollback(True)
        assert statuses & {200, 201, 202, 204, 302, 400, 409}, route


@pytest.mark.parametrize("who", ["stranger", "researcher"])
def test_an_outsider_sees_and_changes_nothing(study, values, who):
    client = signed_in("eve") if who == "researcher" else Client()
    before = stored()
    for route, method, response in walk(client, values, study):
        assert is_refused(route, response), (method, route)
    assert stored() == before
    assert (client.get("/").status_code == 200) == (who == "researcher")


def test_an_annotator_reaches_only_their_own_sitting(study, values):
    client = Client()
    Annotator(f"/s/{study.secret}/?who=mine", client).submit()
    own = Sitting.objects.get(participant__recruiter_id="mine")
    client.defaults["HTTP_AUTHORIZATION"] = f"Token {own.token}"
    before = stored(own.pk)
    for route, method, response in walk(client, values | {"secret": study.secret, "token": own.token}, study):
        theirs = route.pattern.startswith(("a/", "s/"))
        assert theirs or is_refused(route, response), (method, route)
    after = stored(own.pk)
    after["Study"][0]["changes"] = before["Study"][0]["changes"]  # The walk ended in their withdrawal.
    assert after == before


def test_a_researchers_own_study_is_no_door_to_anothers_things(study, values):
    client = signed_in("eve")
    make_study("own", User.objects.get(username="eve"))
    for route in routes():
        if set(route.parameters) & {
            "annotator",
            "pseudonym",
            "job",
            "job_id",
            "report",
            "report_id",
            "upload",
            "invitation",
        }:
            for method, address, options in tries(route, values | {"study": "own"}):
                response = send(client, method, address, options)
                assert response.status_code in (400, 404, 405, 422), (method, address)
                assert MARK.encode() not in response.content
