import json
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django_tasks_db.models import DBTaskResult

from analysis.config.files import parse_config
from analysis.tables.reader import Upload
from annotation_site.studies import jobs
from annotation_site.studies.errors import Forbidden, NotFound, Refused
from annotation_site.studies.models import Item, Study
from annotation_site.studies.services.accounts import access
from annotation_site.studies.services.setup import drafts, lifecycle
from annotation_site.studies.services.setup.build import draw_blueprint, stored_blueprint
from tests.support.responses import without_models
from tests.support.studies import SMALL, fill, join, make_study

pytestmark = pytest.mark.django_db


def change(study, **tables):
    drafts.change_settings(study, study.requested | tables)


def test_new_wording_keeps_the_design_and_a_new_seed_draws_it_again():
    study = make_study()
    texts = list(study.pairs.values_list("response_a"))
    change(study, text={"consent": "Agree?"})
    assert (study.config.text.consent, list(study.pairs.values_list("response_a"))) == ("Agree?", texts)

    change(study, design=study.requested["design"] | {"seed": 1})
    assert (study.state, study.seats.count()) == ("draft", 0)
    with pytest.raises(Refused, match="no pairs"):
        lifecycle.open_study(study)
    drafts.build_design(study)

    assert study.seats.count() == SMALL["annotators"]
    assert list(study.pairs.values_list("response_a")) != texts


def test_setting_a_default_explicitly_makes_it_binding():
    study = make_study()
    change(study, design=study.requested["design"] | {"repeat_gap": 12})
    assert study.seats.count() == 0


@pytest.mark.parametrize(
    "tables",
    [{"text": {"consent": "Other"}}, {"design": {"seed": 5}}, {"quality": {"catch_distance": 1}}],
    ids=str,
)
def test_the_first_consent_freezes_the_study(tables):
    study = make_study()
    join(study)
    first = study.pairs.first().name
    for attempt in (lambda: change(study, **tables), lambda: drafts.swap_pair(study, first)):
        with pytest.raises(Refused, match="frozen"):
            attempt()

    change(study, title="Renamed", text={"contact": "Room 4"})
    assert (study.config.title, study.config.text.contact, study.seats.count()) == ("Renamed", "Room 4", 3)


def test_a_swapped_pair_gives_way_to_a_spare_of_its_quartile():
    study = make_study()
    first, stratum = study.pairs.values_list("name", "stratum").first()

    spare = drafts.swap_pair(study, first)

    assert (spare.stratum, Item.objects.filter(pair=spare, kind="main").count()) == (stratum, 2)
    assert not study.pairs.filter(name=first).exists()
    assert Item.objects.filter(seat__in=study.seats).count() == 24


def test_a_clone_has_the_design_but_no_people_and_its_own_link():
    study = fill(make_study())
    copy = lifecycle.clone_study(study, "again", None)
    assert stored_blueprint(copy).seats == stored_blueprint(study).seats
    assert (copy.sittings.count(), copy.frozen_at, copy.secret == study.secret) == (0, None, False)


def test_the_first_account_owns_earlier_studies_and_others_cannot_find_them():
    make_study()
    owner, other = User.objects.create(username="owner"), User.objects.create(username="other")
    study = fill(access.find_study("pilot", owner))
    with pytest.raises(NotFound):
        access.find_study("pilot", other)

    access.add_collaborator(study, "other", owner)
    with pytest.raises(Forbidden):
        lifecycle.delete_study(access.find_study("pilot", other), other, "pilot")
    with pytest.raises(Refused, match="confirm"):
        lifecycle.delete_study(study, owner)
    lifecycle.delete_study(study, owner, "pilot")
    assert not Study.objects.exists()


def test_a_job_whose_worker_died_before_starting_it_can_be_retried():
    study = make_study()
    job = jobs.start_job(study, "build")
    job.heard_at -= timedelta(minutes=5)
    job.save()
    assert job.status == "queued"

    DBTaskResult.objects.update(status="RUNNING", started_at=job.heard_at)

    assert job.status == "interrupted"
    assert jobs.retry_job(job).pk != job.pk


def test_given_pairs_count_once_and_an_unchecked_scale_is_noted():
    pairs = [{"response_a": f"One {'more ' * n}", "response_b": f"Two {n} more"} for n in range(10)]
    mirrored = [{"response_a": pair["response_b"], "response_b": pair["response_a"]} for pair in pairs]
    config = parse_config(without_models({"annotators": 3}, scales=[{"name": "tone"}]))

    drawn = draw_blueprint([Upload("pairs.json", json.dumps(pairs + mirrored).encode())], {}, config)

    assert drawn.config.design.main_pairs == 10
    assert "Left out 10 pairs with the texts of an earlier one" in drawn.notes[0]
    assert "do not check tone" in drawn.notes[-1]
