"""A study whose pairs are drawn where two metrics disagree, from creation to its extension."""

import pandas as pd
import pytest

import analysis
from analysis.config.files import parse_config
from analysis.config.kind_defaults import TEMPLATES
from analysis.tables.bundle import write_bundle
from analysis.tables.reader import Upload
from annotation_site.studies.services.results import overview, rating_rows
from annotation_site.studies.services.results.export import export_study
from annotation_site.studies.services.setup import build, drafts, lifecycle, waves
from tests.support.responses import made_up_responses, without_models
from tests.support.studies import fill, make_study

pytestmark = pytest.mark.django_db
COMPARED = ["rouge_l", "bleu"]
SPARSE = {"annotators": 3, "main_pairs": 24, "shared_pairs": 6, "raters_per_pair": 2, "repeats": 1}
AIMED = SPARSE | {"compare": COMPARED, "halo_pairs": 1}


def main_pairs(bundle):
    ratings = bundle.ratings.query("kind == 'main'").groupby("pair_id")
    return ratings.agg(raters=("annotator", "size"), sampling_weight=("sampling_weight", "first"))


def pool_of(bundle):
    return bundle.scores[~bundle.scores["pair_id"].isin(bundle.pairs.query("kind == 'catch'")["pair_id"])]


def test_the_export_keeps_the_weights_and_the_pool_that_they_come_from(tmp_path):
    study = fill(make_study(design=AIMED))
    bundle = export_study(study)

    again = analysis.sample_pairs(pool_of(bundle), study.config.design).set_index("pair_id").sort_index()
    pd.testing.assert_frame_equal(main_pairs(bundle), again)
    assert overview.coverage(study)["Fully rated"] == 24
    rows = pd.DataFrame(rating_rows.read_rows(study, list(rating_rows.row_keys(study))))
    pd.testing.assert_series_equal(rows["sampling_weight"], bundle.ratings["sampling_weight"])

    write_bundle(bundle, tmp_path)
    whole = analysis.analyze(tmp_path, scales="overall")
    loose = analysis.analyze(
        tmp_path / "ratings.csv", tmp_path / "scores.csv", compare=COMPARED, scales="overall"
    )
    assert "recorded in the study's design before the first rating" in whole.findings[0]
    assert "recorded" not in loose.findings[0] and whole.contrasts["note"].item() == ""
    pd.testing.assert_frame_equal(loose.contrasts, whole.contrasts, atol=1e-5)
    pd.testing.assert_frame_equal(loose.correlations, whole.correlations, atol=1e-5)


def test_an_extension_weighs_all_waves_as_one_sample_of_the_pool():
    study = make_study(design=AIMED)
    before = main_pairs(export_study(fill(study)))
    waves.extend(study, main_pairs=12)
    bundle = export_study(fill(study))

    after = main_pairs(bundle)
    assert after["raters"].value_counts().to_dict() == {1: 27, 2: 9}
    assert (after["sampling_weight"][before.index] <= before["sampling_weight"]).all()
    assert after["sampling_weight"].sum() == pytest.approx(len(pool_of(bundle)), rel=0.25)


def test_single_responses_are_drawn_by_their_scores_against_the_source():
    rows = pd.DataFrame(made_up_responses())
    rows["source"] = rows["response"][0]
    config = parse_config(without_models(SPARSE | {"compare": COMPARED, "show": "single"}))
    files = [Upload("responses.csv", rows.to_csv(index=False).encode())]
    drawn = build.draw_blueprint(files, {}, config)
    mains = {pair.name: pair.scores["bleu"] for pair in drawn.pairs if pair.kind == "main"}
    assert len(mains) == 24 and len(drawn.pool) == len(rows)
    assert mains == pytest.approx(drawn.pool["bleu"][list(mains)].to_dict())


def test_a_swapped_pair_hands_on_its_raters_and_a_clone_keeps_the_pool():
    study = make_study(design=AIMED)
    shared = next(pk for pk, raters in study.pairs.main_raters().items() if raters == 2)
    spare = drafts.swap_pair(study, study.pairs.get(pk=shared).name)

    pairs = main_pairs(export_study(fill(lifecycle.clone_study(study, "copy", None, state="open"))))
    assert (pairs["raters"][spare.name], pairs["raters"].sum()) == (2, 30)
    assert pairs["sampling_weight"].min() >= 1


@pytest.mark.parametrize("template", TEMPLATES)
def test_any_kind_of_study_can_share_few_pairs_and_grow_alike(template):
    study = make_study(**TEMPLATES[template] | {"design": SPARSE | TEMPLATES[template].get("design", {})})
    waves.extend(study, main_pairs=12)
    assert sorted(study.pairs.main_raters().values()) == [1] * 27 + [2] * 9
    assert any("too few for the disagrees flag" in note for note in study.notes)
    assert "sampling_weight" not in export_study(study).ratings


def test_more_raters_lift_the_pairs_that_had_one_and_keep_their_weights():
    study = fill(make_study(design=AIMED))
    before = main_pairs(export_study(study))
    waves.extend(study, raters_per_pair=3)
    after = main_pairs(export_study(fill(study)))
    pd.testing.assert_frame_equal(after, before.assign(raters=3))
