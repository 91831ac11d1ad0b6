"""The language and the reasoning blocks of a study's responses, from `create` to `rescore`."""

import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis.config.files import parse_config
from analysis.config.settings import MetricSettings
from analysis.tables.reader import Upload
from annotation_site.cli import app
from annotation_site.cli.options.metrics import with_options
from annotation_site.studies.services.setup import build, drafts, lifecycle
from tests.site.cli.test_study import run  # noqa: F401
from tests.support.studies import SMALL

FRENCH = "Le chat dort sur le canapé pendant que les élèves préparent leur dîner"


def create(response, **metrics):
    rows = [(f"q{row // 4}", f"m{row % 4}", response(row)) for row in range(24)]
    content = pd.DataFrame(rows, columns=["prompt", "model", "response"]).to_csv(index=False)
    files = [Upload("responses.csv", content.encode())]
    design = SMALL | {"stratify_by": "length", "halo_pairs": 0}
    config = parse_config({"design": design, "metrics": {"include": ["concreteness", "length"], **metrics}})
    return lifecycle.store_study("pilot", None, config, files, {}, build.draw_blueprint(files, {}, config))


def scored_metrics(study):
    return {metric for pair in study.pairs.all() for metric in pair.scores}


@pytest.mark.parametrize("keep", [False, True])
def test_create_follows_the_setting_for_reasoning(db, keep):
    study = create(lambda row: f"<think>Hmm.</think>Answer {'la ' * row}", keep_reasoning=keep)
    assert {"Hmm" in pair.response_a + pair.response_b_html for pair in study.pairs.all()} == {keep}
    assert any("of 24 responses" in note for note in study.notes) != keep


def test_rescore_scores_the_stored_texts_as_they_are(run):  # noqa: F811
    study = create(lambda row: f"Answer {'la ' * row}")
    study.pairs.update(response_a="<think>Hmm.</think>Yes", response_b="Yes")
    run("rescore pilot --only length")
    assert {pair.scores["length"] for pair in study.pairs.all()} == {-len("<think>Hmm.</think>")}


@pytest.mark.parametrize("language", ["fr", "auto"])
def test_rescoring_in_another_language_removes_english_only_scores(run, language):  # noqa: F811
    study = create(lambda row: FRENCH + " la" * row, language="en")
    assert "concreteness" in scored_metrics(study)
    run(f"rescore pilot --only concreteness --language {language}")
    study.refresh_from_db()
    assert (scored_metrics(study), study.config.metrics.language) == ({"length"}, language)


def test_the_chosen_pairs_are_read_in_the_language_of_the_whole_corpus(db):
    # Only prompts with a single response, which are never drawn, show that the corpus is French.
    rows = [(f"q{row // 4}", f"m{row % 4}", "pain " * (row + 1)) for row in range(24)]
    rows += [(f"alone{row}", "m0", FRENCH + " la" * row) for row in range(24)]
    table = pd.DataFrame(rows, columns=["prompt", "model", "response"])
    settings = {
        "design": SMALL | {"stratify_by": "length", "halo_pairs": 0},
        "metrics": {"include": ["concreteness"]},
    }
    drawn = build.draw_blueprint([table], {}, parse_config(settings))
    assert not any("concreteness" in pair.scores for pair in drawn.pairs)


def test_a_study_built_under_an_earlier_default_keeps_its_language(db):
    study = create(lambda row: f"Answer {'la ' * row}", language="en")
    del study.requested["metrics"]["language"]
    study.save()
    drafts.amend_settings(study, {"title": "Renamed"})
    assert (study.config.metrics.language, study.seats.count()) == ("en", 3)


def test_a_prefix_option_is_for_the_encoders_given_with_it():
    settings = with_options(
        MetricSettings(encoder="a", encoder_prefix="A: "), ["b"], "B: ", add_encoders=True
    )
    assert [settings.prefix_for(name) for name in settings.encoders] == ["A: ", "B: "]
    assert with_options(settings, ["c"]).encoder_prefix is None


def test_own_scores_are_read_from_the_named_sheet_and_the_reading_is_shown(run):  # noqa: F811
    study = create(lambda row: f"Answer {'la ' * row}")
    names = list(study.pairs.values_list("name", flat=True))
    with pd.ExcelWriter("own.xlsx") as book:
        for sheet, value in (("Old", 1), ("New", 2)):
            pd.DataFrame({"pair_id": names, "judge": value}).to_excel(book, sheet_name=sheet, index=False)
    result = CliRunner().invoke(
        app, ["rescore", "pilot", "--metrics", "own.xlsx", "--sheet", "own.xlsx:New"], catch_exceptions=False
    )
    assert "Read own.xlsx, sheet 'New', as scores" in result.stderr
    assert {pair.scores["judge"] for pair in study.pairs.in_use()} == {2}
