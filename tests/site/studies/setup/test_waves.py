import pandas as pd
import pytest

from analysis import analyze
from analysis.config.kind_defaults import TEMPLATES
from analysis.errors import InputError
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Item, Pair, Wave
from annotation_site.studies.services.fieldwork import decisions
from annotation_site.studies.services.fieldwork.status import study_status
from annotation_site.studies.services.results import overview
from annotation_site.studies.services.results.export import export_study
from annotation_site.studies.services.setup import lifecycle, waves
from tests.support.studies import fill, join, make_study, rate

pytestmark = pytest.mark.django_db
DESIGN = {"annotators": 3, "main_pairs": 10, "raters_per_pair": 2, "repeats": 1}


def study_of(template, **settings):
    settings = TEMPLATES[template] | settings
    return make_study(**settings | {"design": DESIGN | settings.get("design", {})})


def steady(study):
    """Passes every check, on any default scale."""
    passing = min(study.config.catch_answers.get(study.config.scales[0].name, [1]))
    return lambda pair, kind: passing if kind == "catch" else 1 + len(set(pair)) % 3


def finish(study):
    while not study_status(study).finished:
        assert rate(join(study), steady(study)).counted
    return export_study(study)


def main_raters(bundle):
    return bundle.ratings.query("counted and kind == 'main'").groupby("pair_id")["annotator"].nunique()


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_finished_study_grows_and_keeps_every_answer(template):
    study = study_of(template)
    before = finish(study)
    waves.extend(study, main_pairs=10)
    assert study_status(study).state == "open"
    waves.extend(study, raters_per_pair=3)
    waves.extend(study, main_pairs=5)

    after = finish(study)

    for table in ("ratings", "trials", "pairs", "scores"):
        kept = getattr(before, table)
        pd.testing.assert_frame_equal(getattr(after, table).head(len(kept)), kept)
    assert main_raters(after).tolist() == [3] * 25
    mains = after.pairs.query("kind == 'main'")
    assert mains["wave"].value_counts(sort=False).to_dict() == {1: 10, 2: 10, 4: 5}
    assert len({(p.prompt, frozenset({p.response_a, p.response_b})) for p in mains.itertuples()}) == 25
    assert after.scores.notna().all(axis=None) == before.scores.notna().all(axis=None)
    controls = (
        after.ratings.query("kind != 'main'")
        .groupby("annotator")["kind"]
        .agg(lambda kinds: " ".join(sorted(kinds)))
    )
    assert controls.nunique() == 1 and len(controls) == study.seats.count()
    assert after.annotators["seat"].tolist() == list(range(1, len(controls) + 1))
    assert [(w["added_pairs"], w["added_raters"], w["looked"]) for w in after.manifest["waves"]] == [
        *((10, 0, False), (10, 0, True), (0, 1, True), (5, 0, True))
    ]
    assert overview.coverage(study) == {"Fully rated": 25, "Partly rated": 0, "Not yet rated": 0}
    assert set(analyze(after).pair_means["n"]) == {3}


def test_a_new_wave_rates_every_model_on_the_same_prompts():
    study = study_of("quality")
    waves.extend(study, main_pairs=10)
    added = pd.DataFrame(study.pairs.filter(wave__number=2).values("prompt_id", "model_a"))
    assert added.groupby("prompt_id")["model_a"].nunique().tolist() == [5, 5]


def test_someone_who_is_known_gets_no_seat_in_a_later_wave():
    study = make_study(recruiting={"service": "custom"})
    for person in "abc":
        rate(join(study, person))
    waves.extend(study, raters_per_pair=3)
    join(study, "a")
    assert study.sittings.count() == 3


def test_a_pair_that_was_left_out_gets_no_more_raters():
    study = fill(make_study())
    broken = study.pairs.filter(kind="main")[0]
    decisions.leave_out_pair(study, broken.name, "cut off", None)
    wave = waves.extend(study, raters_per_pair=4, annotators=2)
    assert wave.seats.count() == 2 and not Item.objects.filter(seat__wave=wave, pair=broken).exists()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "either"),
        ({"main_pairs": 5, "raters_per_pair": 3}, "either"),
        ({"main_pairs": -1}, "may have 1 to"),
        ({"raters_per_pair": 2}, "2 raters or more already"),
        ({"main_pairs": 500}, r"give only \d+ further pairs"),
        ({"raters_per_pair": 5, "annotators": 2}, "annotators"),
    ],
)
def test_a_wave_that_cannot_be_changes_nothing(asked, message):
    study = make_study()
    with pytest.raises(InputError, match=message):
        waves.extend(study, **asked)
    assert (Wave.objects.count(), study.seats.count()) == (1, 3)


@pytest.mark.django_db(transaction=True)
def test_an_extended_study_is_cloned_as_first_drawn_and_deleted_whole():
    study = make_study()
    waves.extend(study, raters_per_pair=3)
    copy = lifecycle.clone_study(fill(study), "copy", None)
    assert copy.seats.count() == 3
    with pytest.raises(Refused):
        lifecycle.delete_study(study, None)
    lifecycle.delete_study(study, None, study.name)
    assert Pair.objects.count() == copy.pairs.count()
