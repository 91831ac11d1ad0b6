"""What the rating, crowd and fault benchmarks share: real texts, and a very light client."""

import asyncio
import html
import math
import os
import random
import re
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

from tests.support.postgres import Postgres
from tests.support.server import Server

TIMEOUT = 15  # The rating page's own.
MOST_MAIN_PAIRS = 1125
LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")
LOCATION = re.compile(rb"(?i)\r\nlocation: *(\S+)")
ACTION = re.compile(r'action="([^"]*)"')
HIDDEN = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')
RADIO = re.compile(r'type="radio" name="(\w+)"')
SLIDER = re.compile(r'type="number" name="(\w+)"')
TEXT_BOX = re.compile(r'<textarea name="(\w+)"')
REASON = "A simulated reason of about the length that people type."


class Failed(Exception):
    """No answer, or one that is neither a page nor a redirect."""


def create_study(server: Server, name: str, seats: int, **settings: object) -> str:
    """About 42 pairs of AlpacaEval responses for each seat. Returns the path of the study's link."""
    files = sorted(Path(os.environ["PAIRJURY_REFERENCE_DATA"], "alpaca_eval").glob("*.json"))
    ratings = seats * 270 // 8
    main_pairs = min(ratings // 3, MOST_MAIN_PAIRS)
    design = {"annotators": seats, "main_pairs": main_pairs, "raters_per_pair": ratings // main_pairs}
    return server.create(name, design, files[:4], **settings)


def setting_for(database: str, running: ExitStack) -> dict[str, str]:
    """What points a `Server` at "SQLite", or at a "PostgreSQL" that lasts as long as `running`."""
    return {"database_url": running.enter_context(Postgres()).url} if database == "PostgreSQL" else {}


def percentile(seconds: list[float], rank: int) -> float:
    """In milliseconds."""
    return 1000 * sorted(seconds)[math.ceil(len(seconds) * rank / 100) - 1]


class Connection:
    """HTTP/1.1 with keep-alive, to a port on loopback."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def request(self, path: str, body: str | None = None, headers: str = "") -> bytes:
        """GET, or POST a body. Follows a redirect."""
        content = (body or "").encode()
        head = (
            f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n"
            f"Content-Length: {len(content)}\r\n{headers}\r\n"
        )
        try:
            async with asyncio.timeout(TIMEOUT):
                reply, content = await self._exchange(head.encode() + content)
        except (OSError, EOFError) as error:
            self.close()
            raise Failed(type(error).__name__) from None
        if (status := int(reply[9:12])) >= 400:
            raise Failed(f"status {status}")
        return await self.request(LOCATION.findall(reply)[0].decode()) if status == 302 else content

    def close(self) -> None:
        if self.streams:
            self.streams[1].close()
        self.streams = None

    async def _exchange(self, message: bytes) -> tuple[bytes, bytes]:
        if not self.streams or self.streams[0].at_eof():
            self.streams = await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        writer.write(message)
        head = await reader.readuntil(b"\r\n\r\n")
        if length := LENGTH.search(head):
            return head, await reader.readexactly(int(length[1]))
        chunks = []
        while size := int(await reader.readuntil(b"\r\n"), 16):
            chunks.append((await reader.readexactly(size + 2))[:-2])
        await reader.readuntil(b"\r\n")
        return head, b"".join(chunks)


class Person:
    """An annotator who sends each page's `#step` form as the browser would."""

    def __init__(self, link: str, seed: int) -> None:
        self.link, self.random = link, random.Random(seed)
        self.page, self.action, self.htmx = b"", "", False
        self.fields: dict[str, str] = {}
        self.ratings: dict[str, int | str] = {}

    @property
    def position(self) -> int:
        """0 on any page but a real pair."""
        return int(self.fields.get("position", 0))

    @property
    def finished(self) -> bool:
        return b'id="completion-code"' in self.page

    async def arrive(self, connection: Connection) -> None:
        self._see(await connection.request(self.link))

    async def reach_first_pair(self, connection: Connection) -> None:
        await self.arrive(connection)
        while not self.position:
            await self.submit(connection)

    async def submit(self, connection: Connection) -> float:
        """Returns the seconds until the next page. After a failure, the same form can be sent again."""
        headers = "Content-Type: application/x-www-form-urlencoded\r\n" + "HX-Request: true\r\n" * self.htmx
        started = time.perf_counter()
        page = await connection.request(self.action, urlencode(self.fields | self.ratings), headers)
        seconds = time.perf_counter() - started
        self._see(page)
        return seconds

    def _see(self, page: bytes) -> None:
        self.page = page
        form = page.partition(b'<form id="step"')[2].partition(b"</form>")[0].decode()
        if not form and not self.finished:
            raise Failed("a dead end")
        action = "".join(ACTION.findall(form))
        self.action, self.htmx = html.unescape(action), f'hx-post="{action}"'.encode() in page
        self.fields = dict(HIDDEN.findall(form))
        # A high rating, or a preference's tie, passes the catch pairs, so that finishers count.
        self.ratings = {
            scale: self.random.randint(4, 5) if points == 5 else 2
            for scale, points in Counter(RADIO.findall(form)).items()
        }
        self.ratings |= {scale: self.random.randint(80, 100) for scale in SLIDER.findall(form)}
        self.ratings |= dict.fromkeys(TEXT_BOX.findall(form), REASON)
