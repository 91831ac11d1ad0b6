from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import IntegrityError, connection
from django.utils import timezone

from analysis.config.files import PAPER_ROUNDS
from annotation_site.studies.errors import NotFound, Refused
from annotation_site.studies.models import Answer, Event, Sitting
from annotation_site.studies.services.fieldwork import decisions, recruiting, remarks, seats
from annotation_site.studies.services.fieldwork.answers import Stale, advance
from annotation_site.studies.services.fieldwork.progress import find_progress
from annotation_site.studies.services.fieldwork.status import standing, study_status
from annotation_site.studies.services.setup import lifecycle
from tests.support.studies import careless, fill, honest, join, make_study, rate

pytestmark = pytest.mark.django_db
ONE_SEAT = {"annotators": 1, "main_pairs": 4, "raters_per_pair": 1, "halo_pairs": 0, "repeats": 1}
SERVICE = {"service": "custom"}


def at_once(count, act):
    start = Barrier(count)

    def run(number):
        start.wait()
        try:
            return act(number)
        except Refused:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return [result for result in pool.map(run, range(count)) if result]


def pass_time(token, **amount):
    sitting = Sitting.objects.get(token=token)
    sitting.idle_at -= timedelta(**amount)
    sitting.due_at -= timedelta(**amount)
    sitting.save()


def standings(study):
    return [standing(sitting) for sitting in study.sittings.all()]


@pytest.mark.django_db(transaction=True)
def test_fifty_simultaneous_arrivals_fill_exactly_eight_seats():
    study = make_study(design={})

    assert len(at_once(50, lambda _: join(study))) == 8
    assert sorted(study.sittings.values_list("seat__number", flat=True)) == list(range(1, 9))


@pytest.mark.django_db(transaction=True)
def test_simultaneous_copies_of_a_form_store_one_answer():
    token = join(make_study())
    rate(token, pairs=0)
    place = find_progress(token)

    done = at_once(
        8, lambda n: advance(place, place.step, dict.fromkeys(["overall", "meaning", "form"], n % 5 + 1))
    )

    assert len(done) == 1
    assert len(set(Answer.objects.get().ratings.values_list("value"))) == 1


@pytest.mark.django_db(transaction=True)
def test_of_two_simultaneous_finishers_one_counts():
    study = make_study(design=ONE_SEAT, recruiting=SERVICE)
    tokens = [join(study, "first"), join(study, "second")]
    for token in tokens:
        rate(token, pairs=6)

    at_once(2, lambda number: rate(tokens[number]))

    assert sorted(standings(study)) == ["counted", "not counted"]


def test_the_database_itself_refuses_a_second_holder():
    study = make_study()
    join(study)
    with pytest.raises(IntegrityError):
        Sitting.objects.create(study=study, seat=study.seats.first(), claim="holder", pseudonym="x")


def test_an_idle_seat_goes_to_a_newcomer_who_does_the_whole_list():
    study = make_study(design=ONE_SEAT)
    first = join(study)
    rate(first, pairs=2)
    pass_time(first, minutes=29)
    with pytest.raises(seats.TurnedAway, match="full"):
        join(study)

    pass_time(first, minutes=2)
    assert rate(join(study)).answers.count() == 7
    assert standings(study) == ["displaced", "counted"]
    assert rate(first).state == "finished"
    assert standings(study) == ["not counted", "counted"]


def test_a_displaced_person_who_finishes_first_counts():
    study = make_study(design=ONE_SEAT)
    first = join(study)
    pass_time(first, hours=1)
    second = join(study)

    rate(first)
    rate(second)

    assert standings(study) == ["counted", "not counted"]


def test_a_free_seat_is_used_before_an_idle_one():
    study = make_study()
    pass_time(join(study), hours=1)
    join(study)
    assert standings(study) == ["idle", "rating"]


def test_waiting_between_rounds_is_not_idleness():
    study = make_study(design=ONE_SEAT, rounds=PAPER_ROUNDS)
    token = join(study)
    rate(token, pairs=7)
    with pytest.raises(Stale):
        rate(token)

    pass_time(token, hours=30)
    with pytest.raises(seats.TurnedAway):
        join(study)
    assert rate(token).counted


def test_stand_bys_take_the_stalest_seat_one_each():
    study = make_study(recruiting=SERVICE)
    tokens = [join(study, f"holder{number}") for number in range(3)]
    rate(tokens[0])
    pass_time(tokens[2], minutes=3)

    join(study, "standby1")
    join(study, "standby2")
    with pytest.raises(seats.TurnedAway, match="full"):
        join(study, "standby3")

    standbys = study.sittings.filter(claim="standby")
    assert [sitting.seat.number for sitting in standbys] == [3, 2]


def test_a_stand_by_counts_when_the_first_finisher_is_not_acceptable():
    study = make_study(design=ONE_SEAT, recruiting=SERVICE)
    holder, standby = join(study, "holder"), join(study, "standby")
    rate(holder, careless)
    assert standings(study) == ["excluded", "rating"]
    assert rate(standby).counted


def test_failing_every_catch_pair_excludes_and_reopens_the_seat():
    study = make_study()
    sitting = rate(join(study), careless)

    assert (sitting.excluded, sitting.counted, "attention" in sitting.flags) == (True, False, True)
    assert Event.objects.get().reason == "failed all 2 catch pairs"
    assert rate(join(study)).seat == sitting.seat


def test_one_failed_catch_pair_is_only_a_flag():
    slips = iter([2, 5])
    sitting = rate(join(make_study()), lambda pair, kind: next(slips) if kind == "catch" else 3)
    assert (sitting.counted, list(sitting.flags)) == (True, ["attention"])


@pytest.mark.parametrize(("replaced", "expected"), [(False, "counted"), (True, "not counted")])
def test_reinstating_counts_unless_a_replacement_does(replaced, expected):
    study = make_study(design=ONE_SEAT)
    rate(join(study))
    decisions.exclude(study, "a001", "too quick", None)
    rate(join(study), pairs=None if replaced else 2)

    assert standing(decisions.reinstate(study, "a001", "", None)) == expected
    assert Counter(standings(study))["counted"] == 1
    assert list(study.events.values_list("action", "actor")) == [
        ("excluded", "command line"),
        ("reinstated", "command line"),
    ]
    with pytest.raises(Refused, match="not excluded"):
        decisions.reinstate(study, "a001", "", None)


def test_admissions_pause_at_twice_as_many_paid_as_seats_until_the_study_is_opened_again():
    study = make_study(design=ONE_SEAT)
    for _ in range(2):
        rate(join(study), careless)
    with pytest.raises(seats.TurnedAway, match="paused"):
        join(study)
    assert "paused" in study_status(study).advice

    lifecycle.open_study(study)

    assert study_status(fill(study)).state == "finished"


def test_a_closed_study_lets_people_finish():
    study = make_study()
    token = join(study)
    lifecycle.close_study(study)

    with pytest.raises(seats.TurnedAway, match="closed"):
        join(study)
    assert rate(token).counted
    assert study.frozen_at <= timezone.now()


def test_a_seat_on_which_nobody_has_answered_is_released_sooner():
    study = make_study(design=ONE_SEAT)
    first = join(study)
    rate(first, pairs=0)
    pass_time(first, minutes=4)
    with pytest.raises(seats.TurnedAway, match="full"):
        join(study)

    pass_time(first, minutes=2)
    assert rate(join(study)).counted


def test_people_who_leave_unpaid_do_not_use_up_admissions():
    study = make_study(design=ONE_SEAT)
    for _ in range(3):
        remarks.withdraw(find_progress(join(study)))
        pass_time(rate(join(study), pairs=2).token, hours=1)

    assert study_status(study).state == "open"
    assert rate(join(study)).counted


def test_a_personal_link_admits_while_admissions_are_paused():
    study = make_study(design=ONE_SEAT)
    for _ in range(2):
        rate(join(study), careless)
    [invitation] = recruiting.invite(study, ["desk 1"])

    assert rate(seats.admit(seats.arrive(invitation.secret, "", {}))).counted


@pytest.mark.parametrize(
    ("same_answer", "seconds", "rule", "excluded"),
    [(True, 0.1, True, True), (True, 40, True, False), (False, 0.1, True, False), (True, 0.1, False, False)],
)
def test_one_answer_throughout_at_speed_excludes(same_answer, seconds, rule, excluded):
    study = make_study(design=ONE_SEAT | {"main_pairs": 12}, quality={"exclude_rushed": rule})

    sitting = rate(join(study), (lambda pair, kind: 5) if same_answer else honest, seconds=seconds)

    assert (sitting.excluded, sitting.counted) == (excluded, not excluded)
    assert ["too fast" in event.reason for event in study.events.all()] == [True] * excluded


def test_several_people_are_excluded_together_or_not_at_all():
    study = fill(make_study())
    with pytest.raises(NotFound, match="a009"):
        decisions.exclude_several(study, ["a001", "a009"], "", None)
    assert standings(study) == ["counted"] * 3

    decisions.exclude_several(study, ["a001", "a003", "a001"], "one person", None)

    assert standings(study) == ["excluded", "counted", "excluded"]
