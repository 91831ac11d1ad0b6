"""An instance driven through the installed `pairjury` command, for tests and benchmarks."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

import tomli_w

from tests.support.postgres import free_port
from tests.support.responses import made_up_responses, without_models

COMMAND = Path(sys.executable).with_name("pairjury")


def wait_for(condition, seconds=90):
    """The first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} stayed false for {seconds} s")
        time.sleep(0.05)
    return result


def fetch(port, path, headers=None, method="GET", body=None):
    """The response from a port on loopback, with its `text`; None if nothing answers."""
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
    except (OSError, HTTPException):
        return None
    finally:
        connection.close()
    return response


class Server:
    """`with Server(folder) as server` serves. Keywords are settings: `public_url=` is PAIRJURY_PUBLIC_URL."""

    def __init__(self, folder, **settings):
        self.folder, self.port, self.process = Path(folder), free_port(), None
        self.folder.mkdir(parents=True, exist_ok=True)
        self.url, self.log_file = f"http://127.0.0.1:{self.port}", self.folder / "serve.log"
        settings = {"data": self.folder / "data", **settings}
        self.environment = os.environ | {f"PAIRJURY_{key.upper()}": str(v) for key, v in settings.items()}

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()

    def run(self, *arguments, check=True):
        done = subprocess.run(self._command(*arguments), **self._place(), capture_output=True, text=True)
        if check and done.returncode:
            raise RuntimeError(done.stderr)
        return done

    def spawn(self, *arguments):
        """A command in a process group of its own, writing to the log."""
        with self.log_file.open("a") as log:
            command = self._command(*arguments)
            return subprocess.Popen(command, **self._place(), stdout=log, stderr=log, start_new_session=True)

    def create(self, name, design, files=(), **settings):
        """A study that needs no model, of made-up responses unless given files. Returns its link's path."""
        (self.folder / "given.toml").write_text(tomli_w.dumps(without_models(design, **settings)))
        (self.folder / "responses.json").write_text(json.dumps(made_up_responses()))
        done = self.run("create", name, *(files or ["responses.json"]), "--config", "given.toml", "--json")
        return urlsplit(json.loads(done.stdout)["link"]).path

    def start(self):
        self.log_file.touch()
        announced = self.log.count("Serving ")
        self.process = self.spawn("serve", "--port", self.port)
        try:
            wait_for(lambda: self.log.count("Serving ") > announced or self.process.poll() is not None)
        except TimeoutError:
            self.kill()
            raise
        if self.process.poll() is not None:
            raise RuntimeError(self.log)
        return self

    def kill(self):
        """SIGKILL for every process of the server at once."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        wait_for(lambda: not self.get("/health"))

    def get(self, path, headers=None):
        return fetch(self.port, path, headers)

    @property
    def log(self):
        return self.log_file.read_text()

    def _command(self, *arguments):
        return [COMMAND, *map(str, arguments)]

    def _place(self):
        return {"cwd": self.folder, "env": self.environment}
