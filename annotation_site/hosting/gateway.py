"""Between granian and Django: an event loop waits for the client, so that no thread ever does.

A thread gets a request once all of it has arrived, and is free again before the response is sent.
granian's own WSGI mode reads and writes on the thread, with no time limit. This uses its RSGI mode.
"""

import asyncio
import logging
import sys
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing, suppress
from http import HTTPStatus
from io import RawIOBase
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from granian.rsgi import RSGIProtocolClosed, RSGIReadError, Scope

from analysis.limits import MAX_UPLOAD_BYTES
from annotation_site.web.uploads import TOO_LARGE, TooLarge

# A longer body, of a request or a response, waits in a temporary file.
MOST_BYTES_IN_MEMORY = 128_000
# For all requests together. They are stored before Django can tell who sends them.
MOST_BYTES_ON_DISK = 20 * MAX_UPLOAD_BYTES

Headers = list[tuple[str, str]]
# Takes a request's method, its path and its body's length.
ThreadsFor = Callable[[str, str, int], Executor]
Protocol = Any  # granian does not export the type of its asyncio protocol.


class NoRoom(Exception):
    """Other requests' bodies take up `MOST_BYTES_ON_DISK`."""


class RefusedBody(RawIOBase):
    """Stands for a body past the limit, so that pages and API each refuse it in their own format."""

    def readinto(self, buffer: Any) -> int:
        raise TooLarge(TOO_LARGE)


class Gateway:
    """An RSGI application."""

    def __init__(
        self,
        application: WSGIApplication,
        threads_for: ThreadsFor,
        stall_seconds: float,
    ) -> None:
        self._application, self._threads_for, self._stall_seconds = application, threads_for, stall_seconds
        self._bytes_on_disk: dict[IO[bytes], int] = {}

    async def __call__(self, scope: Scope, protocol: Protocol) -> None:
        with SpooledTemporaryFile(MOST_BYTES_IN_MEMORY) as content:
            try:
                status, headers = await self._answer(scope, protocol, content)
            except TimeoutError:
                _refuse(protocol, HTTPStatus.REQUEST_TIMEOUT, "The request stopped arriving. Send it again.")
            except RSGIReadError:
                _refuse(protocol, HTTPStatus.BAD_REQUEST, "The request was cut short. Send it again.")
            except (NoRoom, OSError) as error:
                logging.getLogger(__name__).error(
                    "No room for a request or response in the temporary folder: %r", error
                )
                _refuse(protocol, HTTPStatus.SERVICE_UNAVAILABLE, "The server has no room. Try again later.")
            else:
                await self._send(protocol, status, headers, content)

    async def _answer(self, scope: Scope, protocol: Protocol, content: IO[bytes]) -> tuple[int, Headers]:
        with SpooledTemporaryFile(MOST_BYTES_IN_MEMORY) as body:
            try:
                length = await self._receive(scope, protocol, body)
                environ = _environ(scope, length, RefusedBody() if length > MAX_UPLOAD_BYTES else body)
                return await asyncio.get_running_loop().run_in_executor(
                    self._threads_for(scope.method, scope.path, length),
                    _run,
                    self._application,
                    environ,
                    content,
                )
            finally:
                self._bytes_on_disk.pop(body, None)

    async def _receive(self, scope: Scope, protocol: Protocol, body: IO[bytes]) -> int:
        """Fills `body` and returns its length. Stops as soon as that is known to pass the limit."""
        declared = (
            None if "transfer-encoding" in scope.headers else int(scope.headers.get("content-length") or 0)
        )
        if declared and declared > MAX_UPLOAD_BYTES:
            return declared
        reader, length, ended = protocol.reader(), 0, False
        while not ended and length != declared and length <= MAX_UPLOAD_BYTES:
            async with asyncio.timeout(self._stall_seconds):
                piece, ended = await reader.read()
            length += len(piece)
            if length > MOST_BYTES_IN_MEMORY:
                self._bytes_on_disk[body] = length
                if sum(self._bytes_on_disk.values()) > MOST_BYTES_ON_DISK:
                    raise NoRoom
            body.write(piece)
        return length

    async def _send(self, protocol: Protocol, status: int, headers: Headers, content: IO[bytes]) -> None:
        length = content.tell()
        content.seek(0)
        if length <= MOST_BYTES_IN_MEMORY:
            protocol.write_bytes(status, headers, content.read())
            return
        # With the length, a client can tell a broken download from a whole one.
        headers = [(name, value) for name, value in headers if name.lower() != "content-length"]
        writer = protocol.writer(status, [*headers, ("Content-Length", str(length))])
        with suppress(TimeoutError, RSGIProtocolClosed):
            while piece := content.read(MOST_BYTES_IN_MEMORY):
                async with asyncio.timeout(self._stall_seconds):
                    await writer.write_bytes(piece)


def _refuse(protocol: Protocol, status: HTTPStatus, message: str) -> None:
    headers = [("Content-Type", "text/plain; charset=utf-8"), ("Connection", "close")]
    protocol.write_str(status, headers, f"{message}\n")


def _environ(scope: Scope, length: int, body: IO[bytes] | RefusedBody) -> WSGIEnvironment:
    """The request as PEP 3333 has it, without the visitor's address, which the site never uses."""
    host, _, port = scope.server.rpartition(":")
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "CONTENT_TYPE": scope.headers.get("content-type") or "",
        "CONTENT_LENGTH": str(length),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }
    for name, value in scope.headers.items():
        if "_" not in name:  # Or X_Forwarded_Host could pass for the proxy's X-Forwarded-Host.
            key = f"HTTP_{name.upper().replace('-', '_')}"
            separator = "; " if name == "cookie" else ","
            environ[key] = environ[key] + separator + value if key in environ else value
    return environ


def _run(application: WSGIApplication, environ: WSGIEnvironment, content: IO[bytes]) -> tuple[int, Headers]:
    """Writes the response's body to `content`, in place of any from an earlier try.

    Closing the response gives back this thread's database connection.
    """
    if environ["wsgi.input"].seekable():
        environ["wsgi.input"].seek(0)
    content.seek(0)
    content.truncate()
    heads: list[tuple[int, Headers]] = []

    def start_response(status: str, headers: Headers, exc_info: Any = None) -> Callable[[bytes], int]:
        heads.append((int(status[:3]), headers))
        return content.write

    response: Any = application(dict(environ), start_response)
    with closing(response):
        for piece in response:
            content.write(piece)
    return heads[-1]
