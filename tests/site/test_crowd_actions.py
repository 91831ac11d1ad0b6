"""Links, exclusions, payment lists and the survey's export, through the console, the API and the commands."""

from io import BytesIO
from zipfile import ZipFile

import pytest
from typer.testing import CliRunner

from analysis.config.files import PAPER_ROUNDS
from annotation_site.cli import app
from annotation_site.cli import instance as cli_instance
from annotation_site.studies.models import Study
from annotation_site.studies.services.fieldwork import decisions, recruiting
from annotation_site.studies.services.setup import editing
from annotation_site.web.links import study_link
from tests.support.annotator import Annotator
from tests.support.api import Script
from tests.support.researcher import Researcher
from tests.support.studies import fill, gold, join, make_study, rate

pytestmark = pytest.mark.django_db
PROLIFIC = {"service": "prolific", "completion_code": "DONE1"}


@pytest.fixture
def ada():
    return Researcher("ada")


@pytest.fixture
def bo():
    return Script("bo")


@pytest.fixture
def shared(ada, bo):
    def make(**settings):
        study = make_study(owner=ada.user, **settings)
        study.collaborators.add(bo.user)
        return study

    return make


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setattr(cli_instance, "open_instance", lambda: None)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_each_door_replaces_the_link_and_revokes_a_personal_one(shared, ada, bo, command):
    study = shared()
    first, second, _, kept = recruiting.invite(study, ["first", "second", "third", "kept"])
    links = [study_link(study)]

    for replace in (
        lambda: ada.send("pilot/launch/", "replace_link").confirm().text,
        lambda: bo.post("pilot/replace-link/")["link"],
        lambda: command("revoke", "pilot", "third", "--study-link").stdout,
    ):
        reply = replace()
        links.append(study_link(Study.objects.get()))
        assert links[-1] in reply
    ada.send("pilot/launch/", "revoke", {"invitation": first.pk}).confirm()
    bo.send("DELETE", f"pilot/invitations/{second.pk}/", status=204)

    assert [Annotator(link).status for link in links] == [404, 404, 404, 200]
    assert [row["id"] for row in bo.rows("pilot/invitations/")] == [kept.pk]


def test_each_door_excludes_several_people(shared, ada, bo, command):
    study = fill(shared())
    for exclude in (
        lambda: ada.send("pilot/annotators/", "exclude", {"annotator": ["a001", "a003"], "reason": "twins"}),
        lambda: bo.post("pilot/exclusions/", {"annotators": ["a001", "a003"], "reason": "twins"}),
        lambda: command("exclude", "pilot", "a001", "a003", "--reason", "twins"),
    ):
        exclude()
        assert list(study.sittings.values_list("counted", flat=True)) == [False, True, False]
        assert study.events.last().reason == "twins"
        for pseudonym in ("a001", "a003"):
            decisions.reinstate(study, pseudonym, "", None)


def test_each_door_gives_the_lists_by_round_and_names_who_is_missing(shared, ada, bo, command):
    study = shared(rounds=PAPER_ROUNDS, recruiting=PROLIFIC)
    assert "Round 1 ends with the code" in ada.get("pilot/launch/").text
    ada.send("pilot/launch/", "save", {"recruiting.round_codes": "FIRST"})
    assert bo.get("pilot/payments/")["codes"] == []
    for name in ("stays", "excluded", "erased"):
        rate(join(study, name), pairs=8)
    decisions.exclude(study, "excluded", "", None)
    assert "off the payment lists" in ada.get("pilot/annotators/a003/").text
    assert "off the payment lists" in command("erase", "pilot", "erased", "--yes").stderr

    for address, expected in {
        "approvals.txt?round=1": "stays\nexcluded\n",
        "bonuses.txt?round=1&amount=2": "stays,2.00\nexcluded,2.00\n",
        "allow-list.txt?round=2": "stays\n",
        "approvals.txt": "",
    }.items():
        assert (
            ada.get(f"pilot/{address}").text == bo.download(f"pilot/payments/{address}").decode() == expected
        )
    [note] = bo.get("pilot/payments/")["unlisted"]
    assert note.startswith("Not on the list: a003, erased")
    assert note in ada.get("pilot/annotators/").text
    assert note in command("payments", "pilot", "--round", 1).stderr
    assert "follows a wait" in ada.get("pilot/allow-list.txt?round=1", status=422).text
    assert "no code" in bo.get("pilot/payments/approvals.txt", status=400, round=3)


def test_each_door_exports_the_survey_only_on_request(shared, ada, bo, command, tmp_path):
    study = shared(survey=[{"name": "job", "type": "text"}], gold=[gold(1)])
    person = Annotator(study_link(study)).submit()
    person.post(person.form.action, person.form.hidden | {"job": "baker"}).finish()
    assert "Gold items" in ada.get("pilot/annotators/a001/").text

    for asked in (False, True):
        query = "?survey=true" * asked
        command("export", "pilot", "--out", tmp_path, *["--survey"] * asked)
        zips = (
            ada.get(f"pilot/bundle.zip{query}").response.content,
            bo.download(f"pilot/exports/bundle.zip{query}"),
        )
        tables = [ZipFile(BytesIO(each)).read("annotators.csv") for each in zips]
        assert [b"baker" in each for each in [*tables, (tmp_path / "annotators.csv").read_bytes()]] == [
            asked
        ] * 3


def test_a_clone_by_command_can_be_given_its_own_codes(shared, command, tmp_path):
    shared(recruiting=PROLIFIC)
    (tmp_path / "own.toml").write_text('[recruiting]\nservice = "prolific"\ncompletion_code = "DONE2"')

    assert "codes belong to pilot" in command("clone", "pilot", "bare").stderr
    command("clone", "pilot", "main", "--recruiting", tmp_path / "own.toml")

    codes = {study.name: study.config.recruiting.completion_code for study in Study.objects.all()}
    assert codes == {"pilot": "DONE1", "bare": "", "main": "DONE2"}


def test_gold_answers_follow_a_scale_that_is_renamed_or_removed():
    study = make_study(gold=[gold(1, overall=5, form=2)])

    editing.change_scale(study, "overall", {"name": "whole"})
    editing.remove_scale(study, "form")

    assert study.config.gold[0].answers == {"whole": [5]}


def test_the_wording_page_shows_the_defaults_that_annotators_will_read(shared, ada):
    shared(recruiting=PROLIFIC, survey=[{"name": "job", "type": "text"}], gold=[gold(1, qualification=True)])
    shown = ada.get("pilot/wording/").text
    assert all(words in shown for words in ("may time you out", "answers about yourself", "test comes first"))
