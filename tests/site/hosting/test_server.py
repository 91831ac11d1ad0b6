import json
import os
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from random import Random

import pandas as pd
import pytest

from annotation_site.studies.services.results.export import ANSWERS_EXPORTED_AT_ONCE
from annotation_site.studies.services.setup.lifecycle import BYTES_CLONED_AT_ONCE
from tests.support.annotator import rate_over_http
from tests.support.responses import made_up_responses
from tests.support.server import Server, fetch, wait_for
from tests.support.simulated_ratings import SCALES

QUEUE_A_JOB = """
from annotation_site.studies.jobs import Study, start_job
start_job(Study.objects.get(), "review")
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("serve"))
    server.link = server.create("pilot", {})
    return server


def living(leader):
    """{process id: niceness} in the process group that a command leads."""
    table = subprocess.check_output(["ps", "-Ao", "pgid=,pid=,nice=,stat="], text=True)
    rows = (line.split() for line in table.splitlines())
    return {
        int(pid): nice for group, pid, nice, state in rows if int(group) == leader.pid and state[0] != "Z"
    }


def job_worker(leader):
    return next((pid for pid, nice in living(leader).items() if int(nice) > os.nice(0)), None)


def query(server, statement):
    with closing(sqlite3.connect(server.folder / "data/pairjury.sqlite3")) as database:
        return database.execute(statement).fetchall()


def test_serve_keeps_links_out_of_its_log_and_ctrl_c_stops_everything_quietly(server):
    with server:
        wait_for(lambda: f"{server.url}/enter/" in server.log)
        assert server.link not in server.log
        assert 'id="step"' in server.get(server.link).text

        second = server.run("serve", "--port", server.port, check=False)
        assert second.returncode == 1 and "already in use. Choose another --port" in second.stderr

        os.killpg(server.process.pid, signal.SIGINT)
        assert server.process.wait(30) == 0
        wait_for(lambda: not living(server.process))
    assert "Traceback" not in server.log


def test_a_failure_is_logged_without_the_link_or_the_visitor_and_sigterm_stops_everything(server):
    with server:
        wait_for(lambda: server.log.endswith("\n") and "/enter/" in server.log.splitlines()[-1])
        announced = len(server.log)
        query(server, "ALTER TABLE studies_invitation RENAME TO mislaid")
        status = server.get(server.link, {"X-Forwarded-For": "203.0.113.7"}).status
        query(server, "ALTER TABLE mislaid RENAME TO studies_invitation")
        server.process.terminate()
        assert (status, server.process.wait(30)) == (503, 0)
        wait_for(lambda: not living(server.process))
    log = server.log[announced:]
    assert "no such table" in log and "/s/[secret]/" in log
    assert not any(private in log for private in (server.link, "203.0.113.7", "127.0.0.1"))


def test_killing_the_parent_leaves_no_orphan(server):
    with server:
        wait_for(lambda: job_worker(server.process))
        server.process.kill()
        wait_for(lambda: not living(server.process))
        assert server.get("/health") is None


def test_a_dead_job_worker_is_replaced_and_each_job_gets_a_new_process(server):
    worker = server.spawn("worker")
    try:
        first = wait_for(lambda: job_worker(worker))
        os.kill(first, signal.SIGKILL)
        second = wait_for(lambda: (pid := job_worker(worker)) != first and pid)
        server.run("manage", "shell", "-c", QUEUE_A_JOB)
        wait_for(lambda: second not in living(worker))
        assert query(server, "SELECT state FROM studies_job") == [("done",)]
    finally:
        worker.terminate()
    assert worker.wait(30) == 0


def test_a_crowd_at_once_is_stored_whole_and_a_large_study_is_downloaded_and_cloned(tmp_path, database_url):
    server = Server(tmp_path, database_url=database_url)
    padded = tmp_path / "padded.json"
    padded.write_text(json.dumps(made_up_responses()) + " " * BYTES_CLONED_AT_ONCE)
    link = server.create("crowd", {"annotators": 26, "main_pairs": 39, "raters_per_pair": 26}, [padded])
    server.run("user", "add", "ada", "--no-password")
    token = {"Authorization": f"Token {server.run('user', 'token', 'ada').stdout.strip()}"}
    with server:
        with ThreadPoolExecutor(8) as people:
            sent = list(people.map(lambda seed: rate_over_http(server, link, Random(seed)), range(26)))
        download = server.get("/api/v1/studies/crowd/exports/ratings.csv", token).text
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        clone = partial(fetch, server.port, "/api/v1/studies/crowd/clone/", token | form, "POST", "name=copy")
        assert [clone().status, clone().status] == [201, 409]
    server.run("export", "crowd", "--out", "export")

    assert download == (tmp_path / "export/ratings.csv").read_bytes().decode()
    ratings = pd.read_csv(tmp_path / "export/ratings.csv")
    assert len(ratings) > ANSWERS_EXPORTED_AT_ONCE
    stored = [sorted(map(tuple, own[SCALES].to_numpy())) for _, own in ratings.groupby("annotator")]
    assert sorted(stored) == sorted(
        sorted(tuple(int(each[s]) for s in SCALES) for each in own) for own in sent
    )
