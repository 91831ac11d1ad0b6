"""A study whose metrics are a plug-in or a column of its file."""

import sys
from pathlib import Path

import pandas as pd
import pytest

from analysis.errors import InputError
from annotation_site.studies.errors import Refused
from annotation_site.studies.jobs import start_job
from annotation_site.studies.models import Job, Study
from annotation_site.studies.services.setup import drafts, scores
from tests.site.cli.test_study import run  # noqa: F401
from tests.support.chat_server import ChatServer

CONFIG = """
[design]
annotators = 4
main_pairs = 8
halo_pairs = 0
repeats = 0
stratify_by = "{}"
[metrics]
include = ["length", "{}"]
"""
NO_MODELS = dict.fromkeys(["encoder", "emotion_model", "parser"], "/no/such model")
PLUGIN = "--plugin study_metrics:asked"


@pytest.fixture
def create(run, monkeypatch):  # noqa: F811
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("study_metrics.py").write_text("def asked(a, b, prompt):\n    return len(prompt)\n")
    rows = [(f"p{n}", "q" * (n + 1), f"One {n}.", f"Two {n}.", n / 100) for n in range(40)]
    pd.DataFrame(rows, columns=["pair_id", "prompt", "response_a", "response_b", "mine"]).to_csv("pairs.csv")

    def create(metric, options=""):
        Path("own.toml").write_text(CONFIG.format(metric, metric))
        run(f"create pilot pairs.csv --config own.toml {options}")
        return Study.objects.get(name="pilot")

    yield create
    sys.modules.pop("study_metrics", None)


def main_scores(study, metric):
    return {
        int(pair.name[1:]): (pair.scores[metric], pair.stratum) for pair in study.pairs.filter(kind="main")
    }


def test_a_column_stratifies_and_is_stored_in_every_wave(run, create):  # noqa: F811
    study = create("mine")
    run("extend pilot --main-pairs 4")
    found = main_scores(study, "mine")
    assert len(found) == 12 and found == {n: (n / 100, n // 10 + 1) for n in found}
    assert scores.uploaded_metrics(study) == ["mine"]


def test_a_plugin_stratifies_and_is_only_ever_loaded_from_the_command_line(run, create):  # noqa: F811
    with pytest.raises(InputError, match=r"no metric 'asked'.*--plugin"):
        create("asked")
    study = create("asked", PLUGIN)
    found = main_scores(study, "asked")
    assert found == {n: (n + 1, n // 10 + 1) for n in found}

    del sys.modules["study_metrics"]
    with pytest.raises(Refused, match=f"pairjury rescore pilot {PLUGIN}"):
        start_job(study, Job.Kind.RESCORE, only=["asked"])
    assert scores.rescore(study, settings=study.config.metrics.model_copy(update=NO_MODELS))[-1].endswith(
        PLUGIN
    )
    drafts.amend_settings(study, {"title": "Renamed"})
    with pytest.raises(Refused, match=PLUGIN):
        drafts.amend_settings(study, {"design": {"seed": 1}})
    with pytest.raises(Refused, match=PLUGIN):
        run("extend pilot --main-pairs 4")
    assert main_scores(study, "asked") == found and "study_metrics" not in sys.modules

    Path("study_metrics.py").write_text("def asked(a, b, prompt):\n    return 2 * len(prompt)\n")
    with pytest.raises(Refused, match="rescore"):
        run(f"extend pilot --main-pairs 4 {PLUGIN}")
    run(f"rescore pilot {PLUGIN}")
    run(f"extend pilot --main-pairs 4 {PLUGIN}")
    found = main_scores(study, "asked")
    assert len(found) == 12 and all(value == 2 * (n + 1) for n, (value, _) in found.items())


def test_a_models_labels_are_not_replaced_by_the_rules(run, create):  # noqa: F811
    study = create("mine")
    with ChatServer(lambda request: str(int("One " in request["messages"][0]["content"]))) as server:
        run(f"rescore pilot --label-model m --base-url {server.url}")
    assert {value for value, _ in main_scores(study, "opening_template").values()} == {0}
    with pytest.raises(Refused, match="--label-model m"):
        run("rescore pilot --only opening_template")


def test_uploaded_scores_keep_a_name_that_an_optional_metric_has(run, create):  # noqa: F811
    study = create("mine")
    Path("own.csv").write_text(f"pair_id,chrf\n{study.pairs.first().name},42\n")
    run("rescore pilot --metrics own.csv")
    with pytest.raises(InputError, match="uploaded scores called chrf"):
        run("rescore pilot --only chrf")
    run("rescore pilot --remove chrf")
    run("rescore pilot --only chrf")
    study.refresh_from_db()
    assert scores.built_in_metrics(study) == ["length", "chrf"]
