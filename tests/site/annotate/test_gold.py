"""Gold items among the pairs, and the qualification test that is made of them."""

from collections import Counter

import pytest

from analysis.config.files import parse_config
from analysis.errors import InputError
from analysis.report.annotators import annotator_checks
from analysis.report.loading import load_inputs
from annotation_site.studies.models import Item, Participant, Sitting
from annotation_site.studies.services.fieldwork import decisions, payments
from annotation_site.studies.services.fieldwork.status import study_status
from annotation_site.studies.services.results.export import export_study
from annotation_site.studies.services.results.reports import write_report
from annotation_site.studies.services.setup import drafts, lifecycle, waves
from annotation_site.studies.services.simulation import simulate
from tests.support.annotator import Annotator
from tests.support.studies import SMALL, gold, honest, join, make_study, rate

pytestmark = pytest.mark.django_db
TEST = [gold(number, qualification=True) for number in range(3)]
ONE_SEAT = {"annotators": 1, "main_pairs": 2, "raters_per_pair": 1, "halo_pairs": 0, "repeats": 0}


def applicant(study, name, *answers):
    person = Annotator(f"/s/{study.secret}/?id={name}")
    while "Test 1 of" not in person.html:
        person.submit()
    for answer in answers:
        person.submit(answer)
    return person


def test_every_seat_has_each_gold_item_once_also_after_a_swap_and_a_wave():
    study = make_study(gold=[gold(1), gold(2), *TEST[:1]])
    drafts.swap_pair(study, study.pairs.filter(kind="main")[0].name)
    waves.extend(study, main_pairs=3)

    for seat in study.seats.all():
        kinds = list(seat.items.order_by("position").values_list("kind", flat=True))
        assert (kinds[0], kinds[-1], len(kinds)) == ("main", "main", seat.size)
        assert sorted(seat.items.filter(kind="gold").values_list("pair__prompt")) == [
            ("Known 1",),
            ("Known 2",),
        ]
    sides = Counter(
        Item.objects.filter(kind="gold", seat__in=study.seats[:3]).values_list("swapped", flat=True)
    )
    assert sides == {False: 3, True: 3}


def test_other_gold_items_call_for_a_new_draw_and_other_answers_do_not():
    study = make_study(gold=[gold(1)])
    drafts.amend_settings(study, {"gold": [gold(1, form=2), *TEST[:1]]})
    assert study.seats.exists()
    drafts.amend_settings(study, {"gold": [gold(2)]})
    assert not study.seats.exists()


def test_wrong_gold_answers_flag_then_exclude_and_stay_out_of_the_results(tmp_path):
    study = make_study(gold=[gold(1), gold(2)])

    def answering(*values):
        left = iter(values)
        return lambda pair, kind: next(left) if kind == "gold" else honest(pair, kind)

    people = [rate(join(study), answering(*values)) for values in ((4, 5), (5, 3), (3, 1))]

    assert [(each.counted, each.flags.get("gold")) for each in people] == [
        (True, None),
        (True, "answered 1 of 2 gold items rightly"),
        (False, "answered 0 of 2 gold items rightly"),
    ]
    inputs = load_inputs(export_study(study))
    assert annotator_checks(inputs)["gold_failed"].tolist() == [0, 1, 2]
    assert not inputs.main["pair_id"].isin(study.config.seated_gold).any()
    write_report(study, tmp_path)
    methods = (tmp_path / "methods.md").read_text()
    assert "Gold items failed by counted annotators: 1 of 4" in methods
    assert "a003: excluded (failed all 2 gold items)" in methods


def test_a_gold_preference_is_for_the_stored_sides_whichever_are_shown():
    scales = [{"name": "better", "type": "preference"}]
    study = make_study(design=SMALL | {"halo_pairs": 0}, scales=scales, gold=[gold(1, better="b")])
    for _ in range(2):
        person = Annotator(f"/s/{study.secret}/")
        while "Known 1" not in person.html:
            person.submit(2)
        person.submit(1 if person.html.find("Second 1") < person.html.find("First 1") else 3)
        while person.form.action:
            person.submit(2)

    assert set(Item.objects.filter(kind="gold", answers__isnull=False).values_list("swapped")) == {
        (True,),
        (False,),
    }
    assert list(study.sittings.values_list("counted", "flags")) == [(True, {})] * 2


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"answers": {"overal": 5}}, "gold.1: there is no scale 'overal'"),
        ({"answers": {"overall": 6}}, "a number from 1 to 5"),
        ({"answers": {"overall": "high"}}, "a number from 1 to 5"),
        ({"answers": {"overall": [1, 2, 3]}}, "the lowest and highest"),
        ({"answers": {"topic": "Art"}}, "must be among"),
        ({"answers": {"why": "so"}}, "no right answer"),
        ({"response_b": ""}, "needs a response_b"),
        ({"answers": {"topic": "Food"}, "qualification": True}, "first round's scales"),
    ],
)
def test_a_gold_item_that_nobody_could_pass_is_refused(change, problem):
    topic = {"name": "topic", "type": "choice", "labels": ["Food", "Sport"]}
    settings = {
        "scales": [{"name": "overall"}, topic, {"name": "why", "type": "text"}],
        "rounds": [{"scales": ["overall"]}, {"scales": ["topic", "why"]}],
    }
    with pytest.raises(InputError, match=problem):
        parse_config(settings | {"gold": [gold(1) | change]})


def test_the_test_comes_before_a_seat_and_failing_it_gives_the_screen_out_code():
    study = make_study(
        design=ONE_SEAT, gold=TEST, recruiting={"service": "custom", "screen_out_code": "OUT1"}
    )
    assert "A short test comes first" in Annotator(f"/s/{study.secret}/?id=x").html

    failed, passed = applicant(study, "fails", 5, 5, 1), applicant(study, "passes", 4, 5, 4)

    assert (failed.code, failed.form.action, study.sittings.count()) == ("OUT1", None, 0)
    assert (
        failed.post(f"/a/{Sitting.with_applicants.first().token}/", {"step": "1-screened_out-0"}).code
        == "OUT1"
    )
    again = Annotator(f"/s/{study.secret}/?id=fails")
    assert (again.code, again.form.action) == (None, None)
    passed.finish()
    status = study_status(study)
    assert (status.state, status.admitted, status.screened_out) == ("finished", 1, 1)
    assert export_study(study, recruiter_ids=True).annotators[
        ["annotator", "recruiter_id"]
    ].values.tolist() == [["a001", "passes"]]
    assert payments.payment_list(study, screened=True).lines == ["fails"]


def test_someone_who_passes_when_the_seats_have_gone_is_told_so_and_can_try_again():
    study = make_study(design=ONE_SEAT, gold=TEST[:1])
    first, second = applicant(study, "", 5), applicant(study, "", 5)
    address = second.form.action

    first.submit()

    assert "Every place" in second.submit().html
    first.post(first.form.action + "withdraw/")
    assert second.get(address).finish().code
    assert list(study.sittings.values_list("pseudonym", "counted")) == [("a001", False), ("a002", True)]


@pytest.mark.django_db(transaction=True)
def test_erasure_and_deletion_reach_those_who_were_screened_out():
    study = make_study(gold=TEST[:1], recruiting={"service": "custom"})
    for name in ("asks", "stays"):
        applicant(study, name, 1)

    decisions.erase(study, "asks", None)

    assert list(Participant.objects.values_list("recruiter_id", flat=True)) == ["stays"]
    assert "q001, erased" in payments.payment_list(study, screened=True).notes[0]
    lifecycle.delete_study(study, None, study.name)
    assert not Sitting.with_previews.exists() and not Participant.objects.exists()


def test_a_rehearsal_goes_through_the_test_gold_and_survey():
    survey = [{"name": "age", "type": "slider"}, {"name": "why", "type": "text", "when": "after"}]
    rehearsal = simulate(make_study(gold=[*TEST, gold(7, meaning=1), gold(8, meaning=2)], survey=survey))

    flagged = [(sitting.counted, "gold" in sitting.flags) for sitting in rehearsal.sittings.all()]
    assert sorted(flagged) == [(False, True)] + [(True, False)] * 3
