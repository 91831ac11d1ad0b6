import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.chat_server import ChatServer
from tests.support.instances import LIVED_IN, lived_in, rows
from tests.support.needs import require
from tests.support.postgres import Postgres
from tests.support.server import Server


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """An instance with a row in every table, and `backup.sqlite3`, taken in the middle of a write."""
    instance = lived_in(tmp_path_factory.mktemp("original"))
    with ChatServer(lambda request: "3") as judge:
        instance.run("judge", "halfway", "--model", "stand-in", "--base-url", judge.url)
    texts = "name, prompt_id, model_a, model_b, response_a, response_b"
    rows(
        instance.database,
        f"INSERT INTO studies_rejectedpair (study_id, {texts}) "
        f"SELECT (SELECT MIN(id) FROM studies_study), {texts} FROM studies_pair LIMIT 1",
    )
    with closing(sqlite3.connect(instance.database)) as writer:
        writer.execute("DELETE FROM studies_rating")
        instance.run("backup", "backup.sqlite3")
    instance.backup = instance.folder / "backup.sqlite3"
    return instance


def contents(file):
    """Every row of every table, without bookkeeping. Any command empties the list of pending purges."""
    names = {name for [name] in rows(file, "SELECT name FROM sqlite_master WHERE type = 'table'")}
    tables = {}
    for name in names - {"sqlite_sequence", "django_migrations", "studies_pendingpurge"}:
        columns = sorted(column[1] for column in rows(file, f"PRAGMA table_info({name})"))
        stored = rows(file, f"SELECT {', '.join(f'[{column}]' for column in columns)} FROM {name}")
        tables[name] = sorted(([parsed(value) for value in row] for row in stored), key=repr)
    return tables


def parsed(value):
    """PostgreSQL reorders the keys of JSON."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        return json.dumps(json.loads(value), sort_keys=True)
    return value


def test_the_sample_has_a_row_in_every_table(original):
    """When this fails for a new table, have `original` fill it."""
    assert [name for name, stored in contents(original.backup).items() if not stored] == []


def test_every_row_survives_each_move_between_sqlite_and_postgres(original, tmp_path):
    require(Postgres.available(), "PostgreSQL")
    expected, backup = contents(original.backup), original.backup
    assert len(expected["studies_rating"]) == 93
    with Postgres() as postgres:
        second = postgres.new_database("second")
        # From SQLite, these steps go in all four directions.
        for step, url in enumerate(["", postgres.url, second, ""]):
            moved = Server(tmp_path / str(step), database_url=url)
            assert "draft, halfway, unstarted" in moved.run("restore", backup).stdout
            moved.run("backup", backup := tmp_path / f"{step}.sqlite3")
            assert contents(backup) == expected
            if url == second:
                moved.run("simulate", "unstarted")  # New rows must not be given the ids of restored ones.


def test_a_backup_that_the_first_release_wrote_with_a_token_is_restored(tmp_path):
    instance, [[token]] = (
        Server(tmp_path),
        rows(LIVED_IN / "backup.sqlite3", "SELECT key FROM authtoken_token"),
    )
    instance.run("restore", LIVED_IN / "backup.sqlite3")
    assert instance.run("user", "token", "owner").stdout.strip() == token


def test_a_backup_is_private_and_nothing_is_overwritten(original):
    before = original.backup.read_bytes()
    assert original.backup.stat().st_mode & 0o077 == 0
    assert "exists already" in original.run("backup", original.backup, check=False).stderr
    assert "would overwrite" in original.run("restore", original.backup, check=False).stderr
    assert original.backup.read_bytes() == before


@pytest.mark.parametrize("kept_bytes", [0, 100_000])
def test_a_damaged_backup_is_refused_and_makes_nothing(original, tmp_path, kept_bytes):
    (tmp_path / "cut").write_bytes(original.backup.read_bytes()[:kept_bytes])
    assert Server(tmp_path).run("restore", "cut", check=False).stderr.startswith("Error: cut is damaged")
    assert not (tmp_path / "data").exists()
