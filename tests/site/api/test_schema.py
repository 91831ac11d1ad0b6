"""The schema, its page, and Schemathesis on a live server."""

import os
import re
from pathlib import Path

import pytest
import requests
import schemathesis
from django.core.management import call_command
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from annotation_site.api.base import Resource
from annotation_site.studies.models import Job, Judge, Report, Study
from annotation_site.studies.services.accounts import users
from annotation_site.studies.services.fieldwork import decisions, recruiting
from tests.support.api import Script
from tests.support.studies import fill, make_study, responses_file

EXAMPLES = int(os.environ.get("PAIRJURY_FUZZ_EXAMPLES", 4))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
ROUNDS = [{"scales": ["overall"]}, {"scales": ["meaning", "form"], "wait_hours": 1e-9}]
# These need a study that nobody has consented to.
ON_A_DRAFT = (
    "settings_",
    "uploads_",
    "readings_",
    "columns_",
    "pairs_swap",
    "pairs_drop",
    "collaborator_links_",
    "studies_build",
)


@pytest.fixture
def every_request_undone(monkeypatch):
    """So that deleting or erasing leaves the real objects there for the next case."""
    dispatch = Resource.dispatch

    @transaction.atomic
    def undone(*args, **kwargs):
        response = dispatch(*args, **kwargs)
        transaction.set_rollback(True)
        return response

    monkeypatch.setattr(Resource, "dispatch", undone)


def real_objects(owner):
    """The path parameters of a draft and of a rated study."""
    draft, rated = make_study("draft", owner), fill(make_study("rated", owner, rounds=ROUNDS))
    decisions.exclude(rated, "a002", "", None)
    rated.metrics = [*rated.metrics, {"name": "mine", "signature": "", "note": ""}]
    rated.save(update_fields=["metrics"])
    return [
        {
            "study": study.name,
            "metric": "mine",
            "judge": Judge.objects.create(study=study, name="gpt", columns=[], blanks=0).name,
            "pair": study.pairs.filter(kind="main")[0].name,
            "annotator": "a001",
            "username": owner.username,
            "link": users.find_link(users.collaborator_secret(study, owner)).pk,
            "upload": study.files.get().pk,
            "invitation": recruiting.invite(study, [""])[0].pk,
            "job": Job.objects.create(study=study, kind="rescore", state="failed").pk,
            "report": Report.objects.create(study=study).pk,
        }
        for study in (draft, rated)
    ]


def good_requests(pair):
    """What chance would not hit upon."""
    upload = responses_file()
    return {
        "studies_create": {"json": {"name": "new"}},
        "studies_extend": {"json": {"raters_per_pair": 3}},
        "studies_clone": {"json": {"name": "new"}},
        "studies_destroy": {"params": {"confirm": "rated"}},
        "settings_update": {"json": {}},
        "settings_partial_update": {"json": {}},
        "studies_import_ratings": {"data": {"name": "new"}, "files": {"ratings": ("r.csv", "item,q\na,1\n")}},
        "uploads_partial_update": {"json": {"sheet": "First"}},
        "readings_settle": {"json": {"option": "column", "value": "model="}},
        "columns_update": {"json": {}},
        "collaborators_create": {"json": {"username": "ada"}},
        "uploads_create": {"files": {"files": (upload.name, upload.content)}},
        "scores_create": {"files": {"file": ("mine.csv", f"pair_id,mine\n{pair},1\n")}},
        "judges_create": {"json": {"models": ["gpt"]}},
        "pairs_leave_out": {"json": {"reason": "Cut off"}},
        "invitations_create": {"json": {"labels": [""]}},
        "annotators_exclude_several": {"json": {"annotators": ["a001"]}},
        "payments_allow_list": {"params": {"round": 2}},
        "payments_bonuses": {"params": {"amount": 1}},
    }


def fuzz(operation, objects, headers):
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(cases, st.sampled_from([None, None, None, *objects]))
    def send(case, made_up):
        case.path_parameters |= {name: objects[name] for name in objects if name != made_up}
        case.call_and_validate(headers=headers, checks=CHECKS)

    send()


def test_schemathesis_reaches_every_operation_and_finds_no_server_error(
    live_server, transactional_db, every_request_undone, tmp_path, monkeypatch
):
    # No worker runs, so this model is never loaded.
    (tmp_path / "endpoints.toml").write_text('[[endpoints]]\nmodel = "gpt"\nlocal = true')
    monkeypatch.setenv("PAIRJURY_ENDPOINTS", str(tmp_path / "endpoints.toml"))
    ada = Script("ada")
    draft, rated = real_objects(ada.user)
    good = good_requests(rated["pair"])
    schema = schemathesis.openapi.from_url(f"{live_server.url}/api/v1/schema/")
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 45
    for operation in operations:
        name = operation.definition.raw["operationId"]
        objects = draft if name.startswith(ON_A_DRAFT) else rated
        objects = objects | {"annotator": "a002"} if name == "annotators_reinstate" else objects
        if name == "pairs_drop":
            objects = objects | {"pair": Study.objects.get(name=draft["study"]).pairs.in_use().first().name}
        objects = {key: value for key, value in objects.items() if f"{{{key}}}" in operation.path}

        url = live_server.url + operation.path.format(**objects)
        reply = requests.request(operation.method, url, headers=ada.headers, **good.get(name, {}))
        assert reply.ok, (name, reply.text)
        operation.Case(path_parameters=objects).validate_response(reply, checks=CHECKS)
        fuzz(operation, objects, ada.headers)


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")


def test_the_docs_page_calls_the_api_with_nothing_from_elsewhere(live_server, transactional_db, new_page):
    ada = Script("ada")
    make_study(owner=ada.user)
    page, complaints, addresses = new_page(), [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(f"{live_server.url}/api/v1/docs/")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(ada.headers["Authorization"])
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    page.get_by_text("List the studies that you own").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    assert '"pilot"' in page.locator(".live-responses-table .response").inner_text()
    assert complaints == []
    assert all(address.startswith((live_server.url, "data:")) for address in addresses)


def test_the_manual_loads_ratings_into_pandas(live_server, transactional_db, monkeypatch):
    ada = Script("ada")
    fill(make_study(owner=ada.user))
    monkeypatch.setenv("TOKEN", ada.headers["Authorization"].removeprefix("Token "))
    manual = (Path(__file__).parents[3] / "docs/api.md").read_text()
    [example], names = re.findall(r"```python\n(.*?)```", manual, re.DOTALL), {}
    exec(example.replace("http://127.0.0.1:8000", live_server.url), names)
    assert names["ratings"].shape == (24, 10) and names["means"].shape == (6, 3)
