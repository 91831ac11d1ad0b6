"""Rating cycles a second, beside Pearmut 1.1.6 on the same texts, through the same client.

Usage: PAIRJURY_REFERENCE_DATA=DIR python benchmarks/rating.py [SEATS...] [--old CHECKOUT]
Pearmut asks three sliders. We ask the default three scales, and then five questions, one of each type.
A cycle stores an answer and shows the next pair. Eight clients each take one seat after another to its end.
The servers take turns for three rounds, and the median round is shown. Ours syncs every answer to disk.

PEARMUT names the `pearmut` command in an environment of its own. Without it, one is made with python3.12.
"""

import argparse
import asyncio
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle, product
from pathlib import Path

from load import Connection, Person, create_study, percentile

from tests.support.postgres import free_port
from tests.support.server import Server, fetch, wait_for

CLIENTS = 8
ROUNDS = 3
SEATS_A_ROUND = 48
PAIRS_A_SEAT = 42
# Pearmut holds a copy of every seat's texts in memory and rewrites all progress after each answer.
MOST_PEARMUT_SEATS = 200
SCALES = ("overall", "meaning", "form")
QUESTIONS = {
    "default": {},
    "every type": {
        "scales": [
            {"name": "overall", "type": "points"},
            {"name": "closeness", "type": "slider"},
            {"name": "preference", "type": "preference"},
            {"name": "fault", "type": "choice", "labels": ["Wrong", "None", "Unclear"]},
            {"name": "reason", "type": "text"},
        ]
    },
}
JSON = "Content-Type: application/json\r\n"

# Work for one client, which returns how long each of its cycles took.
Task = Callable[[Connection], Awaitable[list[float]]]


def run_tasks(port: int, tasks: list[Task]) -> tuple[float, list[float]]:
    """Cycles a second, and each cycle's seconds."""
    waiting, times = iter(tasks), []

    async def client() -> None:
        connection = Connection(port)
        for task in waiting:
            times.extend(await task(connection))
        connection.close()

    async def everyone() -> None:
        await asyncio.gather(*(client() for _ in range(CLIENTS)))

    started = time.perf_counter()
    asyncio.run(everyone())
    return len(times) / (time.perf_counter() - started), times


async def admit(person: Person, connection: Connection) -> list[float]:
    started = time.perf_counter()
    await person.reach_first_pair(connection)
    return [time.perf_counter() - started]


async def rate_ours(person: Person, connection: Connection) -> list[float]:
    return [await person.submit(connection) for _ in iter(lambda: person.finished, True)]


async def rate_pearmut(user: dict[str, str], connection: Connection) -> list[float]:
    """The two requests of its own page, with the shortest log of actions that the page can send."""
    ask, times = json.dumps(user), []
    shown = json.loads(await connection.request("/get-next-item", ask, JSON))
    while shown["status"] == "ok":
        payload = {
            "annotation": [{"b": {"score": None, "sliders": dict.fromkeys(SCALES, 4), "error_spans": []}}],
            "actions": [{"time": time.time(), "action": action} for action in (*SCALES, "submit")],
            "item": shown["payload"],
        }
        answer = json.dumps(user | {"item_i": shown["info"]["item_i"], "payload": payload})
        started = time.perf_counter()
        await connection.request("/log-response", answer, JSON)
        reply = await connection.request("/get-next-item", ask, JSON)
        times.append(time.perf_counter() - started)
        shown = json.loads(reply)
    return times


def pearmut_programs(scratch: Path) -> Path:
    if given := os.environ.get("PEARMUT"):
        return Path(given).absolute().parent
    subprocess.run(["python3.12", "-m", "venv", scratch / "venv"], check=True)
    subprocess.run([scratch / "venv/bin/pip", "install", "--quiet", "pearmut==1.1.6"], check=True)
    return scratch / "venv/bin"


@contextmanager
def pearmut(programs: Path, server: Server, names: list[str], seats: int) -> Iterator[int]:
    """Serves a campaign of the same pairs for each of our studies. Yields the port."""
    folder, port = server.folder / "pearmut", free_port()
    server.run("export", names[0], "--out", folder)
    items = cycle(
        [
            {
                "instructions": p["prompt"],
                "src": p["response_a"],
                "tgt": {"b": p["response_b"]},
                "item_id": p["pair_id"],
            }
        ]
        for p in map(json.loads, (folder / "pairs.jsonl").read_bytes().splitlines())
    )
    info = {
        "assignment": "task-based",
        "protocol": "DA",
        "sliders": [{"name": scale, "min": 1, "max": 5, "step": 1} for scale in SCALES],
        "users": [f"u{seat}" for seat in range(seats)],
    }
    data = [[next(items) for _ in range(PAIRS_A_SEAT)] for _ in range(seats)]
    quiet = {"cwd": folder, "stdout": subprocess.DEVNULL}
    for name in names:
        (folder / "campaign.json").write_text(json.dumps({"campaign_id": name, "info": info, "data": data}))
        subprocess.run([programs / "pearmut", "add", "campaign.json"], check=True, **quiet)
    # What `pearmut run` starts, except that it would listen on every address.
    command = [
        programs / "uvicorn",
        "pearmut.app:app",
        "--host=127.0.0.1",
        f"--port={port}",
        "--log-level=error",
    ]
    with subprocess.Popen(command, **quiet) as process:
        try:
            wait_for(lambda: fetch(port, "/"))
            yield port
        finally:
            process.kill()


def seated(server: Server, names: list[str], seats: int, settings: dict) -> tuple[int, list[Task]]:
    """The port, and the work of everyone in these new studies, who wait at their first pair."""
    links = [create_study(server, name, seats, **settings) for name in names]
    people = [Person(link, seed) for link in links for seed in range(seats)]
    run_tasks(server.port, [partial(admit, person) for person in people])
    return server.port, [partial(rate_ours, person) for person in people]


def measure(scratch: Path, programs: Path, seats: int, old: Path | None) -> dict[str, float]:
    """Prints a row for each side, and returns their rates."""
    # Where one round uses a study up, each round gets its own.
    names = [f"study{number}" for number in range(ROUNDS if seats < ROUNDS * SEATS_A_ROUND else 1)]
    with ExitStack() as running:
        server = running.enter_context(Server(scratch / str(seats)))
        sides = {
            side: seated(server, [prefix + name for name in names], seats, settings)
            for prefix, (side, settings) in zip(("", "typed-"), QUESTIONS.items(), strict=True)
        }
        if old:
            older = Server(scratch / f"old-{seats}")
            older.environment["PYTHONPATH"] = str(old.resolve())
            sides["old"] = seated(running.enter_context(older), names, seats, {})
        if seats <= MOST_PEARMUT_SEATS:
            port = running.enter_context(pearmut(programs, server, names, seats))
            users = [{"campaign_id": name, "user_id": f"u{seat}"} for name in names for seat in range(seats)]
            sides["Pearmut"] = port, [partial(rate_pearmut, user) for user in users]

        rounds: dict[str, list[tuple[float, list[float]]]] = {side: [] for side in sides}
        size = min(seats, SEATS_A_ROUND)
        for first in range(0, ROUNDS * size, size):
            for side, (port, tasks) in sides.items():
                rounds[side].append(run_tasks(port, tasks[first : first + size]))
    rates = {}
    for side, results in rounds.items():
        rates[side], times = sorted(results)[ROUNDS // 2]
        each = " ".join(f"{rate:.0f}" for rate, _ in results)
        p50, p95 = percentile(times, 50), percentile(times, 95)
        print(f"{seats:>5}  {side:<10} {rates[side]:>8.0f} {p50:>7.1f} {p95:>7.1f}  {each}", flush=True)
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seats", type=int, nargs="*", default=[8, 200, 2000])
    parser.add_argument("--old", type=Path, help="a checkout of other code, to time beside this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        programs = pearmut_programs(Path(scratch))
        print("seats  side       cycles/s  p50 ms  p95 ms  each round")
        rates = {seats: measure(Path(scratch), programs, seats, options.old) for seats in options.seats}
    for (seats, rate), side in product(rates.items(), QUESTIONS):
        if "Pearmut" in rate:
            print(f"{seats} seats, {side}: {rate[side] / rate['Pearmut']:.2f} times Pearmut")
        elif 200 in rates:
            print(f"{seats} seats, {side}: {rate[side] / rates[200][side]:.0%} of our rate at 200")


if __name__ == "__main__":
    main()
