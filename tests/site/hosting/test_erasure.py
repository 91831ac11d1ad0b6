"""Deleted personal data must leave the files on disk too."""

import sqlite3
from contextlib import closing

from tests.support.instances import files_holding, lived_in, rows
from tests.support.server import fetch, wait_for

COMMENT = "Simulated comment"


def test_an_erasure_behind_a_reader_says_that_it_is_pending_and_the_next_command_finishes_it(tmp_path):
    instance = lived_in(tmp_path)
    instance.run("status")
    data = instance.database.parent
    assert any(name.startswith("before-upgrade") for name in files_holding(data, "halfway-through"))
    with closing(sqlite3.connect(instance.database)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM studies_participant").fetchall()
        assert "is pending" in instance.run("erase", "halfway", "halfway-through", "--yes").stdout
        reader.rollback()
        instance.run("status")
        assert files_holding(data, "halfway-through") == []
        assert "a001 is erased" in instance.run("erase", "halfway", "a001", "--yes").stdout
        assert files_holding(data, COMMENT) == []


def test_a_running_server_finishes_deleting_a_study_once_the_reader_has_left(tmp_path):
    instance = lived_in(tmp_path)
    rows(instance.database, "DELETE FROM django_tasks_database_dbtaskresult")
    headers = {"Authorization": f"Token {instance.run('user', 'token', 'owner').stdout.strip()}"}
    with instance, closing(sqlite3.connect(instance.database)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM studies_sitting").fetchall()
        reply = fetch(instance.port, "/api/v1/studies/halfway/?confirm=halfway", headers, "DELETE")
        assert reply.status == 202 and "still hold" in reply.text
        reader.rollback()
        wait_for(lambda: not reader.execute("SELECT * FROM studies_pendingpurge").fetchall())
        assert files_holding(instance.database.parent, COMMENT) == []
