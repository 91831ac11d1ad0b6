import io
import zipfile

import pandas as pd
import pytest

from analysis.config.files import PAPER_ROUNDS
from tests.support.annotator import Annotator
from tests.support.api import file
from tests.support.studies import careless, fill, join, make_study, rate

PROLIFIC = {"service": "prolific", "completion_code": "DONE"}


def table(archive, name):
    return pd.read_csv(zipfile.ZipFile(io.BytesIO(archive)).open(name), keep_default_na=False, na_values="")


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def test_ratings_equal_the_bundle_under_every_filter(ada):
    rounds = [round_ | {"wait_hours": 0} for round_ in PAPER_ROUNDS]
    study = make_study(owner=ada.user, rounds=rounds)
    rate(join(make_study("other", ada.user)))
    halfway = join(study)
    rate(halfway, pairs=3)
    rate(join(study), careless)
    rate(join(study))
    rate(halfway, pairs=7)
    pair = ada.rows("pilot/ratings/", annotator="a003")[0]
    ada.post(f"pilot/pairs/{pair['pair_id']}/leave-out/", {"reason": "Cut off"})

    bundle = ada.download("pilot/exports/bundle.zip")
    assert ada.download("pilot/exports/ratings.csv") == zipfile.ZipFile(io.BytesIO(bundle)).read(
        "ratings.csv"
    )
    exported = table(bundle, "ratings.csv")
    assert set(exported.pop("study_caveats")) == {"unfinished"}
    expected = records(exported)
    rows = ada.rows("pilot/ratings/", page_size=7)
    assert rows == expected and list(rows[0]) == list(expected[0])
    assert len(rows) == 24 and sum(row["form"] is None for row in rows) == 6
    for column in ("annotator", "pair_id", "prompt_id", "kind", "counted"):
        for value in {row[column] for row in expected}:
            wanted = [row for row in expected if row[column] == value]
            assert ada.rows("pilot/ratings/", **{column: value}) == wanted

    counted = len(ada.rows("pilot/ratings/", counted=True))
    assert ada.post(f"pilot/pairs/{pair['pair_id']}/restore/")["left_out"] == ""
    assert counted < len(ada.rows("pilot/ratings/", counted=True)) == 8


def test_own_scores_join_ours_as_in_the_bundle(ada, study):
    first = ada.rows("pilot/pairs/", kind="main")[0]["pair_id"]
    notes = ada.upload("pilot/scores/", 200, file=file("s.csv", f"pair_id,mine\n{first},-0.5\n"))["notes"]
    assert "No score for 5 main pairs" in notes[0]
    assert "built-in" in ada.upload("pilot/scores/", 400, file=file("s.csv", f"pair_id,bleu\n{first},1\n"))
    scores = ada.rows("pilot/scores/")
    assert {row["pair_id"]: row["mine"] for row in scores if row["mine"] is not None} == {first: -0.5}
    exported = records(table(ada.download("pilot/exports/bundle.zip"), "scores.csv"))
    assert scores == [pytest.approx(row) for row in exported]


def test_decisions_are_logged_and_erasure_leaves_only_its_record(ada, study):
    rate(join(study), careless)
    fill(study)
    [flagged] = ada.rows("pilot/annotators/", flag="attention")
    assert (flagged["annotator"], flagged["excluded"]) == ("a001", True)
    assert "already excluded" in ada.post("pilot/annotators/a001/exclude/", status=409)
    assert ada.post("pilot/annotators/a001/reinstate/", {"reason": "Appealed"})["standing"] == "not counted"
    history = [(e["action"], e["reason"], e["actor"]) for e in ada.rows("pilot/decisions/", annotator="a001")]
    assert history == [("excluded", "failed all 2 catch pairs", ""), ("reinstated", "Appealed", "ada")]

    assert ada.post("pilot/annotators/a001/erase/")["state"] == "erased"
    assert ada.rows("pilot/ratings/", annotator="a001") == []
    assert [event["action"] for event in ada.rows("pilot/decisions/")] == ["erased"]


def test_recruiters_ids_come_only_on_request(ada):
    study = make_study(owner=ada.user, recruiting=PROLIFIC)
    rate(join(study, "finisher"))
    join(study, "starter")
    for path in ("annotators/", "annotators/a001/", "ratings/", "decisions/", ""):
        assert "finisher" not in str(ada.get(f"pilot/{path}"))
    assert [p["recruiter_id"] for p in ada.rows("pilot/annotators/", recruiter_ids=True)] == [
        "finisher",
        "starter",
    ]
    assert ada.get("pilot/annotators/starter/")["annotator"] == "a002"
    assert ada.get("pilot/annotators/a002/", recruiter_ids=True)["recruiter_id"] == "starter"

    for wanted in (False, True):
        bundle = ada.download("pilot/exports/bundle.zip", recruiter_ids=wanted)
        workbook = ada.download("pilot/exports/workbook.xlsx", recruiter_ids=wanted)
        assert ("recruiter_id" in table(bundle, "annotators.csv")) == wanted
        assert ("recruiter_id" in pd.read_excel(io.BytesIO(workbook), "annotators")) == wanted
    assert ada.download("pilot/payments/approvals.txt") == b"finisher\n"
    assert ada.download("pilot/payments/bonuses.txt", amount=1.5) == b"finisher,1.50\n"
    ada.get("pilot/payments/bonuses.txt", 400, amount="nan")


def test_an_invitation_admits_one_person(ada):
    make_study(owner=ada.user, recruiting={"invitation_only": True})
    first, second = ada.post("pilot/invitations/", {"labels": ["Room 1", ""]}, 201)
    Annotator(first["link"]).submit()
    assert ada.rows("pilot/invitations/") == [first | {"used": True}, second]
    assert ada.rows("pilot/invitations/", unused=True) == [second]
