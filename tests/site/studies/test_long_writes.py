"""Large changes go in short transactions, and still appear whole or not at all."""

import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.config.settings import StudyConfig
from analysis.errors import InputError
from analysis.tables.reader import Upload
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import Answer, FilePart, Item, Pair, Sitting, Study, Wave
from annotation_site.studies.services import batches, cleanup, simulation
from annotation_site.studies.services.fieldwork import answers
from annotation_site.studies.services.fieldwork.progress import find_progress
from annotation_site.studies.services.setup import drafts, files, lifecycle
from tests.support.annotator import Annotator
from tests.support.studies import fill, join, make_study, rate

pytestmark = pytest.mark.django_db(transaction=True)
only_sqlite = pytest.mark.skipif("config.getoption('--postgres')", reason="about SQLite alone")

LONG_WRITES = {
    "delete": lambda study: lifecycle.delete_study(study, None, study.name),
    "clone": lambda study: lifecycle.clone_study(study, "copy", None),
    "simulate": simulation.simulate,
}


@only_sqlite
@pytest.mark.parametrize("action", LONG_WRITES)
def test_another_writer_gets_its_turn_during_a_long_write(action, monkeypatch):
    study, turns = fill(make_study()), []

    def write_from_elsewhere(seconds):
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as other:
            turns.append(other.execute("BEGIN IMMEDIATE"))

    monkeypatch.setattr(batches, "SECONDS_PER_TRANSACTION", 0)
    monkeypatch.setattr(batches.time, "sleep", write_from_elsewhere)
    LONG_WRITES[action](study)
    assert len(turns) > 3


def test_a_deletion_that_was_cut_short_hides_the_study_and_is_finished_later(monkeypatch):
    other, study = fill(make_study("other")), make_study()
    token = rate(join(study), pairs=2).token
    with monkeypatch.context() as crashed:
        crashed.setattr(cleanup, "finish_deletions", lambda: None)
        lifecycle.delete_study(study, None, "pilot")
    with pytest.raises(NotFound):
        find_progress(token)
    lifecycle.check_name("pilot")
    cleanup.finish_deletions()
    assert list(Study.with_deleted.all()) == [other]
    assert (Wave.objects.count(), Answer.objects.count(), Item.objects.count()) == (1, 24, 24)


def test_a_study_that_cannot_be_made_leaves_no_rows(monkeypatch):
    study = make_study()
    before = [model.objects.count() for model in (Wave, Pair, FilePart)]
    monkeypatch.setattr(lifecycle, "check_name", lambda name: None)  # As when two people race for a name.
    with pytest.raises(Refused, match="already"):
        lifecycle.clone_study(study, study.name, None)
    assert [model.objects.count() for model in (Wave, Pair, FilePart)] == before


def test_a_file_of_several_parts_comes_back_whole(monkeypatch):
    monkeypatch.setattr(files, "PART_BYTES", 7)
    study, file = make_study(), Upload("more.csv", b"prompt,response\nA prompt,A response\n")
    drafts.add_files(study, [file])
    assert files.source_files(study)[-1].content == file.content
    assert not Pair.objects.exists()


@pytest.mark.parametrize("position", [3, 8])
def test_deleting_a_study_as_someone_answers_or_finishes_is_no_server_error(position, monkeypatch):
    study = make_study()
    person, advance = Annotator(f"/s/{study.secret}/").go_to(position), answers.advance

    def deleted_meanwhile(*arguments):
        lifecycle.delete_study(study, None, study.name)
        return advance(*arguments)

    monkeypatch.setattr(answers, "advance", deleted_meanwhile)
    assert person.submit().status == 404
    assert not Sitting.objects.exists()


@only_sqlite
def test_rating_needs_no_returning_clause_and_syncs_fully(monkeypatch):
    """Django supports SQLite from 3.31, and RETURNING came with 3.35."""
    for feature in ("can_return_columns_from_insert", "can_return_rows_from_bulk_insert"):
        monkeypatch.setattr(type(connection.features), feature, False)
        monkeypatch.delitem(vars(connection.features), feature, raising=False)
    with CaptureQueriesContext(connection) as queries:
        assert rate(join(make_study())).counted
    assert not [query for query in queries if "RETURNING" in query["sql"]]
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA fullfsync").fetchone() == (1,)


def test_a_large_file_is_read_in_another_process_with_the_same_errors(monkeypatch):
    monkeypatch.setattr(files, "LARGE_BYTES", 0)
    monkeypatch.setattr(files, "read_texts", None)  # This process must not call it.
    with pytest.raises(InputError, match=r"a\.csv: there is no response column"):
        files.check_texts([Upload("a.csv", b"prompt,notes\nA prompt,A note\n")], {}, StudyConfig())
