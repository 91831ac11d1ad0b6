"""What follows from PAIRJURY_PUBLIC_URL, and what the health endpoint and the log say."""

import logging

import pytest
from django.db import OperationalError, connection
from django.http import HttpResponse

from analysis.errors import InputError
from annotation_site.hosting import environment
from annotation_site.hosting.logs import RedactingFormatter
from annotation_site.hosting.server import link_to
from annotation_site.studies.tokens import new_token
from annotation_site.web.proxy import public_address
from tests.support.server import Server


@pytest.fixture
def send(settings, monkeypatch, rf):
    """Sends a request to an instance at `public`. The reply is the route and the address that Django sees."""

    def echo(request):
        return HttpResponse(f"{request.path_info} {request.build_absolute_uri()}")

    def send(public, path, **headers):
        monkeypatch.setenv("PAIRJURY_PUBLIC_URL", public)
        settings.PUBLIC_URL = url = environment.public_url()
        settings.ALLOWED_HOSTS = [url.hostname, "127.0.0.1", "localhost"]
        settings.FORCE_SCRIPT_NAME = url.path or None
        response = public_address(echo)(rf.get(path, headers={"host": "127.0.0.1:8000", **headers}))
        return response.status_code, response.text

    return send


@pytest.mark.parametrize("prefix", ["", "/similarity", "/lab/2027", "/studies", "/a", "/api"])
@pytest.mark.parametrize("route", ["/", "/a/abc/", "/studies/pilot/", "/api/v1/studies/"])
@pytest.mark.parametrize("stripped", [True, False])
def test_a_proxy_may_strip_the_sub_path_or_pass_it_on(send, prefix, route, stripped):
    public = f"https://example.org:8443{prefix}"
    assert send(public, route if stripped else prefix + route) == (200, f"{route} {public}{route}")


def test_a_local_server_answers_under_the_name_it_was_asked_by(send):
    assert send("http://127.0.0.1:8000", "/", host="localhost:9000") == (200, "/ http://localhost:9000/")


@pytest.mark.parametrize(
    "headers", [{"host": "example.org"}, {"x-forwarded-host": "example.org"}, {"x-forwarded-proto": "https"}]
)
def test_a_mismatch_names_the_setting(send, headers):
    status, text = send("http://127.0.0.1:8000", "/", **headers)
    assert status == 400
    assert "PAIRJURY_PUBLIC_URL is http://127.0.0.1:8000" in text


def test_a_sub_path_that_the_setting_lacks_names_it_too(client, db):
    assert "PAIRJURY_PUBLIC_URL" in client.get("/similarity/sign-in/").text


@pytest.mark.parametrize(
    "text",
    ["example.org", "ftp://example.org", "https://example.org?a=1", "http://[::1", "https://a.org/b c"],
)
def test_a_malformed_public_url_is_refused(monkeypatch, text):
    monkeypatch.setenv("PAIRJURY_PUBLIC_URL", text)
    with pytest.raises(InputError, match="PAIRJURY_PUBLIC_URL"):
        environment.public_url()


@pytest.mark.parametrize(
    ("given", "host", "expected"),
    [
        ("", "0.0.0.0", "http://127.0.0.1:9000"),
        ("", "::1", "http://[::1]:9000"),
        ("https://Example.org:443/x/", "127.0.0.1", "https://example.org/x"),
    ],
)
def test_links_follow_the_port_unless_the_public_url_is_set(monkeypatch, given, host, expected):
    monkeypatch.setenv("PAIRJURY_PUBLIC_URL", given)
    link_to(host, 9000)
    assert environment.public_url().geturl() == expected


def test_health_answers_any_host_and_reports_a_failing_database(client, db):
    def fail(*query):
        raise OperationalError

    assert client.get("/health", headers={"host": "balancer"}).text == "ok\n"
    with connection.execute_wrapper(fail):
        assert client.get("/health").status_code == 503


@pytest.mark.parametrize("line", ["Failed: /a/{}/", "Failed: /x/s/{}", "'/s/{}?id=1'", "token='{}'"])
def test_the_log_hides_secrets(line):
    secret = new_token()
    assert secret not in RedactingFormatter().format(logging.makeLogRecord({"msg": line.format(secret)}))


def test_the_deployment_check_is_clean_under_https(tmp_path):
    instance = Server(tmp_path, public_url="https://example.org/similarity")
    del instance.environment["DJANGO_ALLOW_ASYNC_UNSAFE"]  # Set for the browser tests only.
    assert "no issues" in instance.run("manage", "check", "--deploy", "--fail-level", "WARNING").stdout
