"""Each feature beyond the default study, through each interface, at its usual size and at ten times that.

Usage: PAIRJURY_REFERENCE_DATA=DIR python benchmarks/features.py [TIMES...]
The usual size is 3,000 AlpacaEval responses, 90 pairs and 8 seats. Ratings are simulated, and models are a
stand-in that answers at once. No metric needs a model. A command's time includes its start-up, and a job's
runs from the request to the end of the job. Python's leaves out the imports.
"""

import inspect
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from http.cookiejar import CookieJar
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, Request, build_opener

import pandas as pd
import tomli_w
from study import write_inputs

import analysis
from analysis.config.kind_defaults import TEMPLATES
from tests.support.chat_server import ChatServer
from tests.support.layouts import RATING_LAYOUTS, simulated_ratings
from tests.support.responses import without_models
from tests.support.server import Server, wait_for

PASSWORD = "only for this benchmark"

# A feature, an interface, and the work to time.
Step = tuple[str, str, Callable[[], object]]


class Researcher:
    """Calls the API with a token, and sends the console's forms with a session."""

    def __init__(self, server: Server) -> None:
        self.server, self.cookies = server, CookieJar()
        self.opener = build_opener(HTTPCookieProcessor(self.cookies))
        self.token = server.run("user", "token", "researcher").stdout.strip()
        link = urlsplit(server.run("user", "link", "researcher").stdout.strip()).path[1:]
        self.opener.open(f"{server.url}/{link}").read()
        self.page(link, do="enter", name="researcher", password=PASSWORD, again=PASSWORD)

    def api(self, path: str, **fields: object) -> dict:
        return json.loads(self._post(f"api/v1/{path}", fields, {"Authorization": f"Token {self.token}"}))

    def page(self, path: str, **fields: object) -> bytes:
        csrf = next(cookie.value for cookie in self.cookies if "csrf" in cookie.name)
        return self._post(path, fields, {"X-CSRFToken": csrf})

    def job(self, study: str, start: Callable[..., object], path: str, /, **fields: object) -> None:
        start(path, **fields)
        address = f"{self.server.url}/api/v1/studies/{study}/jobs/"
        request = Request(address, headers={"Authorization": f"Token {self.token}"})

        def ended() -> dict | None:
            job = json.load(self.opener.open(request))["results"][0]
            return None if job["active"] else job

        if (job := wait_for(ended, 600))["status"] != "done":
            raise RuntimeError(job)

    def _post(self, path: str, fields: dict, headers: dict) -> bytes:
        body = urlencode(fields).encode()
        if any(isinstance(value, Path) for value in fields.values()):
            headers = headers | {"Content-Type": "multipart/form-data; boundary=cut-here"}
            body = b"".join(map(_part, fields, fields.values())) + b"--cut-here--"
        return self.opener.open(Request(f"{self.server.url}/{path}", body, headers)).read()


def _part(name: str, value: object) -> bytes:
    is_file = isinstance(value, Path)
    head = f'--cut-here\r\nContent-Disposition: form-data; name="{name}"'
    head += f'; filename="{value.name}"' if is_file else ""
    return f"{head}\r\n\r\n".encode() + (value.read_bytes() if is_file else str(value).encode()) + b"\r\n"


def imported_ratings(me: Researcher, times: int) -> Iterator[Step]:
    feature, folder = "Report on a Label Studio export", me.server.folder
    export = RATING_LAYOUTS["Label Studio JSON"](simulated_ratings(90 * times))
    (file := folder / export.name).write_bytes(export.content)
    yield feature, "Python", partial(analysis.analyze, file, out=folder / "python")
    yield feature, "Command", partial(me.server.run, "analyze", file, "--out", "command")
    yield feature, "API", partial(me.job, "api", me.api, "imports/", name="api", ratings=file)

    def upload_and_confirm() -> None:
        me.page("import/", do="upload", name="page", ratings=file)
        me.job("page", me.page, "studies/page/data/", do="confirm")

    yield feature, "Page", upload_and_confirm


def kind_of_study(me: Researcher, times: int, kind: str) -> Iterator[Step]:
    run, folder = me.server.run, me.server.folder
    design = {"annotators": 8 * times, "main_pairs": 90 * times} | TEMPLATES[kind].get("design", {})
    settings = without_models(design, scales=TEMPLATES[kind]["scales"])
    (config := folder / f"{kind}.toml").write_text(tomli_w.dumps(settings))
    responses, name = folder / "responses.jsonl", f"{kind}-api"
    feature = f"Create a {kind} study"
    yield feature, "Command", partial(run, "create", kind, responses, "--config", config)
    yield feature, "API", partial(me.job, name, me.api, "studies/", name=name, files=responses, config=config)
    yield f"Simulate a {kind} study", "Command", partial(run, "simulate", kind)
    feature, name = f"Report on a {kind} study", f"{kind}-simulated"
    yield feature, "Command", partial(run, "report", name, "--out", kind)
    yield (
        feature,
        "Python",
        partial(analysis.analyze, folder / kind / "bundle", out=folder / f"{kind}-python"),
    )
    yield feature, "API", partial(me.job, name, me.api, f"studies/{name}/reports/")
    yield feature, "Page", partial(me.job, name, me.page, f"studies/{name}/results/", do="report")


def models(me: Researcher, times: int) -> Iterator[Step]:
    """Each interface asks a model of another name, since replies are kept."""
    run, folder = me.server.run, me.server.folder
    endpoints = {"endpoints": folder / "endpoints.toml"}
    prompts = folder / "prompts.csv"
    prompts.write_text("prompt\n" + "".join(f"Prompt {number}\n" for number in range(100 * times)))
    feature = "Generate 10 samples for 100 prompts"
    yield feature, "Python", partial(analysis.generate, prompts, "python", samples=10, **endpoints)
    yield (
        feature,
        "Command",
        partial(run, "generate", prompts, "--model=command", "--samples=10", "--out=a.jsonl"),
    )
    feature, name = "Judge a preference study", "preference-simulated"
    yield feature, "Python", partial(analysis.judge, folder / "preference/bundle", "python", **endpoints)
    yield feature, "Command", partial(run, "judge", name, "--model=command")
    yield feature, "API", partial(me.job, name, me.api, f"studies/{name}/judges/", models="api")
    yield (
        feature,
        "Page",
        partial(me.job, name, me.page, f"studies/{name}/results/", do="judge", models="page"),
    )
    yield "Report with three judges", "Command", partial(run, "report", name, "--out", "judged")


def overlap(a: str, b: str) -> int:
    return len(set(a.split()) & set(b.split()))


def plugin(me: Researcher) -> Iterator[Step]:
    feature, responses = "Score all pairs by a plug-in", me.server.folder / "responses.jsonl"
    (me.server.folder / "mine.py").write_text(inspect.getsource(overlap))
    yield feature, "Python", partial(analysis.score, responses, ["overlap"], plugins=[overlap])
    options = ["--plugin=mine:overlap", "--only=overlap", "--out=scores.csv"]
    yield feature, "Command", partial(me.server.run, "score", responses, *options)


def upkeep(me: Researcher) -> Iterator[Step]:
    run, study, people = me.server.run, "quality-simulated", (f"a{number:03}" for number in count(1))
    yield "Erase a person", "Command", partial(run, "erase", study, next(people), "--yes")
    yield "Erase a person", "API", partial(me.api, f"studies/{study}/annotators/{next(people)}/erase/")
    yield "Back up all of the above", "Command", partial(run, "backup", "backup.sqlite3")
    yield "Restore it", "Command", partial(run, "restore", "backup.sqlite3", "--data", "restored")


def measure(times: int, folder: Path) -> dict[tuple[str, str], float]:
    write_inputs(times, folder)
    os.environ["PAIRJURY_CACHE"] = str(folder / "cache")
    server = Server(folder, endpoints=folder / "endpoints.toml")
    server.run("user", "add", "researcher", "--no-password")
    seconds = {}
    with ChatServer(lambda request: "1") as chat, server:
        listed = [{"model": name, "base_url": chat.url} for name in ("python", "command", "api", "page")]
        (folder / "endpoints.toml").write_text(tomli_w.dumps({"endpoints": listed}))
        me = Researcher(server)
        studies = (kind_of_study(me, times, kind) for kind in ("preference", "quality"))
        for steps in (imported_ratings(me, times), *studies, models(me, times), plugin(me), upkeep(me)):
            for feature, interface, work in steps:
                time.sleep(1)  # The job worker restarts after each job.
                started = time.perf_counter()
                work()
                seconds[feature, interface] = time.perf_counter() - started
                print(
                    f"{times:>3} x {seconds[feature, interface]:6.1f} s  {feature}: {interface}", flush=True
                )
    return seconds


if __name__ == "__main__":
    for name in analysis.__all__:
        getattr(analysis, name)  # Imports it.
    columns = {}
    for size in map(int, sys.argv[1:] or (1, 10)):
        with TemporaryDirectory() as scratch:
            columns[f"{size} x"] = measure(size, Path(scratch))
    print(pd.DataFrame(columns).unstack(sort=False).round(1).to_string(na_rep=""))
