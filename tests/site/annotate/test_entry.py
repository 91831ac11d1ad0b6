import pytest
from django.test import Client

from annotation_site.studies.models import Participant, Rating, Sitting
from annotation_site.studies.services.fieldwork import recruiting, review
from annotation_site.studies.services.setup import lifecycle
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

    assert recruiting.approval_list(study) == ["5f3a", "excluded"]
    assert recruiting.bonus_list(study, 1.5) == ["5f3a,1.50", "excluded,1.50"]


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
    assert recruiting.approval_list(study) == ["reader"]


def test_a_finisher_who_reopens_a_full_study_sees_their_code():
    study = make_study()
    person = Annotator(link(study)).finish()
    assert "completion-code" in person.get(link(fill(study))).html
