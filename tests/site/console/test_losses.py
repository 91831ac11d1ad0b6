"""Nothing is lost or undone unless the researcher has been told what, and has agreed."""

import re
import tomllib

import pytest
from django.contrib.auth.models import User
from django.test import Client

from analysis.config.files import config_toml, parse_config
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Report, Study
from annotation_site.studies.services.accounts import users
from annotation_site.studies.services.fieldwork import decisions
from annotation_site.studies.services.results import reports
from annotation_site.studies.services.setup import drafts
from tests.support.annotator import Annotator
from tests.support.api import Script, file, responses
from tests.support.researcher import Researcher
from tests.support.studies import fill, join, make_study

MANAGE = "pilot/manage/"


@pytest.fixture
def study(ada):
    return make_study(owner=ada.user)


def stored():
    return Study.objects.get(name="pilot")


@pytest.mark.parametrize(
    ("page", "action", "fields"),
    [
        ("design/", "save", {"design.annotators": "4"}),
        ("design/", "save", {"include": "bleu"}),
        ("wording/", "save", {"design.swap_sides": "false"}),
        ("data/", "remove", {}),
    ],
)
def test_discarding_the_pairs_asks_first_and_says_that_the_link_is_off(ada, study, page, action, fields):
    before = stored().requested
    ada.send(f"pilot/{page}", action, fields | {"file": study.files.get().pk})
    assert "discards the 9 pairs" in ada.text and "link admits nobody" in ada.text
    assert (stored().state, stored().requested, study.seats.count(), study.files.count()) == (
        "open",
        before,
        3,
        1,
    )
    assert "discarded, and the link admits nobody" in ada.confirm().text
    assert (stored().state, study.seats.count()) == ("draft", 0)


def test_a_further_file_takes_a_tick(ada, study):
    assert "tick the box" in ada.send("pilot/data/", "add", {"files": responses()}, status=409).text
    assert study.seats.exists()
    ada.send("pilot/data/", "add", {"files": responses(), "discard": "true"})
    assert (study.files.count(), study.seats.count()) == (2, 0)


def test_a_field_that_someone_else_saved_is_replaced_only_on_request(ada, study):
    stale = ada.get("pilot/wording/").forms["save"]
    ada.send("pilot/wording/", "save", {"text.consent": "Approved"})
    assert "It reads:\nApproved" in ada.post("pilot/wording/", "save", stale | {"text.consent": "Mine"}).text
    drafts.amend_settings(study, {"text": {"consent": "Approved again"}})
    assert "It reads:\nApproved again" in ada.confirm().text
    assert stored().config.text.consent == "Approved again"
    ada.confirm()
    assert stored().config.text.consent == "Mine"


def test_a_settings_file_changes_only_what_it_holds(ada, study):
    ada.send("pilot/wording/", "save", {"title": "Szenen", "text.consent": "Ja?"})
    ada.send(MANAGE, "load", {"settings": file("s.toml", '[[scales]]\nname = "overall"\nheading = "Gesamt"')})
    config = stored().config
    assert (config.title, config.text.consent, config.scales[0].title) == ("Szenen", "Ja?", "Gesamt")
    assert study.seats.exists()

    ada.send(MANAGE, "load", {"settings": file("s.toml", 'title = "Neu"'), "reset": "true"})
    assert 'text.consent returns to its default. It is "Ja?"' in ada.text
    assert "discards" in ada.confirm().text and stored().config.title == "Szenen"
    ada.confirm()
    assert stored().requested == {"title": "Neu"}


def test_downloaded_settings_leave_the_defaults_unset(ada, study):
    toml, before = ada.get("pilot/study.toml").response.content.decode(), stored().requested
    assert tomllib.loads(toml) == before and "# catch_pairs = 2" in toml
    ada.send(MANAGE, "load", {"settings": file("study.toml", toml), "reset": "true"})
    assert (stored().requested, stored().state) == (before, "open")
    study.collaborators.add((script := Script("bo")).user)
    assert script.get("pilot/settings/", defaults="false") == before


def test_a_default_that_has_changed_is_written_out():
    built = parse_config({"quality": {"exclude_rushed": False}, "design": {"main_pairs": 24}})
    assert tomllib.loads(config_toml({}, built)) == {"quality": {"exclude_rushed": False}}


def test_deleting_asks_and_takes_the_name_from_the_first_consent(ada, study):
    make_study("other", ada.user)
    assert "1 file, 9 pairs" in ada.send("other/manage/", "delete").text
    assert "other is deleted" in ada.confirm().text
    join(study)
    assert "1 annotator" in ada.post(MANAGE, "delete", status=409).text


def test_links_are_listed_and_revoked_and_go_with_a_removed_colleague(ada, study):
    def new_link(label):
        return re.search(r"/enter/\w+/", ada.send(MANAGE, "share_by_link", {"label": label}).text).group()

    first, spare, third = map(new_link, ["Bo", "Spare", "Cy"])
    assert "/enter/" not in ada.get(MANAGE).text and ada.text.count("Unused link for") == 3
    bo = Researcher("bo").send(first, "join")
    bo.post(MANAGE, "revoke_link", {"link": study.sign_in_links.get(label="Cy").pk}, status=403)
    ada.post(MANAGE, "revoke_link", {"link": study.sign_in_links.get(label="Cy").pk})
    bo.get(third, 404).get(spare)
    assert "revokes 1 unused link" in ada.post(MANAGE, "unshare", {"account": "bo"}).text
    ada.confirm()
    bo.get(spare, 404).get(MANAGE, 404)


def test_the_api_has_the_same_links(db):
    script = Script("ada")
    make_study(owner=script.user)
    made = script.post("pilot/collaborator-links/", {"label": "Bo"}, 201)
    assert Client().get(made["link"]).status_code == 200
    assert [(row["label"], "link" in row) for row in script.rows("pilot/collaborator-links/")] == [
        ("Bo", False)
    ]
    script.send("DELETE", f"pilot/collaborator-links/{made['id']}/", status=204)
    assert Client().get(made["link"]).status_code == 404


def test_letter_case_makes_no_second_account_and_stored_namesakes_keep_theirs(db):
    users.add_user("Änne", "a quiet harbour")
    with pytest.raises(Refused, match="Änne"):
        users.add_user("änne", None)
    assert users.check_password("ÄNNE", "a quiet harbour").username == "Änne"
    for name in ("anna", "Anna"):
        User.objects.create_user(name, password=f"harbour of {name}")
    assert [users.check_password(n, f"harbour of {n}").username for n in ("anna", "Anna")] == ["anna", "Anna"]


def test_a_preview_begins_with_consent_outlasts_saves_and_keeps_no_comment(ada, study):
    link = ada.client.post("/studies/pilot/launch/", {"do": "preview"}).url
    person = Annotator(link)
    assert "It is voluntary" in person.html
    assert "You have not joined" in Annotator(f"{link}?declined").html
    person.go_to(2)
    ada.send("pilot/wording/", "save", {"text.next": "Onward"})
    assert "Onward" in person.get(link).html and person.form.hidden["position"] == "2"
    drafts.swap_pair(study, study.pairs.first().name)
    assert "It is voluntary" in person.get(link).html
    assert "my remark" not in person.finish().post(f"{link}comment/", {"comment": "my remark"}).html
    assert not stored().frozen_at


def test_a_report_is_out_of_date_after_an_exclusion(ada, study):
    version = reports.data_version(fill(study))
    report = Report.objects.create(study=study, html="<body><h1>R</h1>", archive=b"", data_version=version)
    study.collaborators.add((script := Script("bo")).user)
    for badge, current in [("current", True), ("out of date", False)]:
        assert f">{badge}<" in ada.get("pilot/results/").text
        assert ("has changed since" in ada.get(f"pilot/reports/{report.pk}/").text) != current
        assert 'href="/studies/pilot/results/"' in ada.text
        assert script.rows("pilot/reports/")[0]["current"] == current
        if current:
            decisions.exclude(study, "a001", "guessed", None)


def test_a_pair_of_two_rounds_has_one_full_row_for_each_rater(ada):
    rounds = [{"scales": ["overall"]}, {"scales": ["meaning", "form"]}]
    study = fill(make_study(owner=ada.user, rounds=rounds))
    ada.get(f"pilot/pair/?id={study.pairs.filter(kind='catch').first().name}")
    assert len(re.findall(r"(<td>5</td>\s*){3}<td>1 min", ada.text)) == ada.text.count("<td>catch") == 3


def test_the_design_of_single_responses_speaks_of_no_pairs_or_sides(ada):
    ada.send("/new/", "create", {"name": "pilot", "files": responses(), "template": "quality"})
    main = ada.get("pilot/design/").text.partition("<main")[2]
    # Only the menu that switches to pairs may name them.
    words = re.sub(r'<select id="design.show".*?</small>|<[^>]*>', " ", main, flags=re.S)
    assert re.findall(r"\b(?:pairs?|sides?)\b.{20}", words, re.I | re.S) == []
    assert "Main responses" in main
