"""Preference and single-response studies, from a file to a rehearsal's export."""

from io import BytesIO

import pandas as pd
import pytest

from analysis.config.files import parse_config
from analysis.errors import InputError
from analysis.tables.bundle import read_bundle, write_bundle
from analysis.tables.formats.workbook import bundle_workbook
from analysis.tables.reader import Upload
from annotation_site.studies.services import simulation
from annotation_site.studies.services.results.export import export_study
from annotation_site.studies.services.setup import build, drafts, lifecycle, scores
from tests.support.responses import made_up_responses
from tests.support.studies import make_study

pytestmark = pytest.mark.django_db
PREFERENCE = {"name": "better", "type": "preference"}
OTHER_TYPES = [
    {"name": "sure", "type": "slider"},
    {"name": "topic", "type": "choice", "labels": ["Town", "Nature"]},
    {"name": "why", "type": "text", "required": True},
]
DESIGN = {"annotators": 3, "main_pairs": 30, "raters_per_pair": 2, "repeats": 1}
SINGLE = DESIGN | {"show": "single"}


def study_of(table, design=SINGLE, **settings):
    config = parse_config({"design": design, "metrics": {"include": ["jaccard", "length"]}, **settings})
    files = [Upload("responses.csv", table.to_csv(index=False).encode())]
    return lifecycle.store_study(
        config.kind, None, config, files, {}, build.draw_blueprint(files, {}, config)
    )


def names(study):
    return [metric["name"] for metric in study.metrics]


def test_each_response_has_its_own_values_in_a_file_of_their_own(tmp_path):
    study = make_study(design=DESIGN, scales=[PREFERENCE])
    assert names(study) == ["rouge_l", "jaccard", "length_a", "length_b", "list_use_a", "list_use_b"]
    study.pairs.update(scores={})
    scores.rescore(study, ["length"])
    name = study.pairs.first().name
    scores.add_own_scores(study, Upload("mine.csv", f"pair_id,judge_a,judge_b\n{name},2,3".encode()))
    assert scores.own_metrics(study) == ["judge_a", "judge_b"]
    with pytest.raises(InputError, match="length_a names a built-in metric"):
        scores.add_own_scores(study, Upload("mine.csv", f"pair_id,length_a\n{name},2".encode()))

    write_bundle(bundle := export_study(study), tmp_path)
    assert list(pd.read_csv(tmp_path / "scores.csv")) == ["pair_id", "rouge_l", "jaccard"]
    own = pd.read_csv(tmp_path / "response_scores.csv")
    for side in "ab":
        assert own[f"length_{side}"].tolist() == bundle.pairs[f"response_{side}"].str.len().tolist()
    pd.testing.assert_frame_equal(read_bundle(tmp_path).scores, bundle.scores)
    assert list(pd.read_excel(BytesIO(bundle_workbook(bundle)), "response_scores")) == list(own)

    write_bundle(export_study(make_study("similarity")), tmp_path)
    assert not (tmp_path / "response_scores.csv").exists()


def test_similarities_are_computed_only_for_a_scale_that_can_use_them():
    reason = {"name": "why", "type": "text"}
    assert "embedding" not in scores.default_metrics(parse_config({"scales": [PREFERENCE, reason]}), None)
    assert "embedding" in scores.default_metrics(parse_config({"scales": [PREFERENCE, *OTHER_TYPES]}), None)


def test_a_single_response_is_compared_with_its_source():
    table = pd.DataFrame(made_up_responses()).assign(source="river stone garden")
    study = study_of(table)
    assert names(study) == ["jaccard", "length", "length_a"]
    assert study.notes == ["The metrics compare each response with its source."]
    for pair in study.pairs.all():
        assert ">river stone garden</p>" in pair.source_html
        assert pair.scores["length"] == -abs(len(pair.response_a) - 18)
        assert pair.scores["length_a"] == len(pair.response_a)


def test_a_reference_comes_before_the_source_also_in_rescore():
    table = pd.DataFrame(made_up_responses()).assign(source="river stone garden")
    study = study_of(table.assign(reference=table["prompt"].where(table.index // 5 % 2 == 0, "")))
    study.pairs.update(scores={})
    assert "Some have none" in scores.rescore(study, ["length"])[0]
    assert {pair.reference == pair.prompt for pair in study.pairs.all()} == {True, False}
    for pair in study.pairs.all():
        assert pair.scores["length"] == -abs(len(pair.response_a) - len(pair.reference or pair.source))


def test_a_pairs_source_and_reference_are_shown_for_a_preference_but_not_for_similarity():
    texts = [row["response"] for row in made_up_responses()]
    table = pd.DataFrame({"response_a": texts[:40], "response_b": texts[40:80], "source": texts[80:]})
    table = table.assign(prompt="Summarise it.", reference="A good summary.")
    pairs = study_of(table, DESIGN, scales=[PREFERENCE]).pairs
    assert set(pairs.values_list("reference", flat=True)) == {"A good summary."}
    for pair in pairs.filter(kind="main"):
        assert pair.source == texts[80 + texts.index(pair.response_a)]
    assert len(set(pairs.filter(kind="main").values_list("prompt_id"))) == 30
    pairs = study_of(table, DESIGN | {"stratify_by": "jaccard"}).pairs
    assert set(pairs.values_list("source", "reference", "prompt_id")) == {("", "", "q001")}


def test_with_nothing_to_compare_with_only_own_values_are_scored():
    study = study_of(pd.DataFrame(made_up_responses()))
    assert {name for pair in study.pairs.all() for name in pair.scores} == {"length_a"}
    assert "no reference or source" in study.notes[0]


@pytest.mark.parametrize(
    ("settings", "replaced"), [({"design": DESIGN, "scales": [PREFERENCE]}, 1), ({"design": SINGLE}, 5)]
)
def test_a_swap_keeps_the_models_balanced(settings, replaced):
    study = make_study(**settings)
    mains = study.pairs.filter(kind="main")
    before = {name: sorted(models) for name, *models in mains.values_list("name", "model_a", "model_b")}
    prompts = len(set(mains.values_list("prompt_id")))
    drafts.swap_pair(study, next(iter(before)))
    after = {name: sorted(models) for name, *models in mains.values_list("name", "model_a", "model_b")}
    assert len(after.keys() - before.keys()) == replaced and next(iter(before)) not in after
    assert sorted(after.values()) == sorted(before.values())
    assert replaced == 1 or len(set(mains.values_list("prompt_id"))) == prompts


@pytest.mark.parametrize("labels", [["A", "B"], ["A, clearly", "A", "Tie", "B", "B, clearly"]])
def test_a_simulated_panel_answers_every_type_for_the_pairs_own_sides(labels):
    study = make_study(design=DESIGN, scales=[PREFERENCE | {"labels": labels}, *OTHER_TYPES])
    bundle = export_study(simulation.simulate(study))
    assert bundle.annotators["counted"].tolist() == [True, True, False, True]
    rated = bundle.ratings.query("counted and kind == 'main'")
    assert rated["why"].str.startswith("Simulated").all() and rated["sure"].nunique() > 10
    # A pair's two raters saw it opposite ways round.
    answers = rated.groupby("pair_id")["better"].agg(set)
    assert (answers == {"a", "b"}).mean() < 0.35 < (answers.map(len) == 1).mean()


def test_simulated_models_differ_in_quality():
    bundle = export_study(simulation.simulate(make_study(design=SINGLE | {"main_pairs": 60})))
    assert bundle.annotators["checks_failed"].tolist() == [0, 0, 2, 0]
    rated = bundle.ratings.query("counted and kind == 'main'")
    means = rated.groupby("model")["quality"].mean()
    assert means.max() - means.min() > 0.8
