import re
from datetime import timedelta
from html import unescape

import pytest
from django.utils import timezone

from analysis.config.files import PAPER_ROUNDS
from annotation_site.studies.models import Answer, Event, Item, Rating, Sitting
from annotation_site.studies.services.fieldwork import seats
from annotation_site.web.links import study_link
from tests.support.annotator import Annotator
from tests.support.studies import make_study

pytestmark = pytest.mark.django_db
HTMX = {"headers": {"HX-Request": "true"}}


@pytest.fixture
def study():
    return make_study()


@pytest.fixture
def person(study):
    return Annotator(study_link(study)).go_to(1)


def stored(position):
    return dict(Rating.objects.filter(answer__item__position=position).values_list("scale", "value"))


def test_a_whole_sitting_stores_every_item_and_ends_with_the_code(person):
    person.go_to(8)
    sitting = Sitting.objects.get()
    assert sitting.completion_code not in "".join(r.content.decode() for r in person.responses)

    person.submit()

    assert f'id="completion-code">{sitting.completion_code}<' in person.html
    assert sorted(Answer.objects.values_list("item__position", flat=True)) == list(range(1, 9))
    assert Sitting.objects.get().counted


def test_practice_has_feedback_takes_no_answer_and_stores_nothing(study):
    person = Annotator(study_link(study)).submit().submit()
    assert "Practice 1 of 2" in person.html
    assert "position" not in person.form.hidden

    person.post(person.form.action, person.form.hidden | {"meaning": 2})

    assert "Both give the same two tips" in person.html
    assert person.form.checked == {"meaning": "2"}
    person.go_to(1)
    assert not Answer.objects.exists()


def test_nothing_is_preselected_and_the_sides_follow_the_design(person):
    for item in Item.objects.filter(seat__number=1).order_by("position"):
        first, second = (
            person.html.find(html) for html in (item.pair.response_a_html, item.pair.response_b_html)
        )
        assert min(first, second) > 0
        assert (first > second) == (item.swapped and item.kind != "catch")
        assert person.form.checked == {}
        person.submit()


def raw_views(html):
    return [unescape(text) for text in re.findall(r'<pre class="raw">(.*?)</pre>', html, re.DOTALL)]


def test_practice_rating_and_correction_carry_the_raw_texts_on_their_own_sides():
    study = make_study(text={"raw_text": "Rohtext"})
    person = Annotator(study_link(study)).submit().submit()
    example = study.config.text.practice[0]
    assert raw_views(person.html) == [example.prompt, example.response_a, example.response_b]
    assert "Rohtext" in person.html

    person.go_to(1)
    for item in Item.objects.filter(seat__number=1, position__lt=8).order_by("position"):
        sides = [item.pair.response_a, item.pair.response_b][:: -1 if item.swapped else 1]
        assert raw_views(person.html) == [item.pair.prompt, *sides]
        person.submit()
    person.get(person.form.action + "previous/")
    assert raw_views(person.html) == [item.pair.prompt, *sides]
    assert "Rohtext" in person.html


@pytest.mark.parametrize("bad", ["9", "0", "-1", "", "three", "2.5", "٣", ["2", "3"]])
def test_a_bad_rating_shows_the_form_again_with_the_others_kept(person, bad):
    person.post(person.form.action, person.form.hidden | {"overall": 2, "meaning": bad, "form": 4})

    assert person.status == 422
    assert person.form.checked == {"overall": "2", "form": "4"}
    assert person.form.hidden["position"] == "1"
    assert not Answer.objects.exists()


def test_a_resent_form_stores_one_answer_and_says_nothing(person):
    action, fields = person.form.action, person.form.filled(3)
    person.post(action, fields).post(action, fields)

    assert Answer.objects.count() == 1
    assert person.form.hidden["position"] == "2"
    assert "already saved" not in person.html


def test_a_stale_tab_cannot_overwrite_or_answer_the_next_pair(person):
    old = person.form
    person.submit(3).post(old.action, old.filled(1))

    assert stored(1) == {"overall": 3, "meaning": 3, "form": 3}
    assert stored(2) == {}
    assert "already saved" in person.html


def test_nobody_can_skip_ahead(person):
    person.post(person.form.action, person.form.filled(3) | {"position": 8})

    assert not Answer.objects.exists()
    assert person.form.hidden["position"] == "1"


def test_reopening_the_link_resumes(study, person):
    person.go_to(4).get(study_link(study))

    assert person.form.hidden["position"] == "4"
    assert Sitting.objects.count() == 1


def test_htmx_gets_the_next_pair_in_one_request(person, django_assert_max_num_queries):
    with django_assert_max_num_queries(7):
        person.post(person.form.action, person.form.filled(3), **HTMX)

    assert person.responses[-1].redirect_chain == []
    assert person.form.hidden["position"] == "2"


def test_the_previous_pair_can_be_corrected_and_the_change_is_logged(person):
    address = person.form.action
    person.submit(3).get(address + "previous/")
    assert person.form.checked == {"overall": "3", "meaning": "3", "form": "3"}
    correction = person.form

    for _ in range(2):
        person.post(correction.action, correction.filled(3) | {"form": 1})

    assert stored(1) == {"overall": 3, "meaning": 3, "form": 1}
    assert [event.reason for event in Event.objects.all()] == ["round 1, position 1: form 3 to 1"]
    assert person.form.hidden["position"] == "2"

    person.submit().post(correction.action, correction.filled(5))
    assert stored(1) == {"overall": 3, "meaning": 3, "form": 1}


def test_a_pair_can_be_reported_and_a_comment_left(person):
    address = person.form.action
    for reason in ("cut off", "cut\0 short"):
        person.post(address + "report/", {"pair": 1, "reason": reason})
    event = Event.objects.get()
    assert (event.pair, event.reason) == (Item.objects.get(seat__number=1, position=1).pair, "cut short")

    person.finish().post(address + "comment/", {"comment": "</textarea><b>long"})

    assert Sitting.objects.get().comment == "</textarea><b>long"
    assert "&lt;/textarea&gt;" in person.html


def test_withdrawing_frees_the_seat_and_keeps_the_answers_uncounted(study, person):
    person.submit()
    form = person.form
    person.post(form.action + "withdraw/").post(form.action, form.filled(3))

    assert "You have withdrawn" in person.html
    assert "completion-code" not in person.html
    assert Answer.objects.count() == 1
    Annotator(study_link(study)).submit()
    assert [sitting.seat.number for sitting in Sitting.objects.all()] == [1, 1]


@pytest.mark.parametrize("action", ["report/", "comment/", "withdraw/"])
def test_no_get_changes_anything(person, action):
    assert person.get(person.form.action + action).status == 405


def test_an_unknown_link_is_explained(client):
    response = client.get("/a/nosuchtoken/")
    assert response.status_code == 404
    assert b"does not lead to a study" in response.content


def test_a_preview_stores_nothing_and_freezes_nothing(study):
    person = Annotator(f"/a/{seats.start_preview(study)}/").finish()

    study.refresh_from_db()
    assert "Preview" in person.html
    assert "completion-code" in person.html
    assert (Answer.objects.count(), study.sittings.count(), study.frozen_at) == (0, 0, None)


def test_nothing_sent_reveals_kind_model_or_score(study, person):
    person.finish()

    sent = "".join(f"{r.headers}{r.cookies}{r.redirect_chain}{r.content.decode()}" for r in person.responses)
    pairs = list(study.pairs.all())
    scores = [f"{pair.scores['rouge_l']:.4f}"[:5] for pair in pairs if 0 < pair.scores["rouge_l"] < 1]
    for secret in ["halo", "catch", "repeat", "secret-model", "rouge", "swapped", *(f'"{s}' for s in scores)]:
        assert secret not in sent
    assert not any(f'"{pair.name}"' in sent or f"/{pair.name}/" in sent for pair in pairs)


def test_every_kind_of_item_has_the_same_markup(study, person):
    study.pairs.update(prompt_html="P", response_a_html="R", response_b_html="R")
    study.pairs.update(prompt="P", response_a="R", response_b="R")
    shapes = set()
    for position in range(2, 9):
        shapes.add("".join(c for c in person.go_to(position).html if not c.isdigit()))
    assert len(shapes) == 1


def test_the_researcher_can_replace_wording_and_scales():
    scales = [{"name": "tone", "heading": "Ton", "question": "Wie <ähnlich>?", "labels": ["nein", "ja"]}]
    text = {"pair_title": "Paar {number} von {total} {0}", "consent": "**Bitte**", "language": "de"}
    person = Annotator(study_link(make_study(scales=scales, text=text)))
    assert "<strong>Bitte</strong>" in person.html

    person.submit().submit()

    assert "Paar 1 von 8 {0}" in person.html
    assert "Wie &lt;ähnlich&gt;?" in person.html
    assert person.form.radios == {"tone": ["1", "2"]}


def test_the_last_pair_can_be_corrected_for_a_while_after_finishing(study, person):
    address = person.form.action
    assert "Change previous" in person.finish().html
    study.refresh_from_db()
    changes = study.changes
    correction = person.get(address + "previous/").form

    person.submit(2)

    study.refresh_from_db()
    assert "Your change is saved" in person.html and person.code
    assert (set(stored(8).values()), study.changes) == ({2}, changes + 1)
    Sitting.objects.update(due_at=timezone.now() - timedelta(hours=1))
    assert "Change previous" not in person.post(correction.action, correction.filled(1)).html
    assert set(stored(8).values()) == {2}


def test_correcting_a_rounds_last_pair_keeps_the_wait_and_the_seat():
    person = Annotator(study_link(make_study(rounds=PAPER_ROUNDS))).go_to(1)
    address = person.form.action
    person.finish()
    before = Sitting.objects.values("due_at", "idle_at").get()

    person.get(address + "previous/").submit(2)

    assert "This round is done" in person.html
    assert (stored(8), Sitting.objects.values("due_at", "idle_at").get()) == ({"overall": 2}, before)


@pytest.mark.parametrize(
    ("seconds", "said"), [(5, "about 1 min"), (3000, "about 50 min"), (7300, "about 2 h")]
)
def test_the_wait_page_says_how_long_is_left(seconds, said):
    study = make_study(rounds=PAPER_ROUNDS)
    person = Annotator(study_link(study)).finish()
    Sitting.objects.update(due_at=timezone.now() + timedelta(seconds=seconds))
    assert said in person.get(study_link(study)).html


def test_the_withdrawal_page_gives_the_pseudonym_to_quote(person):
    assert 'id="withdraw-form"' in person.html
    assert "quote your pseudonym: a001" in person.post(person.form.action + "withdraw/").html


def test_a_report_of_only_spaces_is_refused(person):
    person.post(person.form.action + "report/", {"pair": 1, "reason": " \n\u00a0"}, **HTMX)
    assert (person.status, Event.objects.count()) == (422, 0)
