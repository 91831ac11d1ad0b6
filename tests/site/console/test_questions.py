"""Templates, scales, rounds and practice in forms, and two people who edit at once."""

import pytest

from analysis.config.kind_defaults import TEMPLATES
from analysis.config.questions import TYPES
from analysis.design.planning import plan
from annotation_site.studies.models import Study
from annotation_site.studies.services.setup import build
from annotation_site.studies.services.setup.editing import practice_id
from tests.support.api import file, responses
from tests.support.researcher import run_jobs
from tests.support.studies import join, make_study

QUESTIONS, SCALE, PRACTICE = "pilot/questions/", "pilot/questions/scale/", "pilot/questions/practice/"
SIDED = "A is better\r\nTie\r\nB is better"


@pytest.fixture
def start(ada):
    return lambda template="similarity": ada.send(
        "/new/", "create", {"name": "pilot", "files": responses(), "template": template}
    )


def config():
    return Study.objects.get().config


def rounds():
    return [(each.scales, each.wait_hours) for each in config().schedule]


def practice_page(index):
    return f"{PRACTICE}?id={practice_id(config().text.practice[index])}"


@pytest.mark.parametrize(
    ("template", "kind", "title"),
    [("preference", "preference", "Which response is better?"), ("quality", "single", "Response quality")],
)
def test_a_template_brings_its_own_defaults_and_untouched_forms_keep_them(ada, start, template, kind, title):
    start(template)
    assert config().kind == kind
    form = ada.get("pilot/wording/").forms["save"]
    assert form["title"] == [title] and "similar" not in form["text.instructions"][0]
    assert "design.halo_pairs" not in ada.get("pilot/design/").forms["save"]
    for page in ("design/", "wording/", f"questions/scale/?name={template}"):
        ada.send(f"pilot/{page}", "save")
    assert Study.objects.get().requested == TEMPLATES[template]


@pytest.mark.parametrize(("template", "kind"), [("preference", "preference"), ("quality", "single")])
def test_the_forecast_of_a_ranking_is_that_of_plan(ada, start, template, kind):
    [planned] = plan(kind=kind, models=7).query("chosen").itertuples()
    start(template).get("pilot/design/forecast/?models=7")
    assert f"±{planned.interval_width / 2:.2f}" in ada.text and f"With {planned.main_pairs} main" in ada.text
    assert "ρ" not in ada.text
    assert "two of" not in ada.get("pilot/design/forecast/?models=1").text


def test_a_template_and_a_file_of_settings_are_not_mixed(ada):
    form = {"name": "pilot", "files": responses(), "template": "quality", "settings": file("study.toml", "")}
    assert "not both" in ada.send("/new/", "create", form, status=422).text


def test_a_default_of_yes_can_be_turned_off_and_show_changes_the_kind(ada, start):
    start().send("pilot/design/", "save", {"design.show": "single"})
    assert config().kind == "single" and config().quality.instructed_check
    ada.send("pilot/design/", "save", {"quality.instructed_check": "false"})
    assert not config().quality.instructed_check
    ada.send("pilot/design/", "save", {"design.show": "pair"})
    assert config().kind == "similarity"


def test_every_type_can_be_added_and_can_become_every_other(ada, start):
    start().send(f"{SCALE}?type=choice", "save", {"name": "topic"}, status=422)
    ada.send(
        f"{SCALE}?type=choice", "save", {"name": "topic", "labels": "Town\r\n\r\nSea", "question": "Of?"}
    )
    assert config().scales[-1].labels == ["Town", "Sea"]
    for old in TYPES:
        for new in (name for name in TYPES if name > old):
            for step in (old, new, old):
                labels = {"labels": "Town\r\nSea"} if step == "choice" else {}
                ada.send(f"{SCALE}?name=topic", "save", {"type": step} | labels)
                assert (config().scales[-1].type, config().scales[-1].question) == (step, "Of?")
    ada.send(f"{SCALE}?type=slider", "save", {"name": "sure", "low": "-5", "high": "5"})
    ada.send(f"{SCALE}?type=text", "save", {"name": "why", "required": "true"})
    assert config().scales[-2].values == range(-5, 6) and config().scales[-1].required
    ada.send(f"{SCALE}?type=text", "save", {"name": "why"}, status=422)


def test_rounds_and_practice_follow_a_scale_that_is_renamed_moved_or_removed(ada, start):
    start().send("pilot/design/", "save", {"rounds": "paper"})
    before = config().scales[2]
    ada.send(f"{SCALE}?name=form", "save", {"name": "style", "guidance": ""})
    assert config().scales[2].model_dump() == before.model_dump() | {"name": "style", "guidance": ""}
    ada.post(QUESTIONS, "move_scale", {"scale": "style"})
    assert rounds() == [(["overall"], 0), (["style", "meaning"], 24)]
    ada.send(f"{SCALE}?name=overall", "remove").confirm()
    assert rounds() == [(["style", "meaning"], 0)]
    assert config().text.practice[0].feedback.keys() == {"style", "meaning"}
    ada.send(f"{SCALE}?name=style", "remove").confirm().send(f"{SCALE}?name=meaning", "remove", status=422)


def test_rounds_are_added_reordered_and_removed(ada, start):
    start().send(QUESTIONS, "rounds", {"joins.meaning": "+"})
    ada.send(QUESTIONS, "rounds", {"round.meaning.wait_hours": "2", "round.meaning.instructions": "Again"})
    assert rounds() == [(["overall", "form"], 0), (["meaning"], 2)]
    ada.send(QUESTIONS, "move_round", {"round": "meaning"})
    assert rounds() == [(["meaning"], 0), (["overall", "form"], 2)]
    assert config().rounds[0].instructions == "Again"
    ada.send(QUESTIONS, "rounds", {"joins.meaning": "overall"})
    assert "round 1 are lost:\nAgain" in ada.text and config().rounds
    ada.confirm()
    assert config().rounds == []


@pytest.mark.parametrize("template", ["preference", "quality"])
def test_practice_is_added_changed_reordered_and_removed(ada, start, template):
    start(template)
    default, texts = config().text.practice, {"response_a": "One", "response_b": "Two"}
    assert "Give feedback" in ada.send(PRACTICE, "save", texts, status=422).text
    ada.send(PRACTICE, "save", texts | {f"feedback.{template}": "Hard"})
    ada.send(practice_page(2), "save", {"prompt": "Count"}).send(practice_page(0), "remove").confirm()
    ada.send(QUESTIONS, "move_practice", {"practice": practice_id(config().text.practice[1])})
    assert [pair.prompt for pair in config().text.practice] == ["Count", default[1].prompt]
    assert config().text.practice[0].response_b == ("Two" if template == "preference" else "")
    ada.send(QUESTIONS, "restore_practice").confirm()
    assert config().text.practice == default


@pytest.mark.parametrize(("remedy", "kind"), [("preference", "preference"), ("points", "similarity")])
def test_labels_that_name_a_side_call_for_a_type(ada, start, remedy, kind):
    start().send(f"{SCALE}?name=overall", "save", {"labels": SIDED}, status=422)
    assert "name a side" in ada.text
    ada.post(f"{SCALE}?name=overall", "save", ada.forms["save"] | {"type": remedy})
    assert (config().kind, config().scales[0].labels[0]) == (kind, "A is better")


@pytest.mark.parametrize("remedy", ["true", "false"])
def test_renamed_sides_call_for_a_choice_of_swapping(ada, start, remedy):
    start().send("pilot/wording/", "save", {"text.response_a": "Source"}, status=422)
    ada.post("pilot/wording/", "save", ada.forms["save"] | {"design.swap_sides": remedy})
    assert (config().text.response_a, config().design.swap_sides) == ("Source", remedy == "true")


@pytest.mark.parametrize(
    ("page", "action", "first", "second"),
    [
        ("wording/", "save", {"text.consent": "Mine", "text.next": "On"}, {"title": "Theirs"}),
        ("design/", "save", {"design.seed": "7", "rounds": "paper"}, {"design.repeats": "1"}),
        ("launch/", "save", {"recruiting.service": "custom"}, {"recruiting.full_code": "F"}),
        ("questions/scale/?name=form", "save", {"question": "Alike?"}, {"heading": "Look"}),
        ("questions/", "rounds", {"joins.form": "+"}, {"joins.meaning": "+"}),
    ],
)
def test_a_save_changes_only_what_its_sender_changed(ada, start, page, action, first, second):
    page = f"pilot/{page}"
    stale = start().get(page).forms[action]
    saved = ada.send(page, action, first).get(page).forms[action]
    both = ada.post(page, action, stale | second).get(page).forms[action]
    assert all(both[name] == saved[name] != stale[name] for name in first)
    assert all(both[name] != stale[name] for name in second)


def test_a_stale_form_spares_other_ticks_and_other_entries(ada, start):
    design, scale = start().get("pilot/design/").forms["save"], ada.get(f"{SCALE}?name=form").forms["save"]
    practice = ada.get(address := practice_page(1)).forms["save"]
    ada.send("pilot/design/", "save", {"include": "bleu"}).send(practice_page(0), "remove").confirm()
    ada.send(f"{SCALE}?name=overall", "remove").confirm()
    ada.post("pilot/design/", "save", design | {"include": "jaccard"})
    ada.post(f"{SCALE}?name=form", "save", scale | {"heading": "Look"})
    ada.post(address, "save", practice | {"prompt": "Mine"})
    assert config().metrics.include == ["bleu", "jaccard"]
    assert [scale.title for scale in config().scales] == ["Meaning", "Look"]
    assert config().text.practice[0].prompt == "Mine"
    assert "meanwhile" in ada.post(address, "save", practice, status=409).text


def test_a_change_of_kind_spoils_a_running_build(ada, start, monkeypatch):
    draw = build.draw_blueprint

    def draw_while_the_researcher_edits(*arguments):
        ada.send(f"{SCALE}?type=preference", "save", {"name": "better"})
        return draw(*arguments)

    monkeypatch.setattr(build, "draw_blueprint", draw_while_the_researcher_edits)
    start().send("pilot/design/", "save", {"design.stratify_by": "jaccard", "include": "jaccard"})
    ada.send("pilot/pairs/", "build")
    run_jobs()
    assert "changed while" in Study.objects.get().jobs.get().error


def test_a_frozen_study_shows_its_questions_and_refuses_changes(ada):
    join(make_study(owner=ada.user))
    ada.get(QUESTIONS).get(practice_page(0)).post(practice_page(0), "remove", status=409)
    ada.post(f"{SCALE}?name=form", "save", {"question": "Other"}, status=409)
    ada.post(QUESTIONS, "rounds", {"joins.form": "+"}, status=409)
