import sqlite3
from contextlib import closing

import pytest

from tests.support.needs import require
from tests.support.postgres import Postgres
from tests.support.server import Server

DESIGN = {"annotators": 3, "main_pairs": 6, "raters_per_pair": 2, "halo_pairs": 1, "repeats": 1}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """An instance with simulated ratings, and `backup.sqlite3`, taken in the middle of someone's write."""
    instance = Server(tmp_path_factory.mktemp("original"))
    instance.create("pilot", DESIGN, title="Größe, 大小 and 100%s")
    instance.run("simulate", "pilot")
    with closing(sqlite3.connect(instance.folder / "data/pairjury.sqlite3")) as writer:
        writer.execute("DELETE FROM studies_rating")
        instance.run("backup", "backup.sqlite3")
    instance.backup = instance.folder / "backup.sqlite3"
    return instance


def export(instance):
    instance.run("export", "pilot-simulated", "--out", "export")
    return {file.name: file.read_bytes() for file in (instance.folder / "export").iterdir()}


def rows(file, statement):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(statement).fetchall()


def test_the_export_is_the_same_after_moving_to_postgres_and_back(original, tmp_path):
    require(Postgres.available(), "PostgreSQL")
    expected = export(original)
    assert expected["ratings.csv"].count(b"\n") > 24
    with Postgres() as postgres:
        moved = Server(tmp_path / "moved", database_url=postgres.url)
        assert "pilot, pilot-simulated" in moved.run("restore", original.backup).stdout
        assert export(moved) == expected
        moved.run("backup", tmp_path / "second.sqlite3")
        moved.run("simulate", "pilot")  # New rows must not be given the ids of restored ones.
    back = Server(tmp_path / "back")
    back.run("restore", tmp_path / "second.sqlite3")
    assert export(back) == expected
    studies = "SELECT name, secret, created_at FROM studies_study ORDER BY id"
    assert rows(back.folder / "data/pairjury.sqlite3", studies) == rows(original.backup, studies)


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
