"""The client against a stand-in server, and local generation in batches against one prompt at a time.

Usage: python benchmarks/models.py [rate] [kills] [local]
"""

import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from process import COMMAND, run

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.chat_server import ChatServer

LATENCY = 0.2
LOCAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def command(folder: Path, server: ChatServer, prompts: int, concurrency: int) -> list[str]:
    (folder / "prompts.csv").write_text("prompt\n" + "".join(f"Prompt {n}\n" for n in range(prompts)))
    options = f"--model m --base-url {server.url} --samples 10 --concurrency {concurrency}"
    return [COMMAND, "generate", "prompts.csv", *options.split()]


def rate(folder: Path) -> dict[str, float]:
    arrivals = []

    def respond(request: dict) -> str:
        arrivals.append(time.perf_counter())
        time.sleep(LATENCY)
        return "A model-written response. " * 40

    with ChatServer(respond) as server:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        seconds, _ = run(command(folder, server, 500, 64), folder)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    calls, limit = len(arrivals), 64 / LATENCY
    return {
        "calls": calls,
        "% of the limit, first call to last": 100 * calls / (max(arrivals) + LATENCY - min(arrivals)) / limit,
        "% of the limit, whole process": 100 * calls / seconds / limit,
        "CPU ms a call, with start-up": 1000 * cpu / calls,
    }


def kills(folder: Path) -> dict[str, float]:
    draws = itertools.count()

    def respond(request: dict) -> str:
        time.sleep(0.02)
        return f"{request['messages'][0]['content']}: draw {next(draws)}"

    with ChatServer(respond) as server:
        arguments = command(folder, server, 40, 8)
        environment = os.environ | {"PAIRJURY_CACHE": f"{folder}/cache"}
        for kill in range(1, 6):
            process = subprocess.Popen(arguments, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            while len(server.requests) < 60 * kill:
                assert process.poll() is None
                time.sleep(0.005)
            process.kill()
            process.wait()
        run(arguments, folder)
    rows = [json.loads(line) for line in (folder / "responses.jsonl").read_text().splitlines()]
    assert len(rows) == len({(row["prompt_id"], row["sample"]) for row in rows}) == 400
    assert len({row["response"] for row in rows}) == 400
    assert all(row["response"].startswith(f"{row['prompt']}:") for row in rows)
    return {"responses": len(rows), "calls repeated, of at most 40": len(server.requests) - len(rows)}


def local(folder: Path) -> dict[str, float]:
    from analysis.llm.calls import Call
    from analysis.llm.endpoints import Endpoint
    from analysis.llm.local import LocalModel

    calls = [Call((f"Write a story about {number} foxes.",)) for number in range(2, 10)]
    seconds = {}
    for name, size in (("loop", 1), ("batched", 8)):
        model = LocalModel(
            Endpoint(name=name, model=LOCAL_MODEL, local=True, concurrency=size, max_tokens=16)
        )
        list(model.answer(calls[:1], lambda *_: None))  # Loads it.
        started = time.perf_counter()
        list(model.answer(calls, lambda *_: None))
        seconds[f"{name} s"] = time.perf_counter() - started
    return seconds | {"speed-up": seconds["loop s"] / seconds["batched s"]}


if __name__ == "__main__":
    for case in sys.argv[1:] or ["rate", "kills", "local"]:
        with tempfile.TemporaryDirectory() as scratch:
            found = {"rate": rate, "kills": kills, "local": local}[case](Path(scratch))
        print(case, {name: round(value, 1) for name, value in found.items()}, flush=True)
