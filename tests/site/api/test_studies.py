import json
import tomllib
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation_site.studies.models import Job, Study
from tests.support.api import Script, file, responses
from tests.support.responses import made_up_responses, without_models
from tests.support.studies import SMALL, join, rate


def test_a_draft_is_built_step_by_step(transactional_db, ada):
    assert ada.post("", {"name": "pilot", "settings": without_models(SMALL)}, 201)["job"] is None
    assert "no files" in ada.post("pilot/build/", status=409)
    odd = json.dumps([{"prompt": row["prompt"], "reply": row["response"]} for row in made_up_responses()])
    kept, extra = ada.upload("pilot/uploads/", files=[file("odd.json", odd), responses()])
    assert (kept["name"], kept["size"]) == ("odd.json", len(odd))
    ada.send("DELETE", f"pilot/uploads/{extra['id']}/", status=204)
    assert ada.rows("pilot/uploads/") == [kept]

    failed = ada.wait(ada.post("pilot/build/", status=202))
    assert failed["status"] == "failed" and "no response column among 'prompt', 'reply'" in failed["error"]
    assert "no response column" in ada.send("PUT", "pilot/columns/", {}, 400)
    ada.send("PUT", "pilot/columns/", {"response": "reply"})
    assert ada.get("pilot/columns/") == {"response": "reply"}

    retried = ada.wait(ada.post(f"pilot/jobs/{failed['id']}/retry/", status=202))
    assert [job["status"] for job in ada.rows("pilot/jobs/", kind="build")] == ["done", "failed"]
    assert "is done" in ada.post(f"pilot/jobs/{retried['id']}/retry/", status=409)
    assert ada.post("pilot/open/")["status"]["seats"] == 3


def test_a_job_whose_worker_died_can_be_retried(transactional_db, ada, study):
    job = ada.post("pilot/rescore/", {"only": ["bleu"]}, 202)
    Job.objects.update(state="running", heard_at=timezone.now() - timedelta(minutes=5))
    assert ada.get(job["url"])["status"] == "interrupted"
    assert ada.wait(ada.post(job["url"] + "retry/", status=202))["status"] == "done"
    assert ada.rows("pilot/scores/", kind="catch")[0]["bleu"] == pytest.approx(1)


def test_a_study_takes_a_toml_file_and_a_column_map(ada):
    table, config = file("r.csv", "prompt,reply\nHi,Hello\nHi,Hey\n"), file("study.toml", 'title = "Mine"')
    study = ada.upload("", name="pilot", files=table, config=config, columns='{"response": "reply"}')
    assert (study["title"], study["owner"], study["job"]["kind"]) == ("Mine", "ada", "build")
    assert ada.get("pilot/columns/") == {"response": "reply"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": "two words"}, "cannot name a study"),
        ({"files": ("r.jsonl", '{"prompt": "a", "response": "b"}\n{"prompt": "a"')}, "r.jsonl"),
        ({"files": ("r.csv", "")}, "files.0: The submitted file is empty"),
        ({"files": "responses.csv"}, "not a file"),
        ({"settings": '{"design": {"anotators": 3}}'}, "Did you mean 'annotators'?"),
        ({"settings": '{"metrics": {"include": ["blue"]}}'}, "no metric 'blue'"),
        ({"settings": "{"}, "settings: This is not valid JSON"),
        ({"settings": '{"title": "\\ud800"}'}, "lone surrogate"),
        ({"config": ("study.toml", 'title = "\\u0000"')}, "NUL"),
        ({"config": ("study.toml", "[design]\nseed = " + "9" * 5000)}, "digits"),
        ({"config": ("study.toml", "title = 'a'"), "settings": '{"title": "b"}'}, "not both"),
        ({"columns": '{"respons": "reply"}'}, "Did you mean 'response'?"),
        ({"columns": '{"response": ["reply"]}'}, "response: Not a valid string"),
        ({"file": ("r.csv", "a")}, "Did you mean 'files'?"),
    ],
)
def test_a_mistake_makes_no_study(ada, fields, words):
    fields = {name: file(*value) if isinstance(value, tuple) else value for name, value in fields.items()}
    assert words in ada.upload("", 400, **{"name": "pilot", "files": responses()} | fields)
    assert not Study.objects.exists() and not Job.objects.exists()


def test_patch_keeps_other_settings_and_put_does_not(ada, study):
    changed = ada.send("PATCH", "pilot/settings/", {"title": "New", "quality": {"idle_minutes": 5}})
    assert (changed["title"], changed["design"]["annotators"]) == ("New", 3)
    assert ada.send("PUT", "pilot/settings/", changed) == changed
    assert ada.get("pilot/")["status"]["seats"] == 3
    assert tomllib.loads(ada.download("pilot/study.toml").decode())["quality"]["idle_minutes"] == 5
    changed = ada.send("PATCH", "pilot/settings/", {"quality": {"idle_minutes": None}})
    assert (changed["title"], changed["quality"]["idle_minutes"]) == ("New", 30)

    assert "JSON object" in ada.send("PUT", "pilot/settings/", status=400)
    assert ada.send("PUT", "pilot/settings/", {})["design"]["annotators"] == 8
    assert ada.get("pilot/")["state"] == "draft" and ada.rows("pilot/pairs/") == []


def test_a_frozen_study_says_why_and_can_be_cloned(ada, study):
    join(study)
    pairs = ada.rows("pilot/pairs/")
    assert "frozen" in ada.send("PATCH", "pilot/settings/", {"design": {"seed": 1}}, 409)
    assert "frozen" in ada.upload("pilot/uploads/", 409, files=responses())
    assert "frozen" in ada.post(f"pilot/pairs/{pairs[0]['pair_id']}/swap/", status=409)
    assert ada.send("PATCH", "pilot/settings/", {"title": "New"})["title"] == "New"

    assert "already a study" in ada.post("pilot/clone/", {"name": "pilot"}, 409)
    assert ada.post("pilot/clone/", {"name": "second"}, 201)["frozen_at"] is None
    assert ada.rows("second/pairs/") == pairs
    assert [study["name"] for study in ada.rows("", state="draft")] == ["second"]


def test_deleting_ratings_takes_the_name(ada, study):
    rate(join(study), pairs=1)
    assert "confirm" in ada.send("DELETE", "pilot/", status=409)
    ada.send("DELETE", "pilot/?confirm=yes", status=409)
    ada.send("DELETE", "pilot/?confirm=pilot", status=204)
    ada.get("pilot/", 404)


def test_a_collaborator_works_on_a_study_but_cannot_share_or_delete_it(ada, study):
    bob = Script("bob")
    assert bob.rows("") == [] and "no study 'pilot'" in bob.get("pilot/ratings/", 404)
    ada.post("pilot/collaborators/", {"username": "nobody"}, 404)
    ada.post("pilot/collaborators/", {"username": "bob"}, 201)
    assert bob.rows("pilot/collaborators/") == [{"username": "bob"}]
    assert bob.post("pilot/close/")["state"] == "closed"
    bob.post("pilot/collaborators/", {"username": "bob"}, 403)
    bob.send("DELETE", "pilot/", status=403)
    ada.send("DELETE", "pilot/collaborators/bob/", status=204)
    bob.get("pilot/", 404)


def test_a_pair_id_may_hold_a_slash(ada, study):
    study.pairs.filter(pk=study.pairs.filter(kind="main")[0].pk).update(name="dev/7 é")
    assert ada.get("pilot/pairs/dev%2F7%20%C3%A9/")["pair_id"] == "dev/7 é"
    assert ada.post("pilot/pairs/dev/7 é/leave-out/", {"reason": "Cut off"})["left_out"] == "Cut off"


def test_settings_change_the_template_and_a_file_replaces_both(ada):
    ada.post("", {"name": "pilot", "template": "quality", "settings": {"design": {"seed": 7}}}, 201)
    settings = ada.get("pilot/settings/")
    assert (settings["design"]["show"], settings["design"]["seed"]) == ("single", 7)
    assert [scale["name"] for scale in settings["scales"]] == ["quality"]
    assert "not a valid choice" in ada.post("", {"name": "other", "template": "ranking"}, 400)
    assert "not both" in ada.upload("", 400, name="other", template="quality", config=file("s.toml", "#"))


def test_the_schema_describes_every_type_of_scale(ada):
    schemas = ada.get("/api/v1/schema/", format="json")["components"]["schemas"]
    listed = schemas["StudyConfig"]["properties"]["scales"]["items"]["oneOf"]
    types = [schemas[each["$ref"].rpartition("/")[2]]["properties"] for each in listed]
    assert [each["type"]["const"] for each in types] == ["points", "preference", "slider", "choice", "text"]
    assert {"low", "high"} < types[2].keys()
