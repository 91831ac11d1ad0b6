"""`Script` checks that every refusal has the one shape."""

import pytest
from django.test import Client

from analysis.limits import MAX_UPLOAD_BYTES, RATES
from annotation_site.studies.models import Study
from tests.support.api import responses


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ('{"name": ', 400, "not valid JSON"),
        (b"\xff\xfe\xfd", 400, "not valid JSON"),
        ("[]", 400, "JSON object"),
        ("null", 400, "JSON object"),
        ("{}", 400, "name: This field is required"),
        ("[" * 100_000, 400, "nested 20 levels"),
        ('{"settings": ' * 30 + "1" + "}" * 30, 400, "nested 20 levels"),
        ('{"name": "a", "settings": {"title": "\\u0000"}}', 400, "NUL"),
        ('{"name": "a", "settings": {"\\ud800": 1}}', 400, "lone surrogate"),
        ('{"name": "a", "settings": {"design": {"seed": ' + "9" * 5000 + "}}}", 400, "not valid JSON"),
        ('{"name": "a", "settings": {"design": {"seed": ' + "9" * 400 + "}}}", 400, "design.seed"),
        ('{"name": "a", "settings": {"design": {"trim": NaN}}}', 400, "design.trim"),
        ('{"name": "' + "a" * 3_000_000 + '"}', 413, "2.5 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_is_refused(ada, body, status, words):
    assert words in ada.post("", body, status)
    assert not Study.objects.exists()


def test_a_bad_address_is_refused(ada, study):
    for path, status, words in [
        ("/api/v2/studies/", 404, "/api/v1/docs/"),
        ("pilot/ratings", 404, "end in a slash"),
        ("pilo/", 404, "Did you mean 'pilot'?"),
        ("pilot/pairs/%00/", 400, "NUL"),
        ("pilot/annotators/%ED%A0%80/", 404, "no annotator"),
        ("pilot/jobs/" + "9" * 30 + "/", 404, "no such job"),
        ("pilot/jobs/" + "9" * 5000 + "/", 404, "no such path"),
        ("pilot/ratings/?page=" + "9" * 30, 404, "Invalid page"),
        ("pilot/ratings/?annotator=%00", 400, "NUL"),
        ("pilot/ratings/?count=true", 400, "Did you mean 'counted'?"),
        ("pilot/ratings/?counted=maybe", 400, "counted: Must be a valid boolean"),
        ("pilot/ratings/?kind=main&kind=halo", 400, "'kind' once"),
        ("pilot/exports/ratings.csv?counted=true", 400, "counted: This name is not known"),
        ("pilot/ratings/?" + "a&" * 2000, 400, "1,000 fields"),
        ("pilot/open/", 405, "not allowed"),
    ]:
        assert words in ada.send("GET", path, status=status), path
    utf_7 = {"CONTENT_TYPE": "text/plain; charset=utf-7"}
    assert "lone surrogate" in ada.send("GET", "pilot/ratings/?kind=%2B2AA-", status=400, **utf_7)
    assert ada.rows("pilot/pairs/", stratum="9" * 30) == []


def test_details_name_the_fields(ada, study):
    ada.post("pilot/invitations/", {"labels": ["fine", {}]}, 400)
    assert ada.response.json()["error"] == {
        "code": "invalid",
        "message": "labels.1: Not a valid string.",
        "details": {"labels.1": "Not a valid string."},
    }


def test_a_body_that_cannot_be_read_changes_nothing(ada, study):
    ada.upload("pilot/settings/", 405, title="New")
    assert ada.client.put("/api/v1/studies/pilot/settings/", "title = 'New'", "text/plain").status_code == 415
    assert "Content-Length" in ada.send("POST", "pilot/close/", None, 400, HTTP_TRANSFER_ENCODING="chunked")
    oversize = {"CONTENT_TYPE": "multipart/form-data; boundary=x", "CONTENT_LENGTH": MAX_UPLOAD_BYTES + 1}
    assert "100 MB" in ada.send("POST", "pilot/uploads/", "--x", 413, **oversize)
    assert "boundary" in ada.send("POST", "pilot/uploads/", "--x", 400, CONTENT_TYPE="multipart/form-data")
    assert ada.get("pilot/")["state"] == "open"


def test_only_a_token_of_an_active_account_gets_in(ada):
    token = ada.headers["Authorization"]
    ada.client = Client(enforce_csrf_checks=True)
    ada.client.force_login(ada.user)
    ada.get("", 401)
    assert ada.response["WWW-Authenticate"] == "Token"
    ada.post("/api/v1/nothing/", status=404)
    for header in ("Token wrong", "Token", "Token é", token.replace("Token", "Bearer")):
        ada.send("GET", "", status=401, HTTP_AUTHORIZATION=header)
    ada.send("GET", "", status=400, HTTP_AUTHORIZATION="Token a\0")
    ada.send("GET", "", HTTP_AUTHORIZATION=token, HTTP_ACCEPT="text/csv")
    ada.user.is_active = False
    ada.user.save()
    ada.send("GET", "", status=401, HTTP_AUTHORIZATION=token)


def test_calls_and_uploads_are_throttled(ada, study, monkeypatch):
    monkeypatch.setitem(RATES, "uploads", (1, 600))
    monkeypatch.setitem(RATES, "API calls", (3, 60))
    ada.upload("pilot/uploads/", files=responses())
    assert "Too many uploads" in ada.upload("", 429, name="second", files=responses())
    assert len(ada.rows("")) == 1
    assert "Too many API calls" in ada.get("", 429)
    assert 0 < int(ada.response["Retry-After"]) <= 60


def test_a_fault_of_ours_is_logged_and_not_shown(ada, study, monkeypatch, caplog):
    monkeypatch.setattr(Study, "lock", lambda study: 1 / 0)
    assert "zero" not in ada.post("pilot/close/", status=500)
    assert "ZeroDivisionError" in caplog.text
