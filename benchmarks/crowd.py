"""A paid crowd: 1,000 annotators arrive within a minute and answer every 10 s, beside exports and reports.

Usage: PAIRJURY_REFERENCE_DATA=DIR python benchmarks/crowd.py [SQLite] [PostgreSQL]
Each person keeps a connection, loads the static files, and reads each page of the briefing for 2 s.
All along, a researcher has a report job running and downloads the bundle through the API every 10 s.
Others have finished the same study beforehand, so that there is something to export and to report.
"""

import asyncio
import json
import random
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable
from contextlib import ExitStack

from load import Connection, Failed, Person, create_study, percentile, setting_for

from tests.support.server import Server

CROWD = 1000
EARLIER = 100
ARRIVAL_SECONDS = 60
TOTAL_SECONDS = 90
PAIR_SECONDS = 10
BRIEFING_SECONDS = 2
EXPORT_SECONDS = 10
STATIC = re.compile(rb'(?:src|href)="(/static/[^"]+)"')
STUDY = "/api/v1/studies/crowd/"


class Run:
    def __init__(self, server: Server, link: str, token: str) -> None:
        self.port, self.link = server.port, link
        self.credentials = f"Authorization: Token {token}\r\n"
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.errors: Counter[str] = Counter()
        self.end = 0.0

    async def everything(self) -> None:
        await asyncio.gather(*(self.finish_early(range(first, EARLIER, 4)) for first in range(4)))
        self.end = time.monotonic() + TOTAL_SECONDS
        work = [*map(self.annotate, range(CROWD)), self.export(), self.report()]
        for outcome in await asyncio.gather(*work, return_exceptions=True):
            if isinstance(outcome, Failed):
                self.errors[str(outcome)] += 1
            elif outcome:
                raise outcome

    async def finish_early(self, seeds: range) -> None:
        connection = Connection(self.port)
        for person in (Person(self.link, -seed) for seed in seeds):
            await person.arrive(connection)
            while not person.finished:
                await person.submit(connection)
        connection.close()

    async def annotate(self, seed: int) -> None:
        person, connection = Person(self.link, seed), Connection(self.port)
        await asyncio.sleep(random.Random(seed).uniform(0, ARRIVAL_SECONDS))
        await self.timed("other pages", person.arrive(connection))
        for path in STATIC.findall(person.page):
            await self.timed(
                "static files", connection.request(path.decode(), None, "Accept-Encoding: gzip\r\n")
            )
        while await self.pause(PAIR_SECONDS if person.position else BRIEFING_SECONDS):
            await self.timed("answers" if person.position else "other pages", person.submit(connection))
        connection.close()

    async def export(self) -> None:
        connection = Connection(self.port)
        while await self.pause(EXPORT_SECONDS):
            await self.timed(
                "exports", connection.request(f"{STUDY}exports/bundle.zip", None, self.credentials)
            )
        connection.close()

    async def report(self) -> None:
        """One job after another. The last is waited for, so that a failure cannot go unseen."""
        connection = Connection(self.port)
        while await self.pause(1):
            await self.timed("report jobs", self.one_report(connection))
        connection.close()

    async def one_report(self, connection: Connection) -> None:
        job = json.loads(await connection.request(f"{STUDY}reports/", "", self.credentials))
        for _ in range(TOTAL_SECONDS * 2):
            await asyncio.sleep(1)
            job = json.loads(await connection.request(f"{STUDY}jobs/{job['id']}/", None, self.credentials))
            if not job["active"]:
                break
        if job["status"] != "done":
            raise Failed(f"a report job is {job['status']}")

    async def pause(self, seconds: float) -> bool:
        """False, at once, if the run would be over by then."""
        if time.monotonic() + seconds > self.end:
            return False
        await asyncio.sleep(seconds)
        return True

    async def timed(self, kind: str, request: Awaitable[object]) -> None:
        started = time.perf_counter()
        await request
        self.seconds[kind].append(time.perf_counter() - started)


def measure(database: str) -> None:
    with ExitStack() as running:
        server = Server(
            running.enter_context(tempfile.TemporaryDirectory()), **setting_for(database, running)
        )
        running.enter_context(server)
        server.run("user", "add", "researcher", "--no-password")
        token = server.run("user", "token", "researcher").stdout.strip()
        run = Run(server, create_study(server, "crowd", CROWD + EARLIER), token)
        asyncio.run(run.everything())
    for kind in ("answers", "other pages", "static files", "exports", "report jobs"):
        times = run.seconds[kind]
        figures = "".join(f"{percentile(times, rank):>9.1f}" for rank in (50, 95, 99, 100) if times)
        print(f"{database:<11} {kind:<13} {len(times):>6}{figures}")
    print(f"{database:<11} {'errors':<13} {run.errors.total():>6}", *run.errors, flush=True)


if __name__ == "__main__":
    print("database    requests       count   p50 ms   p95 ms   p99 ms   max ms")
    for name in sys.argv[1:] or ("SQLite", "PostgreSQL"):
        measure(name)
