"""The reading of a study's files, its questions, and ratings from elsewhere."""

import json

from tests.support.api import Script, file

REPLIES = "prompt,{0} reply\nWhy?,{0} says so\n"
RATINGS = "item,rater,q\n" + "".join(
    f"i{item},{rater},{1 + item % 5}\n" for item in range(12) for rater in "ab"
)


def replies():
    return [file(f"{name}.csv", REPLIES.format(name)) for name in ("GPT", "Gemini")]


def test_a_refusal_carries_its_remedies_and_options_settle_it(ada):
    assert "--column" not in ada.upload("", 400, name="pilot", files=replies())
    remedy = {"option": "column", "value": "response=GPT reply", "file": "GPT.csv", "draft": False}
    assert remedy in ada.response.json()["error"]["remedies"]
    own = {f"{name}.csv": {"columns": {"response": f"{name} reply"}} for name in ("GPT", "Gemini")}
    assert "which is not read" in ada.upload(
        "", 400, name="pilot", files=replies()[:1], options=json.dumps({"per_file": own})
    )
    ada.upload("", name="pilot", files=replies(), options=json.dumps({"per_file": own}))
    assert [each["options"] for each in ada.rows("pilot/uploads/")] == list(own.values())


def test_questions_are_answered_one_by_one_or_by_a_files_options(ada):
    ada.post("", {"name": "pilot"}, 201)
    _, gemini = ada.upload("pilot/uploads/", files=replies())
    asked = ada.post("pilot/reading/", ada.get("pilot/reading/")["remedies"][0])
    assert "Gemini.csv" in asked["problem"] and asked["readings"] == []
    address = f"pilot/uploads/{gemini['id']}/"
    assert "Did you mean 'sheet'" in ada.send("PATCH", address, {"shet": "First"}, 400)
    for slip in ({"cls": 1}, {"model_columns": None, "per_file": {"a": {}}}, {"columns": 5}):
        ada.send("PATCH", address, slip, 400)
    for option in ("labels", "cls", "prompts"):
        ada.post("pilot/reading/", {"option": option, "value": "x"}, 400)
    ada.send("PATCH", address, {"columns": {"response": "Gemini reply"}})
    read = ada.get("pilot/reading/")
    assert [each["columns"]["response"] for each in read["readings"]] == ["GPT reply", "Gemini reply"]
    assert ada.send("PATCH", address, {"columns": None})["options"] == {}


def test_prompts_come_in_a_file_of_their_own(ada):
    answers = file("m.jsonl", '{"question_id": 1, "model_id": "m", "choices": [{"turns": ["So."]}]}')
    ada.upload("", name="pilot", files=answers, prompts=file("q.csv", "question_id,prompt\n1,Why?\n"))
    assert [each["layout"] for each in ada.get("pilot/reading/")["readings"]][1] == "prompts"


def test_ratings_from_elsewhere_go_from_upload_to_report(transactional_db, ada):
    scores = file("s.csv", "item,mine\n" + "".join(f"i{item},{item % 5}\n" for item in range(12)))
    study = ada.upload(
        "/api/v1/imports/", name="pilot", ratings=file("r.csv", RATINGS + "i1,c,-99\n"), scores=scores
    )
    failed = ada.wait(study["job"])
    assert study["imported"] and "-99" in failed["error"] and "--missing" not in failed["error"]
    [remedy] = [each for each in ada.get("pilot/reading/")["remedies"] if each["option"] == "missing"]
    ratings, _ = ada.post("pilot/reading/", remedy)["readings"]
    assert (ratings["counts"]["rating"], ratings["ranges"]) == (24, {"q": [1, 5]})
    report = ada.wait(ada.post(f"pilot/jobs/{failed['id']}/retry/", status=202))["report"]
    assert b"mine" in ada.download(f"pilot/reports/{report}/report.html")

    assert "collected elsewhere" in ada.get("pilot/exports/bundle.zip", 409)
    ada.post("pilot/clone/", {"name": "copy"}, 409)
    Script("eve").get("pilot/reading/", 404)
    ada.send("DELETE", "pilot/?confirm=pilot", status=204)
