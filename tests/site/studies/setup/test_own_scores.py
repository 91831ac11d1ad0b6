import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.report.loading import load_inputs
from analysis.tables.reader import Upload
from annotation_site.studies.services.results.export import export_study
from annotation_site.studies.services.setup import build, scores
from tests.support.researcher import Researcher
from tests.support.studies import fill, make_study, responses_file

pytestmark = pytest.mark.django_db


def upload(study, table):
    return scores.add_own_scores(study, Upload("own.csv", table.to_csv(index=False).encode()))


@pytest.fixture
def study():
    study = make_study()
    upload(study, export_study(study).scores[["pair_id"]].assign(judge=range(9)))
    return study


def test_rescoring_adds_columns_and_keeps_the_rest(study):
    before = export_study(study).scores
    scores.rescore(study, ["bleu"])
    after = export_study(study).scores
    assert list(after) == [*before, "bleu"]
    assert after[list(before)].equals(before)


def test_corrected_scores_leave_the_others_alone(study):
    ids = export_study(study).scores["pair_id"]
    notes = upload(study, pd.DataFrame({"pair_id": ids[:3], "Judge": [50, 60, None]}))
    assert export_study(study).scores["judge"].tolist() == [50, 60, *range(2, 9)]
    assert notes == ["judge: 0 scores added, 2 changed, 7 kept."]


def test_the_exported_scores_come_back_with_one_more_column(study):
    before = export_study(study)
    notes = upload(study, before.scores.round(6).assign(mine=[None, *range(8)]))
    after = export_study(study)
    assert after.scores.drop(columns="mine").equals(before.scores)
    assert after.manifest["metrics"]["rouge_l"] == before.manifest["metrics"]["rouge_l"]
    assert notes == [
        f"mine: 8 scores added, 0 changed, 0 kept. No score for 1 main pair: {after.scores['pair_id'][0]}."
    ]


@pytest.mark.parametrize("name", ["rouge_l", "Embedding"])
def test_other_values_under_a_built_in_name_are_refused_and_change_nothing(study, name):
    before = export_study(study).scores
    with pytest.raises(InputError, match="built-in"):
        upload(study, before[["pair_id"]].assign(mine=1, **{name: 0.123}))
    assert export_study(study).scores.equals(before)


def test_another_studys_scores_are_refused(study):
    texts = Upload(
        "other.json", responses_file().content.replace(b"river", b"stream").replace(b"scene", b"view")
    )
    other = build.draw_blueprint([texts], {}, study.config)
    foreign = pd.DataFrame({"pair_id": [pair.name for pair in other.pairs], "mine": 1})
    with pytest.raises(InputError, match="no pair_id is one of this study's"):
        upload(study, foreign)


def test_only_an_uploaded_metric_can_be_removed(study):
    researcher = Researcher("ada")
    assert "judge is removed" in researcher.send("pilot/results/", "remove_metric").confirm().text
    assert "judge" not in export_study(study).scores
    assert not any("judge" in pair.scores for pair in study.pairs)
    with pytest.raises(InputError, match="no uploaded metric"):
        scores.remove_own_metric(study, "rouge_l")


def test_an_uploaded_metric_is_not_said_to_rise_with_similarity(study):
    page = Researcher("ada").get(f"pilot/pair/?id={study.pairs[0].name}").text
    built_in, _, own = page.partition("higher is more alike")[2].partition("Your scores")
    assert "rouge_l" in built_in and "judge" not in built_in and "judge" in own


def test_a_report_merges_scores_as_an_upload_does(study):
    bundle = export_study(fill(study))
    ids = bundle.scores[["pair_id"]]
    inputs = load_inputs(bundle, ids[:2].assign(judge=[50, 60]))
    assert inputs.notes[:1] == upload(study, ids[:2].assign(judge=[50, 60]))
    assert inputs.scores.reset_index().equals(export_study(study).scores)
    with pytest.raises(InputError, match="built-in"):
        load_inputs(bundle, ids.assign(embedding=0.5))
