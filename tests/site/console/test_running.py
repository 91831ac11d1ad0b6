"""Watching a study, deciding about people and pairs, and leaving with the results."""

import re
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from analysis.config.files import parse_config
from analysis.tables.bundle import read_bundle
from analysis.tables.reader import Upload
from annotation_site.console.urls import STUDY_PAGES
from annotation_site.studies.models import Answer, Event, Report, Study
from annotation_site.studies.services.fieldwork import decisions, recruiting, remarks, review
from annotation_site.studies.services.fieldwork.progress import find_progress
from annotation_site.studies.services.results import overview
from annotation_site.studies.services.setup import drafts, lifecycle
from benchmarks.large_study import build_large_study
from tests.support.api import file
from tests.support.researcher import run_jobs
from tests.support.responses import without_models
from tests.support.studies import careless, fill, join, make_study, rate

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def study(ada):
    return make_study(owner=ada.user)


def test_coverage_counts_only_people_who_count(study):
    # Six pairs, each in two of three seats, so a seat has four.
    rate(join(study), careless)
    assert list(overview.coverage(study).values()) == [0, 0, 6]
    rate(join(study))
    assert list(overview.coverage(study).values()) == [0, 4, 2]
    rate(join(study))
    assert list(overview.coverage(study).values()) == [2, 4, 0]


def test_the_dashboard_shows_progress_agreement_comments_and_reports(ada, study):
    for token in (join(study), join(study)):
        remarks.report_pair(find_progress(token), 1, "cut off")
        rate(token)
        remarks.leave_comment(find_progress(token), "Long texts")
    rate(join(study), pairs=3)
    ada.get("pilot/")
    for shown in ("2 <span>of 3", "3 of 8", "</progress> 1.00", "Long texts", "cut off", "5 min"):
        assert shown in ada.text


def test_an_annotators_page_shows_the_evidence_and_the_history(ada, study):
    rate(join(study), careless)
    ada.get("pilot/annotators/a001/")
    assert ada.text.count(">failed</span>") == 2
    assert len(re.findall(r"\d → \d", ada.text)) == 3
    assert "rated 2 of 2 identical pairs as different" in ada.text
    ada.send("pilot/annotators/a001/", "reinstate", {"reason": "misread the scale"})
    assert study.sittings.get().counted
    assert re.search(r"Reinstated.*ada.*misread the scale.*Excluded.*rule.*failed all", ada.text, re.S)
    ada.post("pilot/annotators/a001/", "reinstate", status=409)


def test_erasing_and_deleting_take_a_typed_confirmation(ada, study):
    fill(study)
    ada.send("pilot/annotators/a001/", "erase", {"confirmation": "yes"}, status=422)
    ada.send("pilot/manage/", "delete", {"confirmation": "yes"}, status=409)
    assert Answer.objects.count() == 24
    ada.send("pilot/annotators/a001/", "erase", {"confirmation": "a001"})
    assert Answer.objects.count() == 16
    assert "pilot is deleted" in ada.send("pilot/manage/", "delete", {"confirmation": "pilot"}).text
    assert not Study.objects.exists()


def test_a_pair_is_left_out_with_a_reason_and_restored(ada, study):
    name = fill(study).pairs.first().name
    ada.send(f"pilot/pair/?id={name}", "leave_out", status=422)
    ada.send(f"pilot/pair/?id={name}", "leave_out", {"reason": "cut off"})
    assert ada.get("pilot/pairs/?only=left_out").text.count("<article") == 1
    ada.send(f"pilot/pair/?id={name}", "restore")
    assert not study.pairs.exclude(left_out="").exists()


def test_payment_lists_and_recruiters_ids(ada, tmp_path):
    study = make_study(owner=ada.user, recruiting={"service": "prolific", "completion_code": "C1"})
    rate(join(study, "P1"))
    rate(join(study, "P2"), careless)
    join(study, "P3")
    assert ada.get("pilot/approvals.txt").text.split() == ["P1", "P2"]
    assert ada.get("pilot/bonuses.txt?amount=1.5").text.split() == ["P1,1.50", "P2,1.50"]
    for amount in ("", "nan", "-1"):
        ada.get(f"pilot/bonuses.txt?amount={amount}", status=422)
    assert re.findall(r">(a\d+)</a>", ada.get("pilot/annotators/?q=p2").text) == ["a002"]
    for query, has_ids in [("", False), ("?recruiter_ids=on", True)]:
        ZipFile(BytesIO(ada.get(f"pilot/bundle.zip{query}").response.content)).extractall(tmp_path)
        assert ("recruiter_id" in read_bundle(tmp_path).annotators) == has_ids


def test_own_scores_and_jobs(ada, study):
    ada.post("pilot/results/", "report", status=409)
    ada.send("pilot/results/", "scores", {"file": file("s.csv", "pair_id,mine\nnone,1\n")}, status=422)
    name = study.pairs.first().name
    ada.send("pilot/results/", "scores", {"file": file("s.csv", f"pair_id,mine\n{name},-0.5\n")})
    assert "No score for 5 main pairs" in ada.text
    assert "<dt>mine</dt><dd>-0.500" in ada.get(f"pilot/pair/?id={name}").text
    assert "Waiting for the worker" in ada.send("pilot/results/", "rescore").text
    assert study.jobs.get().kind == "rescore"


def test_only_a_simulated_studys_report_needs_no_sign_in(ada, study, client):
    address = reverse("console:rehearsal_report", args=[study.secret])
    reports = [Report.objects.create(study=study, html=html, archive=b"zip") for html in ("old", "new")]
    assert ada.get(f"pilot/reports/{reports[0].pk}/").text == "old"
    assert ada.get(f"pilot/reports/{reports[0].pk}.zip").text == "zip"
    assert client.get(address).status_code == 404
    Study.objects.update(simulated=True)
    response = client.get(address)
    assert response.content == b"new"
    assert response["Content-Security-Policy"].startswith("default-src 'none'; style-src 'unsafe-inline';")


def test_peoples_text_stays_text_on_every_page(ada):
    rows = "".join(f"{MARKUP}/../{n},{MARKUP},{MARKUP},{MARKUP} {n},other {n}\n" for n in range(4))
    upload = Upload(f"{MARKUP}.csv", f"pair_id,prompt,model_a,response_a,response_b\n{rows}".encode())
    config = parse_config(without_models({"annotators": 1, "raters_per_pair": 1}, title=MARKUP))
    study = lifecycle.store_study("pilot", ada.user, config, [upload])
    pages = [ada.get("pilot/data/").response.content.decode()]
    drafts.build_design(study)
    lifecycle.open_study(study)
    recruiting.invite(study, [MARKUP])
    token = join(study)
    remarks.report_pair(find_progress(token), 1, MARKUP)
    rate(token)
    remarks.leave_comment(find_progress(token), MARKUP)
    decisions.exclude(study, "a001", MARKUP, None)
    pair = re.search(r'href="(\S+/pair/\?id=\S+)"', ada.get("pilot/dashboard/").text).group(1)
    for path in ("/", pair, *(f"pilot/{page}/" for page in ("dashboard", "annotators", "annotators/a001"))):
        pages.append(ada.get(path).response.content.decode())
    pages += [ada.get(f"pilot/{page}/").response.content.decode() for page in ("pairs", "launch", "wording")]
    assert all("&lt;img" in page and "<img" not in page for page in pages)


def test_pages_make_as_many_queries_for_a_large_study_as_for_a_small_one(ada):
    addresses = [address for address, _ in STUDY_PAGES.values() if "<" not in address and "." not in address]
    addresses = [address for address in addresses if address != "pair/"]
    addresses += ["pair/?id=halo0", "annotators/a001/", "invitations.csv", "approvals.txt", "bundle.zip"]

    def count_queries(seats):
        study = build_large_study(f"seats{seats}", seats, ada.user, words=5)
        recruiting.invite(study, ["someone"] * seats)
        pair = study.pairs.get(name="halo0")
        for sitting in study.sittings.all():
            Event.objects.create(study=study, sitting=sitting, pair=pair, action="reported_pair")
            Report.objects.create(study=study)
        review.refresh(study)
        counts = {}
        for address in ["/", *addresses]:
            with CaptureQueriesContext(connection) as queries:
                ada.get(address if address == "/" else f"{study.name}/{address}")
            counts[address] = len(queries)
        return counts

    small, large = count_queries(4), count_queries(25)
    assert large == small
    assert max(large.values()) <= 22


def test_a_large_studys_review_is_left_to_the_worker(ada):
    build_large_study("large", 80, ada.user, words=5)
    assert "being updated" in ada.get("large/").text
    run_jobs()
    assert "being updated" not in ada.get("large/").text


def test_error_pages(ada, study, monkeypatch):
    assert "PAIRJURY_PUBLIC_URL" in ada.get("/lab/sign-in/", status=404).text
    assert "PAIRJURY_PUBLIC_URL" not in ada.get("other/dashboard/", status=404).text
    assert "NUL" in ada.get("pilot/annotators/?q=%00", status=422).text
    refused = Client(enforce_csrf_checks=True).post("/sign-in/", {"do": "sign_in"})
    assert (refused.status_code, b"PAIRJURY_PUBLIC_URL" in refused.content) == (403, True)
    monkeypatch.setattr(overview, "coverage", lambda study: 1 / 0)
    ada.client.raise_request_exception = False
    assert "the server's log" in ada.get("pilot/dashboard/", status=500).text
