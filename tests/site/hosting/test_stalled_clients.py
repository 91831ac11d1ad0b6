"""Clients on bad connections, against a real server."""

import json
import re
import select
import socket
import sys
from contextlib import ExitStack
from http.client import HTTPResponse
from pathlib import Path

import drf_spectacular_sidecar
import pytest

from analysis.limits import MAX_UPLOAD_BYTES
from tests.support.responses import made_up_responses
from tests.support.server import Server, fetch, wait_for

FORM = "Content-Type: application/x-www-form-urlencoded"
MULTIPART = "Content-Type: multipart/form-data; boundary=x"
CHUNKED = "Transfer-Encoding: chunked"
# Django reads a protected form only if this cookie comes with it.
COOKIE = f"Cookie: csrftoken={'a' * 32}"
LARGE_FILE = "/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"
# More than the kernel's buffers hold.
DOWNLOADS = f"GET {LARGE_FILE} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 8
STUDIES = "/api/v1/studies/"


class ImpatientServer(Server):
    """Drops a stalled connection after one second."""

    def _command(self, *arguments):
        program = (
            f"from annotation_site.hosting.server import serve; serve('127.0.0.1', {self.port}, announce, 1)"
        )
        return [sys.executable, "-uc", f"announce = lambda: print('Serving here'); {program}"]


@pytest.fixture(scope="module")
def server(tmp_path_factory, database_url):
    server = Server(tmp_path_factory.mktemp("stalls"), database_url=database_url)
    server.link = server.create("stalls", {})
    server.run("user", "add", "ada", "--no-password")
    server.token = "Token " + re.search(r"\b[0-9a-f]{40}\b", server.run("user", "token", "ada").stdout)[0]
    with server:
        yield server


@pytest.fixture
def send():
    """Opens a connection, sends some bytes and leaves it open."""

    def opened(server, message):
        client = clients.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.settimeout(20)
        client.connect(("127.0.0.1", server.port))
        client.sendall(message)
        return client

    with ExitStack() as clients:
        yield opened


def post(path, *headers, body=b""):
    return "\r\n".join([f"POST {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode() + body


def chunk(content):
    return b"%x\r\n%s\r\n" % (len(content), content)


def reply(client):
    response = HTTPResponse(client)
    response.begin()
    return response.status, response.read().decode()


def from_api(server, path):
    return json.loads(server.get(path, {"Authorization": server.token}).text)


def test_two_hundred_stalled_requests_hold_up_nobody(server, send):
    token, half = f"Authorization: {server.token}", "Content-Length: 8"
    stalls = [
        post(server.link, FORM, half, body=b"a=12"),
        post(f"/a/{'x' * 32}/", FORM, half, body=b"a=12"),
        post(server.link, FORM, CHUNKED, body=chunk(b"a=12")),
        post("/sign-in/", FORM, COOKIE, half, body=b"a=12"),
        post("/sign-in/", MULTIPART, COOKIE, "Content-Length: 900000", body=b"x" * 200_000),
        post(STUDIES, "Content-Type: application/json", token, half, body=b'{"a"'),
        post(STUDIES, MULTIPART, token, CHUNKED, body=chunk(b"--x\r\n")),
        b"POST /sign-in/ HTTP/1.1\r\nHost: local",
    ]
    stalled = [send(server, message) for message in stalls * 25]
    for _ in range(20):
        send(server, DOWNLOADS)

    assert reply(send(server, b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")) == (200, "ok\n")
    assert 'id="step"' in server.get(server.link).text
    assert reply(send(server, post(server.link, FORM, "Content-Length: 3", body=b"a=1")))[0] < 500
    assert select.select(stalled, [], [], 0)[0] == []  # They are still waited for.


@pytest.mark.parametrize("chunked", [False, True])
def test_only_a_whole_body_counts(server, send, chunked):
    name = f"whole-{chunked:d}"
    body = f"name={name}".encode()
    headers = FORM, f"Authorization: {server.token}", CHUNKED if chunked else f"Content-Length: {len(body)}"

    cut = send(server, post(STUDIES, *headers, body=chunk(body[:-2]) if chunked else body[:-2]))
    cut.shutdown(socket.SHUT_WR)
    while cut.recv(4096):
        pass
    whole = chunk(body[:4]) + chunk(body[4:]) + chunk(b"") if chunked else body
    assert reply(send(server, post(STUDIES, *headers, body=whole)))[0] == 201
    names = [study["name"] for study in from_api(server, STUDIES)["results"]]
    assert name in names and "whole" not in names


def test_long_bodies_pass_whole_in_both_directions(server, send):
    headers = {"Authorization": server.token, "Content-Type": "application/json"}
    assert fetch(server.port, STUDIES, headers, "POST", '{"name": "long"}').status == 201
    content = json.dumps(made_up_responses()).encode() + b" " * 500_000
    part = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.json"\r\n\r\n'
    body = chunk(part) + chunk(content) + chunk(b"\r\n--x--\r\n") + chunk(b"")
    upload = post(f"{STUDIES}long/uploads/", MULTIPART, CHUNKED, f"Authorization: {server.token}", body=body)
    status, text = reply(send(server, upload))
    assert status == 201 and str(len(content)) in text

    original = Path(drf_spectacular_sidecar.__file__).parent / LARGE_FILE.lstrip("/")
    assert server.get(LARGE_FILE).text == original.read_bytes().decode()


@pytest.mark.parametrize("path", ["/sign-in/", STUDIES])
def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server, send, path):
    headers = MULTIPART, COOKIE, f"Authorization: {server.token}", f"Content-Length: {MAX_UPLOAD_BYTES + 1}"
    status, text = reply(send(server, post(path, *headers)))
    assert status == 413 and "100 MB at most" in text


def test_stalled_connections_are_dropped(tmp_path, send):
    with ImpatientServer(tmp_path) as server:
        head = send(server, b"POST /sign-in/ HTTP/1.1\r\nHost: local")
        bodies = [
            send(server, post("/sign-in/", FORM, "Content-Length: 8", body=b"a=12")),
            send(server, post("/sign-in/", FORM, CHUNKED, body=chunk(b"a=12"))),
        ]
        download = send(server, DOWNLOADS)

        assert [reply(client)[0] for client in bodies] == [408, 408]
        assert [client.recv(1) for client in (head, *bodies)] == [b""] * 3
        if sys.platform == "linux":
            ends = f":{server.port:04X} 0100007F:{download.getsockname()[1]:04X} "
            wait_for(lambda: ends not in Path("/proc/net/tcp").read_text(), 20)
        assert server.get("/health").status == 200
    assert server.log == "Serving here\n"
