"""From an upload to an open study."""

from datetime import timedelta

import pytest
from django.utils import timezone

from analysis.limits import MAX_UPLOAD_BYTES, RATES
from annotation_site.studies.models import Job, Study
from annotation_site.studies.services.setup import build
from tests.support.api import file, responses
from tests.support.researcher import run_jobs
from tests.support.studies import SMALL, join, make_study

NO_MODELS = {"design.stratify_by": "jaccard", "include": "jaccard"}


@pytest.fixture
def draft(ada):
    ada.send("/new/", "create", {"name": "pilot", "files": responses()})
    return Study.objects.get()


def requested():
    return Study.objects.get(name="pilot").requested


def test_a_bad_upload_names_its_row_keeps_the_form_and_stores_nothing(ada):
    broken = file("r.jsonl", '{"prompt": "a", "response": "b"}\n{"prompt": "a", "resp\n')
    ada.send("/new/", "create", {"name": "pilot", "files": broken}, status=422)
    assert "r.jsonl, row 2" in ada.text
    assert ada.forms["create"]["name"] == ["pilot"]
    assert not Study.objects.exists()


def test_files_can_be_added_and_removed(ada, draft):
    ada.send("pilot/data/", "add", {"files": file("more.csv", "prompt,response\na,b\n")})
    ada.send("pilot/data/", "remove", {"file": draft.files.first().pk}).confirm()
    assert [each.name for each in draft.files.all()] == ["more.csv"]
    ada.send("pilot/data/", "remove", {"file": "²"}, status=404)


def test_a_large_upload_is_refused_before_it_is_read(ada):
    class Unreadable:
        def read(self, *size):
            raise AssertionError("the body was read")

        readline = read

    ada.get("/new/")
    ada.client.handler.enforce_csrf_checks = True
    request = {"CONTENT_LENGTH": str(MAX_UPLOAD_BYTES + 1), "wsgi.input": Unreadable()}
    response = ada.client.post("/new/", {"do": "create"}, **request)
    assert response.status_code == 413
    assert b"100 MB" in response.content


def test_uploads_are_throttled(ada, draft, monkeypatch):
    monkeypatch.setitem(RATES, "uploads", (1, 60))
    ada.send("pilot/data/", "add", {"files": responses()}, status=429)
    assert draft.files.count() == 1


def test_untouched_forms_set_nothing(ada, draft):
    for page, action in [
        ("data", "confirm"),
        ("design", "save"),
        ("wording", "save"),
        ("launch", "save"),
        ("questions", "rounds"),
    ]:
        ada.send(f"pilot/{page}/", action)
    draft.refresh_from_db()
    assert (draft.requested, draft.columns) == ({}, {})


def test_a_typed_number_is_set_even_if_it_is_the_default_and_an_emptied_one_is_unset(ada, draft):
    typed = {"design.main_pairs": "90", "quality.instructed_check": "true", "metrics.encoder": "one, two"}
    ada.send("pilot/design/", "save", typed | {"rounds": "paper"})
    before = requested()
    assert before["design"] == {"main_pairs": 90}
    assert before["metrics"] == {"encoder": ["one", "two"]}
    assert before["quality"] == {"instructed_check": True}
    assert len(before["rounds"]) == 2
    ada.send("pilot/design/", "save")
    assert requested() == before
    ada.send("pilot/design/", "save", dict.fromkeys(typed, "") | {"rounds": "one"})
    assert not any(requested().values())


@pytest.mark.parametrize("slip", ["-1", "many", "1e400", "2"])
def test_an_impossible_design_is_refused_and_kept_in_the_form(ada, draft, slip):
    ada.send("pilot/design/", "save", {"design.annotators": slip, "design.seed": "7"}, status=422)
    assert ada.forms["save"]["design.seed"] == ["7"]
    assert requested() == {}


def test_the_forecast_follows_the_form(ada, draft):
    # 60 x 2 / 4 main pairs and 8 controls; 3 + 38 / 2 minutes, twice; for four people at 15 an hour.
    form = "design.annotators=4&design.main_pairs=60&design.raters_per_pair=2&rounds=paper"
    ada.get(f"pilot/design/forecast/?{form}&seconds_per_pair=30&hourly_rate=15")
    for figure in ("Pairs per person</dt><dd>38", "Minutes per person</dt><dd>44", "Cost in all</dt><dd>44"):
        assert figure in ada.text
    assert "positive numbers" in ada.get("pilot/design/forecast/?seconds_per_pair=-1").text


def test_sharing_few_pairs_is_a_choice_at_the_same_cost(ada, draft):
    ada.send("pilot/design/", "save", {"sharing": "few shared", "design.compare": "bleu, rouge_l"})
    assert requested()["design"] == {"main_pairs": 210, "shared_pairs": 30, "compare": ["bleu", "rouge_l"]}
    for figure in ("Pairs per person</dt><dd>42", "name the two metrics (yours)"):
        assert figure in ada.get("pilot/design/").text
    ada.send("pilot/design/", "save", {"design.compare": "bleu"}, status=422)
    ada.send("pilot/design/", "save", {"sharing": "all shared", "design.compare": ""})
    assert not requested().get("design")


def test_a_failed_build_says_why_and_an_interrupted_one_can_be_retried(ada, draft):
    ada.send("pilot/design/", "save", NO_MODELS | {"design.main_pairs": "5000"}).send("pilot/pairs/", "build")
    assert "Waiting for the worker" in ada.text
    run_jobs()
    assert "design.main_pairs is 5,000" in ada.get("pilot/").text

    ada.send("pilot/design/", "save", {"design.main_pairs": "12"}).send("pilot/wording/", "save")
    job = Job.objects.first()
    Job.objects.filter(pk=job.pk).update(state="running", heard_at=timezone.now() - timedelta(minutes=1))
    assert "Interrupted" in ada.get("pilot/pairs/").text
    assert ada.client.get(f"/studies/pilot/jobs/{job.pk}/", headers={"HX-Request": "true"})["HX-Refresh"]
    ada.post(f"pilot/jobs/{job.pk}/", "retry")
    run_jobs()
    assert "12 main pairs" in ada.get("pilot/pairs/").text


@pytest.mark.parametrize(
    ("page", "change", "outcome"),
    [("launch", {"recruiting.service": "custom"}, "done"), ("design", {"design.seed": "1"}, "failed")],
)
def test_only_a_change_to_the_design_spoils_a_running_build(ada, draft, monkeypatch, page, change, outcome):
    draw = build.draw_blueprint

    def draw_while_the_researcher_edits(*arguments):
        ada.send(f"pilot/{page}/", "save", change)
        return draw(*arguments)

    monkeypatch.setattr(build, "draw_blueprint", draw_while_the_researcher_edits)
    ada.send("pilot/design/", "save", NO_MODELS).send("pilot/pairs/", "build")
    run_jobs()
    draft.refresh_from_db()
    assert draft.jobs.get().state == outcome
    assert (draft.config.recruiting.enabled, draft.config.design.seed) == (page == "launch", page == "design")


def test_rewording_keeps_the_pairs_and_the_attention_check(ada):
    study = make_study(owner=ada.user)
    pairs = list(study.pairs.values_list("pk"))
    ada.send("pilot/design/", "save")
    ada.send("pilot/wording/", "save", {"text.consent": "Yes?\r\nGood."})
    ada.send("pilot/questions/scale/?name=form", "save", {"labels": "1\r\n2\r\n3\r\n4\r\nThe same"})
    study.refresh_from_db()
    assert study.requested["text"] == {"consent": "Yes?\nGood."}
    assert (study.config.scales[2].labels[-1], study.config.scales[2].identical) == ("The same", 5)
    assert list(study.pairs.values_list("pk")) == pairs


def test_a_frozen_study_refuses_changes_with_the_reason(ada):
    study = make_study(owner=ada.user)
    join(study)
    attempts = [
        ("design", "save", {"design.seed": "1"}),
        ("wording", "save", {"text.consent": "Other"}),
        ("pairs", "swap", {"pair": study.pairs.first().name}),
        ("pairs", "build", {}),
        ("data", "add", {"files": responses()}),
        ("manage", "load", {"settings": file("study.toml", "[design]\nseed = 1")}),
    ]
    for page, action, fields in attempts:
        assert "frozen. Clone it" in ada.post(f"pilot/{page}/", action, fields, status=409).text
    ada.send("pilot/wording/", "save", {"title": "New", "text.contact": "Room 1"})
    study.refresh_from_db()
    assert (study.config.title, study.config.text.contact) == ("New", "Room 1")


def test_the_link_follows_the_recruiting_service(ada):
    study = make_study(owner=ada.user)
    ada.send("pilot/launch/", "save", {"recruiting.service": "prolific"}, status=422)
    assert "Prolific needs completion_code" in ada.text
    ada.send("pilot/launch/", "save", {"recruiting.service": "prolific", "recruiting.completion_code": "C1"})
    assert f"/s/{study.secret}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}" in ada.text
    assert "Only this computer" in ada.text
    assert "open" in ada.send("pilot/launch/", "close").forms


def test_personal_links(ada):
    study = make_study(owner=ada.user)
    ada.send("pilot/launch/", "invite", {"labels": "=1+1\r\n\r\nsecond"})
    links = [f"http://127.0.0.1:8000/s/{each.secret}/" for each in study.invitations.all()]
    assert ada.get("pilot/invitations.csv").text == f"label,link\n'=1+1,{links[0]}\nsecond,{links[1]}\n"


def test_a_study_starts_from_anothers_toml_or_as_its_clone(ada):
    study = make_study(owner=ada.user, title="Scenes")
    toml = ada.get("pilot/study.toml").response.content
    settings = file("study.toml", toml.decode())
    ada.send("/new/", "create", {"name": "again", "files": responses(), "settings": settings})
    assert Study.objects.get(name="again").requested == study.requested

    ada.send("pilot/manage/", "clone", {"name": "again"}, status=409).send("pilot/manage/", "clone")
    copy = Study.objects.get(name="pilot-copy")
    assert (copy.state, copy.seats.count()) == ("draft", SMALL["annotators"])
