from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test import Client

from analysis.config.files import PAPER_ROUNDS
from analysis.errors import InputError
from annotation_site.studies.models import Participant, Rating, Sitting
from annotation_site.studies.services.fieldwork import decisions, payments, recruiting, review
from annotation_site.studies.services.setup import drafts, lifecycle
from annotation_site.web.links import invitation_link
from tests.support.annotator import Annotator
from tests.support.studies import careless, fill, join, make_study, rate

pytestmark = pytest.mark.django_db
PROLIFIC = {"service": "prolific", "completion_code": "DONE1", "no_consent_code": "NO1", "full_code": "FULL1"}
SONA = {
    "service": "sona",
    "completion_url": "https://school.example/webstudy_credit.aspx?experiment_id=1&credit_token=t&survey_code={id}",
}


def link(study, query=""):
    return f"/s/{study.secret}/{query}"


def test_looking_at_the_link_takes_no_seat(client):
    study = make_study()
    assert client.get(link(study)).status_code == client.head(link(study)).status_code == 200
    study.refresh_from_db()
    assert (study.sittings.count(), study.frozen_at) == (0, None)


def test_a_double_click_on_consent_takes_one_seat_even_without_cookies():
    form = Annotator(link(make_study())).form
    places = {Client().post(form.action, form.hidden).url for _ in range(2)}
    assert len(places) == Sitting.objects.count() == 1


def test_declining_stores_nothing_and_leads_back():
    study = make_study(recruiting=PROLIFIC)
    person = Annotator(link(study, "?PROLIFIC_PID=abc")).post(link(study, "decline/?PROLIFIC_PID=abc"))
    assert 'href="https://app.prolific.com/submissions/complete?cc=NO1"' in person.html
    assert not Sitting.objects.exists()


def test_full_and_closed_studies_say_what_to_do():
    study = make_study(recruiting=PROLIFIC)
    for number in range(3):
        rate(join(study, f"id{number}"))
    person = Annotator(link(study, "?PROLIFIC_PID=late"))
    assert "Every place" in person.html
    assert "cc=FULL1" in person.html
    assert person.form.action is None

    lifecycle.close_study(study)
    assert "not taking new participants" in person.post(link(study, "?PROLIFIC_PID=late")).html
    assert study.sittings.count() == 3


def test_prolific_from_link_to_approval_and_bonus():
    study = make_study(recruiting=PROLIFIC)
    person = Annotator(link(study, "?PROLIFIC_PID=5f3a&STUDY_ID=1&SESSION_ID=2")).finish()
    assert 'id="completion-code">DONE1<' in person.html
    assert "https://app.prolific.com/submissions/complete?cc=DONE1" in person.html
    assert rate(join(study, "excluded"), careless).excluded
    rate(join(study, "unfinished"), pairs=2)

    assert payments.payment_list(study).lines == ["5f3a", "excluded"]
    assert payments.payment_list(study, bonus=1.5).lines == ["5f3a,1.50", "excluded,1.50"]


@pytest.mark.parametrize(
    "query", ["", "?PROLIFIC_PID=", "?PROLIFIC_PID={{%PROLIFIC_PID%}}", "?PROLIFIC_PID=a,9"]
)
def test_a_missing_or_unfilled_id_is_not_a_person(query):
    study = make_study(recruiting=PROLIFIC)
    assert "lacks your participant ID" in Annotator(link(study, query)).post(link(study, query)).html
    assert not Sitting.objects.exists()


def test_an_id_alone_carries_on_but_cannot_see_or_undo_earlier_answers():
    study = make_study(recruiting=SONA)
    owner = Annotator(link(study, "?survey_code=0042")).go_to(1)
    first = owner.form
    owner.submit(4)

    guest = Annotator(link(study, "?survey_code=0042")).submit()
    address = guest.form.action
    assert guest.form.hidden["position"] == "2"
    assert guest.get(address + "previous/").form.checked == {}
    assert "already saved" not in guest.post(address, first.filled(1)).html  # That would be an oracle.
    guest.post(address + "previous/", first.filled(1)).post(address + "withdraw/").finish()

    assert Sitting.objects.get().token not in "".join(r.content.decode() for r in guest.responses)
    assert set(Rating.objects.filter(answer__item__position=1).values_list("value", flat=True)) == {4}
    assert "credit_token=t&amp;survey_code=0042" in guest.html


def test_two_ids_on_one_computer_are_two_people():
    study = make_study(recruiting=SONA)
    person = Annotator(link(study, "?survey_code=11")).finish()
    person.get(link(study, "?survey_code=12")).go_to(1)
    assert sorted(Participant.objects.values_list("recruiter_id", flat=True)) == ["11", "12"]


def test_a_personal_link_admits_one_person_from_any_browser():
    study = make_study(recruiting={"invitation_only": True})
    assert "by invitation" in Annotator(link(study)).post(link(study)).html
    [invitation] = recruiting.invite(study, ["desk 1"])
    Annotator(invitation_link(invitation)).go_to(3)

    elsewhere = Annotator(invitation_link(invitation))

    assert elsewhere.form.hidden["position"] == "3"
    assert study.secret not in elsewhere.html
    assert Sitting.objects.count() == 1


def test_instructed_checks_flag_and_keep_a_person_off_the_approval_list():
    study = make_study(recruiting=PROLIFIC, quality={"instructed_check": True})
    person = Annotator(link(study, "?PROLIFIC_PID=skimmer")).finish()
    rate(join(study, "reader"))

    assert sum("To show that you are reading" in r.content.decode() for r in person.responses) == 2
    review.refresh(study)
    assert [sitting.flags.get("attention") for sitting in study.sittings.all()] == [
        "missed 2 of the instructed answers",
        None,
    ]
    assert payments.payment_list(study).lines == ["reader"]


def test_a_finisher_who_reopens_a_full_study_sees_their_code():
    study = make_study()
    person = Annotator(link(study)).finish()
    assert "completion-code" in person.get(link(fill(study))).html


@pytest.mark.parametrize("fields", [{}, {"browser": "x" * 24}, {"browser": "x" * 24, "consent": "yes"}])
def test_a_request_without_the_consent_form_takes_no_seat(client, fields):
    study = make_study()

    assert b"I agree" in client.post(link(study), fields).content
    study.refresh_from_db()
    assert (study.sittings.count(), study.frozen_at) == (0, None)


def test_without_cookies_a_person_is_given_a_link_to_come_back_by():
    study = make_study()
    person = Annotator(link(study))
    assert "blocks cookies" not in Annotator(link(study)).submit().html

    person.client.cookies.clear()

    assert "blocks cookies" in person.submit().html
    assert f'id="return-link" href="http://127.0.0.1:8000{person.form.action}"' in person.html


def test_a_second_device_is_not_asked_to_consent_or_told_that_nothing_was_stored():
    study = make_study(recruiting=PROLIFIC)
    first = Annotator(link(study, "?PROLIFIC_PID=abc")).go_to(3)

    second = Annotator(link(study, "?PROLIFIC_PID=abc"))

    assert "already started" in second.html and "I do not agree" not in second.html
    for device in (second, first):
        device.post(link(study, "decline/?PROLIFIC_PID=abc"))
        assert "NO1" not in device.html and "nothing was stored" not in device.html
        assert device.go_to(3).status == 200


def test_a_finishers_id_alone_does_not_show_their_code():
    study = make_study(recruiting=PROLIFIC)
    stranger = Annotator(link(study, "?PROLIFIC_PID=abc"))
    rate(join(study, "abc"))

    stranger.submit().get(link(study, "?PROLIFIC_PID=abc"))

    assert "already finished" in stranger.html
    assert "DONE1" not in "".join(response.content.decode() for response in stranger.responses)


@pytest.mark.parametrize("key", ["completion_url", "completion_code"])
def test_prolifics_address_gives_its_code_wherever_it_was_pasted(key):
    address = "https://app.prolific.com/submissions/complete?cc=C1ABC"
    study = make_study(recruiting={"service": "prolific", key: address})

    person = Annotator(link(study, "?PROLIFIC_PID=abc")).finish()

    assert person.code == "C1ABC"
    assert f'href="{address}"' in person.html


def test_a_clone_has_none_of_the_originals_codes():
    study = make_study(recruiting=PROLIFIC | {"invitation_only": True})

    copy = lifecycle.clone_study(study, "copy", None)

    assert not {"DONE1", "NO1", "FULL1"} & set(f"{copy.built}{copy.requested}".split("'"))
    assert copy.config.recruiting.invitation_only
    assert "codes belong to pilot" in lifecycle.clone_note(study)
    assert lifecycle.clone_note(copy) == ""


def test_no_break_is_invited_where_a_service_times_people_out():
    def seen(study):
        person = Annotator(link(study, "?PROLIFIC_PID=abc"))
        return person.html + person.submit().html

    lab, paid = make_study("lab"), make_study("paid", recruiting=PROLIFIC)
    for invitation in ("pause and come back", "you can take a break"):
        assert invitation in seen(lab)
    assert "pause and come back" not in (pages := seen(paid)) and "you can take a break" not in pages
    assert "may time you out" in pages

    drafts.amend_settings(lab, {"recruiting": PROLIFIC})  # The service can still change; the wording cannot.
    assert "you can take a break" in lab.config.text.instructions


def test_a_replaced_link_admits_nobody_and_still_leads_back():
    study = make_study()
    old = link(study)
    started, about_to = Annotator(old).go_to(2), Annotator(old)

    recruiting.replace_link(study)

    assert "no longer admits" in about_to.submit().html
    assert started.get(old).form.hidden["position"] == "2"
    assert Annotator(link(study)).go_to(1).status == 200
    assert (study.sittings.count(), recruiting.valid_invitations(study).count()) == (2, 0)


def test_a_revoked_personal_link_opens_nothing():
    study = make_study()
    used, unused, *_ = map(invitation_link, recruiting.invite(study, ["used", "", "twin", "twin"]))
    Annotator(used).go_to(2)

    assert "a001 had used it" in recruiting.revoke(recruiting.find_invitation(study, "used"))
    recruiting.revoke(recruiting.find_invitation(study, unused))

    assert all("no longer admits" in Annotator(each).html for each in (used, unused))
    with pytest.raises(InputError, match="Several"):
        recruiting.find_invitation(study, "twin")


def test_a_link_that_lost_or_gained_a_character_is_mended_or_explained():
    study = make_study(recruiting=PROLIFIC)
    person = Annotator(f"/s/{study.secret}?PROLIFIC_PID=abc").go_to(2)

    assert person.get(person.form.action.rstrip("/")).form.hidden["position"] == "2"
    assert "does not lead to a study" in person.get(link(study, ").")).html


def test_without_a_service_each_person_gets_a_code_of_their_own_for_each_paid_round():
    study = make_study(rounds=PAPER_ROUNDS)
    assert "Round 2 opens 24 hours after" in Annotator(link(study)).html
    one, other = (Annotator(link(study)).finish() for _ in range(2))
    codes = [one.code, other.code]
    Sitting.objects.update(due_at=study.created_at)

    codes.append(one.get(link(study)).finish().code)

    assert len(set(codes)) == 3
    assert payments.payment_list(study, 1).lines == [f"a001,{codes[0]}", f"a002,{codes[1]}"]
    assert payments.payment_list(study).lines == [f"a001,{codes[2]}"]


def test_a_round_with_no_code_set_gets_one_that_the_researcher_is_told():
    study = make_study(rounds=PAPER_ROUNDS, recruiting=PROLIFIC)

    [code] = {Annotator(link(study, f"?PROLIFIC_PID={name}")).finish().code for name in "ab"}

    assert code != "DONE1"
    assert f"Round 1 ends with the code {code}." in payments.code_notes(study)[0]


def test_an_erased_finisher_is_named_beside_the_payment_list():
    study = make_study(recruiting=PROLIFIC)
    rate(join(study, "stays"))
    rate(join(study, "goes"))
    rate(join(study, "unpaid"), pairs=1)

    warnings = [payments.erasure_warning(decisions.find_sitting(study, who)) for who in ("goes", "unpaid")]
    for who in ("goes", "unpaid"):
        decisions.erase(study, who, None)

    found = payments.payment_list(study)
    assert (found.lines, list(map(bool, warnings))) == (["stays"], [True, False])
    assert [note.startswith("Not on the list: a002, erased") for note in found.notes] == [True]


def test_a_translation_that_lacks_the_newer_phrases_stays_in_its_language():
    text = {"language": "de", "round_title": "Runde {number} von {total}", "closed": "Geschlossen."}
    study = make_study(rounds=PAPER_ROUNDS, text=text)

    assert "Runde 2 von 2: +24 h" in Annotator(link(study)).html
    assert study.config.text.paused == "Geschlossen."


def test_a_two_round_study_that_began_under_the_first_release_keeps_its_pages():
    study = make_study(rounds=PAPER_ROUNDS, recruiting=PROLIFIC)
    join(study, "first")
    study.refresh_from_db()
    del study.built["recruiting"]["pay_each_round"], study.built["text"]["later_round"]
    study.revision = "as stored"
    study.save()

    migration = import_module("annotation_site.studies.migrations.0013_fill_paid_rounds_and_keep_rules")
    migration.fill(apps, connection.schema_editor())

    person = Annotator(link(study, "?PROLIFIC_PID=second"))
    assert "24 hours" not in person.html
    assert "This round is done" in person.finish().html
    assert person.code is None and "Hand in" not in person.html
