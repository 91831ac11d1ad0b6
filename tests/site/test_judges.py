"""Model judges on a stored study, through the command, the console and the API."""

import zlib
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import analysis
from analysis.errors import InputError
from analysis.tables.bundle import bundle_files, write_bundle
from annotation_site.cli import app
from annotation_site.cli import instance as cli_instance
from annotation_site.studies.models import Job, Judge, JudgedPair, Study
from annotation_site.studies.services.results.export import export_study
from annotation_site.studies.services.setup import drafts, lifecycle, waves
from tests.support.api import Script
from tests.support.chat_server import ChatServer, error
from tests.support.researcher import Researcher, run_jobs
from tests.support.studies import fill, make_study

pytestmark = pytest.mark.django_db(transaction=True)
KEY = "sk-only-for-this-test"
# Six main pairs, a halo pair and two catch pairs, in two orders, on three scales.
PAIRS, ROWS, QUESTIONS = 9, 18, 54
# A catch pair reads the same in both orders.
CALLS = 48


def by_the_text(request):
    """The same question gets the same answer from every model. Some answers cannot be read."""
    return ["1", "2", "3", "4", "5", "Hm"][zlib.crc32(request["messages"][0]["content"].encode()) % 6]


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with ChatServer(lambda request: "3") as server:
        entry = f'[[endpoints]]\nbase_url = "{server.url}"\napi_key_env = "JUDGE_KEY"\nmodel = '
        Path(tmp_path, "listed.toml").write_text("".join(f'{entry}"{name}"\n' for name in ("a", "b/1", "c")))
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("PAIRJURY_ENDPOINTS", str(tmp_path / "listed.toml"))
        monkeypatch.setenv("PAIRJURY_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("JUDGE_KEY", KEY)
        yield server


@pytest.fixture
def ada():
    return Researcher("ada")


@pytest.fixture
def bo():
    return Script("bo")


@pytest.fixture
def study(ada, bo):
    study = make_study(owner=ada.user)
    study.collaborators.add(bo.user)
    return study


@pytest.fixture
def judge(monkeypatch):
    monkeypatch.setattr(cli_instance, "open_instance", lambda: None)
    return lambda *words: CliRunner().invoke(app, ["judge", *words], catch_exceptions=False).stdout


def test_the_three_doors_store_what_judging_the_export_gives_and_change_nothing_else(
    study, ada, bo, judge, server
):
    server.respond = by_the_text
    fill(study)
    before, payments = bundle_files(export_study(study)), bo.get("pilot/payments/")
    sittings = list(study.sittings.values())

    assert f"Stored {ROWS} rows" in judge("pilot", "--model", "c", "--out", "c.csv")
    ada.send("pilot/results/", "judge", {"models": ["b/1"]})
    run_jobs()
    assert bo.wait(bo.post("pilot/judges/", {"models": ["a"]}, 202))["status"] == "done"

    bundle = export_study(study)
    expected = analysis.judge(bundle, ["a", "b/1", "c"])
    pd.testing.assert_frame_equal(bundle.judges, expected)
    assert len(expected) == 3 * ROWS and expected["overall"].nunique() > 2
    assert pd.read_csv("c.csv")["overall"].sum() == expected["overall"].sum() / 3
    after = bundle_files(bundle)
    assert {name for name in after if after[name] != before.get(name)} == {"judges.csv", "manifest.json"}
    assert (list(study.sittings.values()), bo.get("pilot/payments/")) == (sittings, payments)
    blanks = expected[["overall", "meaning", "form"]].isna().sum().sum() / 3
    stored = bo.get("pilot/judges/")["judges"]
    assert blanks and {(each["pairs"], each["blanks"], each["model_made"]) for each in stored} == {
        (PAIRS, blanks, True)
    }
    assert ada.get("pilot/results/").text.count("model-made") == 3


def test_every_type_of_answer_comes_back_as_it_was_given(judge, server):
    server.respond = lambda request: "1"
    scales = [
        {"name": "better", "type": "preference", "question": "Which is better?"},
        {"name": "topic", "type": "choice", "question": "On what?", "labels": ["NA", "Other"]},
        {"name": "why", "type": "text", "question": "Why?"},
    ]
    study = make_study(design={"annotators": 3, "main_pairs": 6, "raters_per_pair": 2}, scales=scales)
    judge("pilot", "--model", "a")
    bundle = export_study(study)
    pd.testing.assert_frame_equal(bundle.judges, analysis.judge(bundle, "a"))
    assert set(bundle.judges["topic"]) == {"NA"} and set(bundle.judges["better"]) == {"a", "b"}


def test_calls_are_counted_first_and_none_is_paid_for_twice(study, ada, bo, judge, server):
    assert f"{CALLS} calls in all" in judge("pilot", "--model", "a", "--dry-run")
    assert bo.get("pilot/judges/") == {"judges": [], "models": ["a", "b/1", "c"], "calls": QUESTIONS}
    assert f"Up to {QUESTIONS} calls" in ada.get("pilot/results/").text
    ada.post("pilot/results/", "judge", {"models": ["a"]})
    Job.objects.update(state="running")
    ada.post("pilot/results/", "judge", {"models": ["a", "a"]})
    assert "already" in bo.post("pilot/judges/", {"models": ["a", "c"]}, 409)
    assert Job.objects.update(state="queued") == 1 and not server.requests
    run_jobs()
    judge("pilot", "--model", "a")
    assert (len(server.requests), JudgedPair.objects.count()) == (CALLS, PAIRS)
    assert not Path("judges.csv").exists()

    waves.extend(study, main_pairs=3)
    [stored] = bo.get("pilot/judges/")["judges"]
    assert stored["pairs"] == PAIRS and stored["pairs_missing"] >= 3
    assert "ask it again" in ada.get("pilot/results/").text
    judge("pilot", "--model", "a")
    assert 3 * 6 <= len(server.requests) - CALLS <= 6 * stored["pairs_missing"]
    assert bo.get("pilot/judges/")["judges"][0]["pairs_missing"] == 0


def test_a_short_run_fails_stores_only_whole_judges_and_resumes(study, bo, judge, server, caplog):
    def one_runs_dry(request):
        if request["model"] == "a" and len(server.requests) > 20:
            return error(402, f"No credit for {KEY} at {server.url}")
        return "3"

    server.respond = one_runs_dry
    job = bo.wait(bo.post("pilot/judges/", {"models": ["a", "c"]}, 202))
    assert job["status"] == "failed" and f"of {CALLS} calls" in job["error"]
    assert "127.0.0.1" not in job["error"] and "no credit" in caplog.text and KEY not in caplog.text
    with pytest.raises(InputError, match="no credit"):
        judge("pilot", "--model", "a", "--out", "a.csv")
    assert set(export_study(study).judges["annotator"]) == {"c"} and not Path("a.csv").exists()

    server.respond, sent = lambda request: "3", len(server.requests)
    assert bo.wait(bo.post(job["url"] + "retry/", status=202))["status"] == "done"
    assert len(export_study(study).judges) == 2 * ROWS and len(server.requests) - sent < CALLS


def test_an_account_chooses_only_listed_names_and_learns_nothing_else(study, ada, bo, server, monkeypatch):
    assert "listed models: a, b/1, c." in bo.post("pilot/judges/", {"models": [server.url]}, 400)
    assert "not known" in bo.post("pilot/judges/", {"models": ["a"], "base_url": server.url}, 400)
    assert "Choose one or more" in ada.send("pilot/results/", "judge", status=422).text
    monkeypatch.delenv("JUDGE_KEY")
    job = bo.wait(bo.post("pilot/judges/", {"models": ["a"]}, 202))
    assert job["status"] == "failed" and "JUDGE_KEY" not in job["error"]

    Path("listed.toml").write_text("not TOML")
    for shown in (bo.get("pilot/judges/", 409), ada.get("pilot/results/").text):
        assert "cannot be read" in shown and "listed.toml" not in shown
    monkeypatch.delenv("PAIRJURY_ENDPOINTS")
    assert "PAIRJURY_ENDPOINTS" in ada.get("pilot/results/").text and "judge" not in ada.forms
    assert "PAIRJURY_ENDPOINTS" in bo.post("pilot/judges/", {"models": ["a"]}, 409)
    assert not server.requests


@pytest.mark.parametrize(
    ("fields", "why"), [({"state": "draft"}, "draft"), ({"imported": True}, "elsewhere")]
)
def test_a_draft_or_imported_study_is_refused(study, ada, bo, judge, fields, why):
    Study.objects.update(**fields)
    assert why in bo.post("pilot/judges/", {"models": ["a"]}, 409)
    assert why in ada.post("pilot/results/", "judge", {"models": ["a"]}, 409).text
    with pytest.raises(InputError, match=why):
        judge("pilot", "--model", "a")


def test_the_command_tells_a_study_from_a_folder(study, judge):
    for folder in ("pilot", "exported"):
        write_bundle(export_study(study), Path(folder))
    assert "Wrote" in judge("./pilot", "--model", "a") and "Wrote" in judge("exported", "--model", "a")
    with pytest.raises(InputError, match="Leave out --config"):
        judge("pilot", "--model", "a", "--config", "study.toml")
    with pytest.raises(InputError, match=r"no file or folder.*Did you mean 'pilot'"):
        judge("pilto", "--model", "a")
    assert not Judge.objects.exists()


def test_answers_to_other_questions_or_pairs_are_not_exported(study, bo, judge):
    judge("pilot", "--model", "a")
    drafts.amend_settings(study, {"title": "Another title"})
    study.pairs.filter(kind="halo").update(left_out="Cut off")
    assert len(export_study(study).judges) == ROWS - 2
    drafts.amend_settings(study, {"text": {"instructions": "Rate the spelling."}})
    assert export_study(study).judges.empty
    assert bo.get("pilot/judges/")["judges"][0]["pairs"] == 0


def test_judges_are_removed_one_by_one_or_with_the_study(study, ada, bo, judge):
    judge("pilot", "--model", "a", "--model", "b/1", "--model", "c")
    bo.send("DELETE", "pilot/judges/b/1/", status=204)
    bo.send("DELETE", "pilot/judges/b/1/", status=404)
    ada.send("pilot/results/", "remove_judge", {"judge": "a"}).confirm()
    assert set(export_study(study).judges["annotator"]) == {"c"} and JudgedPair.objects.count() == PAIRS
    lifecycle.delete_study(study, None)
    assert not Judge.objects.exists() and not JudgedPair.objects.exists()
