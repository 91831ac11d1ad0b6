"""A study in two rounds, with Prolific's side played from its documented rules."""

import re
from datetime import timedelta
from html import unescape
from itertools import count
from urllib.parse import parse_qs, urlsplit

import pytest
from django.db.models import F
from typer.testing import CliRunner

from analysis.config.files import PAPER_ROUNDS
from annotation_site.cli import app
from annotation_site.cli import instance as cli_instance
from annotation_site.studies.models import Sitting
from annotation_site.studies.services.fieldwork.status import study_status
from annotation_site.web.links import study_link
from tests.support.annotator import Annotator
from tests.support.studies import gold, make_study

pytestmark = pytest.mark.django_db
RECRUITING = {
    "service": "prolific",
    "round_codes": ["ROUND1"],
    "completion_code": "ROUND2",
    "screen_out_code": "SCREEN",
    "no_consent_code": "RETURN",
}
DESIGN = {"annotators": 3, "main_pairs": 3, "raters_per_pair": 2, "halo_pairs": 0, "repeats": 0}


class ProlificStudy:
    """One study there, with a completion code of its own. Only a completed submission keeps its place."""

    sessions = count()

    def __init__(self, link, completion_code):
        self.link, self.places, self.submissions = link, 0, {}
        self.outcomes = {completion_code: "completed", "SCREEN": "screened out", "RETURN": "returned"}

    def ids(self, outcome):
        return [name for name, ended in self.submissions.items() if ended == outcome]

    def send(self, name, behaviour):
        """Each submission is in a new browser. One that never comes back with a code times out."""
        assert name not in self.submissions
        link = self.link.replace("{{%PROLIFIC_PID%}}", name)
        person = Annotator(f"{link}&STUDY_ID=1&SESSION_ID={next(self.sessions)}")
        behaviour(person)
        if found := re.search(r'href="(https://app.prolific.com/submissions/complete[^"]*)"', person.html):
            [code] = parse_qs(urlsplit(unescape(found[1])).query)["cc"]
            assert code == person.code
            self.submissions[name] = self.outcomes[code]  # A code that this study lacks fails the test.
        else:
            self.submissions[name] = "timed out"
            pass_time(hours=1)

    def add_places(self, places, crowd):
        self.places += places
        while len(self.ids("completed")) < self.places:
            self.send(*next(crowd))


def pass_time(**amount):
    gone = timedelta(**amount)
    Sitting.with_applicants.update(due_at=F("due_at") - gone, idle_at=F("idle_at") - gone)


def works(person):
    person.finish()


def declines(person):
    person.post(person.form.action.replace("/?", "/decline/?"))


def fails_the_test(person):
    while person.form.action:
        person.submit(1)


def withdraws(person):
    person.go_to(2).post(person.form.action + "withdraw/")


def walks_away(person):
    person.go_to(2)


def fails_the_catch_pairs(person):
    fails_the_test(person.go_to(1))


def payments(*options):
    return CliRunner().invoke(app, ["payments", "pilot", *options], catch_exceptions=False).stdout.split()


def test_every_seat_ends_counted_and_everyone_who_worked_is_on_the_right_lists(monkeypatch):
    monkeypatch.setattr(cli_instance, "open_instance", lambda: None)
    test = [gold(number, qualification=True) for number in range(2)]
    study = make_study(design=DESIGN, rounds=PAPER_ROUNDS, recruiting=RECRUITING, gold=test)
    first, second = ProlificStudy(study_link(study), "ROUND1"), ProlificStudy(study_link(study), "ROUND2")
    unpaid = [(f"{act.__name__}{n}", act) for act in (declines, withdraws, walks_away) for n in range(3)]
    crowd = iter(
        [
            ("steady1", works),
            *unpaid,
            ("screened", fails_the_test),
            ("careless", fails_the_catch_pairs),
            ("lapses", works),
            *((f"steady{n}", works) for n in range(2, 9)),
        ]
    )

    first.add_places(3, crowd)
    assert payments("--round", "1") == first.ids("completed") == ["steady1", "careless", "lapses"]
    assert payments("--allow", "2") == ["steady1", "lapses"]
    first.add_places(1, crowd)  # For the person who was excluded.
    assert payments() == []

    pass_time(hours=24)
    for name in payments("--allow", "2"):
        second.send(name, walks_away if name == "lapses" else works)
    assert study_status(study).counted == 2
    first.add_places(1, crowd)  # For the person who timed out.
    pass_time(hours=24)
    for name in set(payments("--allow", "2")) - set(second.submissions):
        second.send(name, works)

    status = study_status(study)
    assert (status.state, status.counted) == ("finished", 3)
    assert payments("--round", "1") == first.ids("completed")
    assert payments("--round", "2") == payments() == second.ids("completed")
    assert second.ids("completed") == ["steady1", "steady2", "steady3"]
    assert payments("--screened-out", "--bonus", "0.2") == ["screened,0.20"]
    assert first.ids("screened out") == ["screened"]
    assert (len(first.ids("returned")), len(first.ids("timed out"))) == (6, 3)
