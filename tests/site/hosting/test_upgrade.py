"""Opening a database that is empty, older or newer."""

import json
import shutil
import sqlite3
from contextlib import ExitStack, closing
from urllib.parse import urlencode

import pandas as pd
import pytest

from analysis import analyze
from analysis.config.files import read_config
from analysis.tables.bundle import FIRST_TABLES, read_bundle
from tests.support.annotator import StepForm
from tests.support.instances import FIRST_FORMAT, LIVED_IN, SECOND_FORMAT, lived_in, rows
from tests.support.needs import require
from tests.support.postgres import Postgres, free_port
from tests.support.server import Server, fetch, wait_for

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
FORGET_A_MIGRATION = "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'"
FROM_THE_FUTURE = "INSERT INTO django_migrations VALUES (NULL, 'studies', '9999_later', '2099-01-01')"


def copy_with(name, target, script=""):
    target.parent.mkdir(exist_ok=True)
    shutil.copyfile(FIRST_FORMAT / name, target)
    with closing(sqlite3.connect(target)) as database:
        database.executescript(script)
    return target


def has_sessions(file):
    with closing(sqlite3.connect(file)) as database:
        return bool(database.execute("PRAGMA table_info(django_session)").fetchall())


def check_export(instance):
    instance.run("export", "first-simulated", "--out", "export")
    kept, exported = read_bundle(FIRST_FORMAT / "bundle"), read_bundle(instance.folder / "export")
    assert kept.manifest["simulated"] and exported.manifest["simulated"]
    assert len(kept.ratings) == len(pd.read_csv(FIRST_FORMAT / "bundle/ratings.csv")) > 0
    for table in ("ratings", "trials", "annotators", "pairs", "scores"):
        expected = getattr(kept, table)
        pd.testing.assert_frame_equal(getattr(exported, table)[expected.columns], expected)


def test_a_database_of_the_first_format_is_backed_up_and_then_migrated(tmp_path):
    database = copy_with("database.sqlite3", tmp_path / "data/pairjury.sqlite3", FORGET_A_MIGRATION)
    check_export(Server(tmp_path))
    [before] = (tmp_path / "data/backups").iterdir()
    assert has_sessions(database) and not has_sessions(before)


def test_a_backup_of_the_first_format_is_restored_and_left_as_it_was(tmp_path):
    backup = copy_with("backup.sqlite3", tmp_path / "old.sqlite3", FORGET_A_MIGRATION)
    instance = Server(tmp_path)
    instance.run("restore", backup)
    check_export(instance)
    assert not has_sessions(backup)


def test_a_lived_in_instance_keeps_its_answers_files_and_started_pages(tmp_path):
    instance = lived_in(tmp_path)
    pages = "SELECT response_a_html FROM studies_pair ORDER BY id"
    before, uploads = (
        rows(instance.database, pages),
        rows(instance.database, "SELECT content FROM studies_sourcefile"),
    )
    instance.run("export", "halfway", "--out", "export")
    kept, exported = read_bundle(LIVED_IN / "bundle"), read_bundle(tmp_path / "export")
    for name in FIRST_TABLES:
        expected = kept.tables[name]
        if name in ("ratings", "trials"):
            expected = expected[expected["annotator"] != "a003"].reset_index(drop=True)  # They withdrew.
        pd.testing.assert_frame_equal(exported.tables[name][expected.columns], expected)
    assert rows(instance.database, "SELECT content FROM studies_filepart ORDER BY file_id") == uploads
    after, started = rows(instance.database, pages), len(before) // 2
    assert after[:started] == before[:started]
    assert all(
        "2*5=10" not in old and "2*5=10" in new
        for [old], [new] in zip(before[started:], after[started:], strict=True)
    )
    rules = "SELECT DISTINCT built ->> '$.quality.exclude_rushed', built ->> '$.quality.start_minutes'"
    assert rows(instance.database, f"{rules} FROM studies_study") == [(0, 30)]
    assert not kept.manifest["settings"]["quality"]["exclude_rushed"]
    paid = "SELECT DISTINCT state, paid_round FROM studies_sitting WHERE paid_round"
    assert rows(instance.database, paid) == [("finished", 1)]
    assert read_config(LIVED_IN / "study.toml").recruiting.completion_code == "SAMPLE"


def test_a_study_half_way_through_carries_on_with_its_token_and_its_queued_job(tmp_path, database_url):
    stored = LIVED_IN / "backup.sqlite3"
    [[link]] = rows(stored, "SELECT token FROM studies_sitting WHERE pseudonym = 'a006'")
    [[key]] = rows(stored, "SELECT key FROM authtoken_token")
    instance = Server(tmp_path, database_url=database_url) if database_url else lived_in(tmp_path)
    if database_url:
        instance.run("restore", stored)

    def api(path):
        return json.loads(
            instance.get(f"/api/v1/studies/halfway/{path}", {"Authorization": f"Token {key}"}).text
        )

    with instance:
        before, positions = api("ratings/?annotator=a006")["results"], []
        while (form := StepForm(instance.get(f"/a/{link}/").text)).action:
            positions.append(form.hidden["position"])
            fetch(instance.port, form.action, FORM, "POST", urlencode(form.filled(5)))
        assert positions == ["5", "6", "7", "8"]
        assert api("ratings/?annotator=a006&counted=true")["results"][0] == before[0] | {"counted": True}
        wait_for(lambda: api("jobs/?kind=rescore")["results"][0]["status"] == "done")
        assert {"bleu", "mine"} <= api("scores/")["results"][0].keys()


@pytest.mark.parametrize("name", ["database.sqlite3", "backup.sqlite3"])
def test_an_instance_of_the_second_format_exports_what_it_did_then(tmp_path, name):
    instance = Server(tmp_path)
    if name == "backup.sqlite3":
        instance.run("restore", SECOND_FORMAT / name)
    else:
        (tmp_path / "data").mkdir()
        shutil.copyfile(SECOND_FORMAT / name, tmp_path / "data/pairjury.sqlite3")
    instance.run("export", "second-simulated", "--out", "export", "--survey")
    kept, exported = read_bundle(SECOND_FORMAT / "bundle"), read_bundle(tmp_path / "export")
    assert {"judges", "decisions", "response_scores"} <= kept.tables.keys()
    for table, expected in kept.tables.items():
        assert len(expected)
        pd.testing.assert_frame_equal(exported.tables[table][expected.columns], expected)


def test_the_bundle_and_settings_of_the_second_format_open():
    ratings = pd.read_csv(SECOND_FORMAT / "bundle/ratings.csv").query("counted and kind == 'main'")
    means = analyze(SECOND_FORMAT / "bundle").pair_means.query("scale == 'sure'").set_index("pair_id")
    assert means["mean"].to_dict() == pytest.approx(ratings.groupby("pair_id")["sure"].mean().to_dict())
    config = read_config(SECOND_FORMAT / "study.toml")
    assert [scale.type for scale in config.scales] == ["preference", "points", "slider", "choice", "text"]
    assert (len(config.gold), len(config.survey)) == (2, 1)


@pytest.mark.parametrize("command", ["serve", "restore"])
def test_what_a_newer_release_wrote_is_refused(tmp_path, command):
    newer = copy_with("database.sqlite3", tmp_path / "data/pairjury.sqlite3", FROM_THE_FUTURE)
    arguments = ["--port", free_port()] if command == "serve" else [newer, "--data", "other"]
    done = Server(tmp_path).run(command, *arguments, check=False)
    assert done.returncode == 1 and "newer pairjury" in done.stderr


@pytest.mark.parametrize("postgres", [False, True])
def test_two_first_starts_at_once_both_succeed(tmp_path, postgres):
    require(Postgres.available() or not postgres, "PostgreSQL")
    with ExitStack() as running:
        instance = Server(tmp_path, database_url=running.enter_context(Postgres()).url if postgres else "")
        racers = [instance.spawn("user", "add", name, "--no-password") for name in ("first", "second")]
        assert [racer.wait() for racer in racers] == [0, 0], instance.log


def test_an_unreachable_database_is_named_without_its_password(tmp_path):
    instance = Server(tmp_path, database_url=f"postgresql://me:hunter2@127.0.0.1:{free_port()}/none")
    error = instance.run("status", check=False).stderr
    assert error.startswith("Error: The database of PAIRJURY_DATABASE_URL") and "refused" in error
    assert "hunter2" not in error
