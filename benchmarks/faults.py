"""Kills, a PostgreSQL restart and a full disk under load: is any acknowledged answer lost or doubled?

Usage: PAIRJURY_REFERENCE_DATA=DIR python benchmarks/faults.py [kills] [postgres] [disk]
Eight clients rate without pause and, like the rating page, send a form again until it is acknowledged.
Afterwards every acknowledged answer is looked up in `pairjury export`.
"Resumed" counts from the end of a fault, when the server, the database or the space is back.
`disk` mounts a small tmpfs, and so needs root.
"""

import asyncio
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd
from load import Connection, Failed, Person, create_study

from tests.support.postgres import Postgres
from tests.support.server import Server, wait_for

CLIENTS = 8
SEATS = 400
KILLS = 20
SECONDS_AT_MOST = 600
DISK_BYTES = 150_000_000
RUN_A_JOB = """
from annotation_site.studies.jobs import Job, Study, start_job
from tests.support.server import wait_for
job = start_job(Study.objects.get(), "review")
wait_for(Job.objects.filter(pk=job.pk, state="done").exists)
"""

Ratings = dict[str, int]
# Yields whenever the server should work again.
Faults = Iterator[None]


class Load:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.link = create_study(server, "faults", SEATS, recruiting={"service": "custom"})
        self.acknowledged: dict[tuple[str, int], Ratings] = {}
        self.failures: Counter[str] = Counter()
        self.recoveries: list[float] = []
        self.people = iter(range(SEATS))
        self.deadline = time.monotonic() + SECONDS_AT_MOST
        self.stopping = False

    async def under(self, faults: Faults) -> None:
        await asyncio.gather(
            *(self.client() for _ in range(CLIENTS)), asyncio.to_thread(self.inflict, faults)
        )

    def inflict(self, faults: Faults) -> None:
        chance = random.Random(0)
        try:
            self.await_answers(100)
            for _ in faults:
                started = time.monotonic()
                self.await_answers(CLIENTS)
                self.recoveries.append(time.monotonic() - started)
                self.await_answers(chance.randint(50, 200))
        finally:
            self.stopping = True

    def await_answers(self, count: int) -> None:
        goal = len(self.acknowledged) + count
        wait_for(lambda: len(self.acknowledged) >= goal)

    async def client(self) -> None:
        connection = Connection(self.server.port)
        for number in self.people:
            person = Person(f"{self.link}?id=p{number}", number)
            await self.insist(person.arrive, connection)
            while not (person.finished or self.stopping):
                position, ratings = person.position, person.ratings
                await self.insist(person.submit, connection)
                if position:
                    # A lost answer would be asked for again, so a second answer must not hide the first.
                    key = f"p{number}", position
                    self.acknowledged[key] = {"asked again": 1} if key in self.acknowledged else ratings
            if self.stopping:
                break
        connection.close()

    async def insist(self, send: Callable[[Connection], Awaitable[object]], connection: Connection) -> None:
        while time.monotonic() < self.deadline:
            try:
                await send(connection)
                return
            except Failed as failure:
                self.failures[str(failure)] += 1
                await asyncio.sleep(0.1)
        raise TimeoutError("The server did not come back.")

    def audit(self) -> tuple[int, int]:
        """How many acknowledged answers are missing or changed, and how many more than those are stored."""
        folder = self.server.folder / "export"
        self.server.run("export", "faults", "--recruiter-ids", "--out", folder)
        ids = pd.read_csv(folder / "annotators.csv").set_index("annotator")["recruiter_id"]
        trials, ratings = pd.read_csv(folder / "trials.csv"), pd.read_csv(folder / "ratings.csv")
        keys = zip(trials["annotator"].map(ids), trials["position"], strict=True)
        stored = dict(zip(keys, ratings[["overall", "meaning", "form"]].to_dict("records"), strict=True))
        lost = sum(stored.get(key) != given for key, given in self.acknowledged.items())
        return lost, len(trials) - len(stored.keys() & self.acknowledged.keys())


def kills(folder: Path, running: ExitStack) -> tuple[Server, Faults]:
    server = Server(folder)

    def faults() -> Faults:
        for number in range(KILLS):
            if number % 4 == 3:  # The parent alone, whose children must then let go of the port.
                server.process.kill()
                wait_for(lambda: not server.get("/health"))
            server.kill()
            server.start()
            yield

    return server, faults()


def postgres(folder: Path, running: ExitStack) -> tuple[Server, Faults]:
    database = running.enter_context(Postgres())
    server = Server(folder, database_url=database.url)

    def faults() -> Faults:
        database.control("restart", "--mode=fast")
        yield
        database.control("stop", "--mode=immediate")  # As in a crash.
        time.sleep(12)  # Longer than a request waits for a connection.
        database.control("start")
        yield
        # The job worker must have come back too.
        server.run("manage", "shell", "-c", RUN_A_JOB)

    return server, faults()


def disk(folder: Path, running: ExitStack) -> tuple[Server, Faults]:
    server, data = Server(folder), folder / "data"
    data.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", data], check=True)
    running.callback(subprocess.run, ["umount", "--lazy", data])

    def faults() -> Faults:
        for killed in (False, True):
            refusals = server.log.count("disk is full")
            with suppress(OSError):
                (data / "ballast").write_bytes(bytes(DISK_BYTES))
            wait_for(lambda earlier=refusals: server.log.count("disk is full") > earlier + 50)
            if killed:
                server.kill()
            (data / "ballast").unlink()
            if killed:
                server.start()
            yield

    return server, faults()


SCENARIOS = {"kills": kills, "postgres": postgres, "disk": disk}


def main() -> None:
    print("fault     times  resumed within s  failed requests  acknowledged  lost  doubled")
    for name in sys.argv[1:] or SCENARIOS:
        if name == "disk" and os.geteuid():
            print("disk      not run: mounting a small disk needs root")
            continue
        with ExitStack() as running:
            server, faults = SCENARIOS[name](
                Path(running.enter_context(tempfile.TemporaryDirectory())), running
            )
            load = Load(running.enter_context(server))
            asyncio.run(load.under(faults))
            lost, doubled = load.audit()
        print(
            f"{name:<9} {len(load.recoveries):>5} {max(load.recoveries):>17.1f} {load.failures.total():>16} "
            f"{len(load.acknowledged):>13} {lost:>5} {doubled:>8}",
            flush=True,
        )


if __name__ == "__main__":
    main()
