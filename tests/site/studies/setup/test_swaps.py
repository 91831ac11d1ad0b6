"""A pair that the researcher took out stays out."""

import json

import pytest

from analysis.config.files import parse_config
from analysis.tables.reader import Upload
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Item
from annotation_site.studies.services.fieldwork import decisions
from annotation_site.studies.services.setup import drafts, lifecycle, waves
from tests.support.api import Script
from tests.support.researcher import Researcher
from tests.support.responses import made_up_responses, without_models
from tests.support.studies import join, make_study

pytestmark = pytest.mark.django_db


def dealt(study):
    return set(Item.objects.filter(seat__wave__study=study).values_list("pair__name", flat=True))


def own_pairs(count, owner=None, **design):
    texts = [row["response"] for row in made_up_responses()]
    rows = [
        {"pair_id": f"p{n}", "prompt": f"Q{n}", "response_a": texts[n], "response_b": texts[n - 1]}
        for n in range(count)
    ]
    config = parse_config(without_models({"annotators": 3, "halo_pairs": 0, **design}))
    study = lifecycle.store_study("pilot", owner, config, [Upload("pairs.json", json.dumps(rows).encode())])
    drafts.build_design(study)
    return study


def test_a_swap_outlasts_a_new_draw_and_a_later_wave():
    study = make_study()
    name = study.pairs.filter(kind="main").first().name
    drafts.swap_pair(study, name)
    swapped = dealt(study)
    drafts.amend_settings(study, {"metrics": {"include": ["jaccard", "length"]}})
    drafts.build_design(study)
    assert dealt(study) == swapped and name not in swapped
    waves.extend(study, main_pairs=20)
    assert name not in dealt(study)


@pytest.mark.parametrize("kind", ["main", "catch", "gold"])
def test_a_clone_deals_no_left_out_pair_even_when_drawn_again(kind):
    gold = {"response_a": "One", "response_b": "Two", "answers": {"overall": 1}}
    join(study := make_study(gold=[gold]))
    name = decisions.leave_out_pair(study, study.pairs.filter(kind=kind).first().name, "broken", None).name
    copy = lifecycle.clone_study(study, "copy", None)
    assert name not in dealt(copy) and copy.config.design.main_pairs == 6
    drafts.build_design(copy)
    assert name not in dealt(copy) and name in dealt(study)


def test_own_pairs_that_nobody_rates_are_noted():
    assert "Nobody rates 30 of your 120 pairs" in " ".join(own_pairs(120).notes)


def test_with_no_spare_a_pair_is_dropped_on_request():
    ada = Researcher("ada")
    study = own_pairs(24, ada.user)
    assert "one pair fewer" in ada.post("pilot/pairs/", "swap", {"pair": "p3"}).text and "p3" in dealt(study)
    assert "23 main pairs" in ada.confirm().text
    study.refresh_from_db()
    drafts.build_design(study)
    assert "p3" not in dealt(study) and study.config.design.main_pairs == 23
    drafts.amend_settings(study, {"design": {"main_pairs": 24}})
    with pytest.raises(Refused, match="main_pairs to at most 23"):
        drafts.build_design(study)


def test_dropping_lowers_a_number_that_was_set():
    script = Script("ada")
    study = own_pairs(24, script.user, main_pairs=24)
    assert "Drop it" in script.post("pilot/pairs/p3/swap/", status=409)
    script.post("pilot/pairs/p3/drop/", status=204)
    study.refresh_from_db()
    assert study.requested["design"]["main_pairs"] == study.config.design.main_pairs == 23
    drafts.build_design(study)
    assert "p3" not in dealt(study) and study.pairs.filter(kind="main").count() == 23
