"""The gateway's limits, made small, behind granian in this process."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from granian.constants import Interfaces
from granian.server.embed.asyncio import Server

from annotation_site.hosting import gateway
from annotation_site.web.uploads import TooLarge
from tests.support.postgres import free_port
from tests.support.server import fetch, wait_for


def count_bytes(environ, start_response):
    try:
        status, text = "200 OK", str(len(environ["wsgi.input"].read()))
    except TooLarge:
        status, text = "413 Too Large", ""
    start_response(status, [])
    return BytesIO(text.encode())


@pytest.fixture
def send(monkeypatch):
    """Posts each body in turn, and returns the replies."""
    monkeypatch.setattr(gateway, "MOST_BYTES_IN_MEMORY", 10)
    port, threads = free_port(), ThreadPoolExecutor(1)

    def post_each(bodies):
        wait_for(lambda: fetch(port, "/"))
        return [fetch(port, "/", method="POST", body=body) for body in bodies]

    async def serve(bodies):
        application = gateway.Gateway(count_bytes, lambda *_: threads, 30)
        server = Server(application, port=port, interface=Interfaces.RSGI, log_enabled=False)
        serving = asyncio.create_task(server.serve())
        try:
            return await asyncio.to_thread(post_each, bodies)
        finally:
            server.stop()
            await serving

    # On a thread of its own, since the browser tests leave an event loop running on this one.
    return lambda *bodies: ThreadPoolExecutor(1).submit(asyncio.run, serve(bodies)).result()


def test_a_chunked_body_past_the_limit_is_refused_and_not_cut(send, monkeypatch):
    monkeypatch.setattr(gateway, "MAX_UPLOAD_BYTES", 100)
    fits, too_long = send(iter([b"x" * 60, b"x" * 40]), iter([b"x" * 60, b"x" * 41]))
    assert (fits.text, too_long.status) == ("100", 413)


def test_bodies_on_disk_are_limited_and_their_room_is_given_back(send, monkeypatch):
    monkeypatch.setattr(gateway, "MOST_BYTES_ON_DISK", 100)
    replies = send(b"x" * 100, b"x" * 101, b"x" * 100)
    assert [reply.status for reply in replies] == [200, 503, 200]
