"""How long anything that a researcher does holds up an annotator of another study, on SQLite and Linux.

One client rates without pause while each action runs on a study of 2,000 seats and 80,000 answers.
"""

import asyncio
import json
import os
import re
import time
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

from large_study import build_large_study
from load import Connection, Person, percentile

from annotation_site.hosting.instance import open_instance
from tests.support.server import Server, wait_for

RATED = {"annotators": 400, "main_pairs": 100, "raters_per_pair": 400}


def actions(server: Server, token: str) -> dict:
    def api(method, path, body=b"", kind="application/json"):
        headers = {"Authorization": f"Token {token}", "Content-Type": kind}
        with urlopen(Request(f"{server.url}/api/v1/studies/{path}", body, headers, method=method)) as reply:
            return reply.read()

    def send(path, **fields):
        return api("POST", path, json.dumps(fields).encode())

    def upload(path, field, content):
        head = f'--cut\r\nContent-Disposition: form-data; name="{field}"; filename="a.csv"\r\n\r\n'
        return api("POST", path, f"{head}{content}\r\n--cut--".encode(), "multipart/form-data; boundary=cut")

    def reviewed():
        return json.loads(api("GET", "large/"))["reviewed"]

    scores = "pair_id,mine\n" + "".join(f"main{number},{number}\n" for number in range(21_334))
    responses = "prompt,response\n" + f"A prompt,{'word ' * 1000}\n" * 19_900
    return {
        "Renew the flags": lambda: wait_for(reviewed, 300),
        "Upload 21,334 scores": lambda: upload("large/scores/", "file", scores),
        "Make 10,000 invitations": lambda: send("large/invitations/", labels=[""] * 10_000),
        "Erase a person": lambda: send("large/annotators/a001/erase/"),
        "Download the bundle": lambda: api("GET", "large/exports/bundle.zip"),
        "Download the workbook": lambda: api("GET", "large/exports/workbook.xlsx"),
        "Download ratings.csv": lambda: api("GET", "large/exports/ratings.csv"),
        "Back up": lambda: server.run("backup", "backup.sqlite3"),
        "Clone": lambda: send("large/clone/", name="copy"),
        "Upload 100 MB, which discards the clone's pairs": lambda: upload(
            "copy/uploads/", "files", responses
        ),
        "Delete the clone": lambda: api("DELETE", "copy/"),
        "Simulate 200 seats": lambda: server.run("simulate", "rehearsed"),
        "Delete the study": lambda: api("DELETE", "large/?confirm=large"),
    }


def web_peak_megabytes(server: Server) -> float:
    """The most that the web process has held so far. It is the child that has granian's threads."""
    family = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    statuses = [
        Path(f"/proc/{pid}/status").read_text() for file in family for pid in file.read_text().split()
    ]
    web = max(statuses, key=lambda status: int(re.search(r"Threads:\s+(\d+)", status)[1]))
    return int(re.search(r"VmHWM:\s+(\d+) kB", web)[1]) / 1024


async def measure(server: Server, link: str, token: str) -> None:
    connection, seeds = Connection(server.port), count()
    person = None
    for name, action in actions(server, token).items():
        started, waits = time.perf_counter(), []
        running = asyncio.ensure_future(asyncio.to_thread(action))
        while not running.done():
            if person is None or person.finished:
                person = Person(link, next(seeds))
                await person.reach_first_pair(connection)
            waits.append(await person.submit(connection))
            await asyncio.sleep(0.02)
        running.result()
        print(
            f"| {name} | {time.perf_counter() - started:.1f} s | {percentile(waits, 95):.0f} ms "
            f"| {percentile(waits, 100):.0f} ms | {web_peak_megabytes(server):.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        server = Server(folder)
        link = server.create("rated", RATED)
        server.run("user", "add", "researcher", "--no-password")
        os.environ["PAIRJURY_DATA"] = str(server.folder / "data")
        open_instance()
        build_large_study()
        build_large_study("rehearsed", seats=200, finished=0)
        token = server.run("user", "token", "researcher").stdout.strip()
        print("| Action | Takes | Answers, p95 | Slowest | Web process, peak so far |\n|---|---|---|---|---|")
        with server:
            asyncio.run(measure(server, link, token))
