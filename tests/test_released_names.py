"""The commands, routes and Python names that the manual of 0.1.0 shows. Users' programs depend on them."""

import inspect
from pkgutil import resolve_name

import pandas as pd
import pytest
from django.urls import resolve
from typer.main import get_command

import analysis
from analysis.config.settings import DesignSettings
from annotation_site.cli import app

OPTIONS = {
    "demo": "--serve --no-serve --port",
    "init": "--paper",
    "create": "--config --owner --column --json",
    "serve": "--host --port",
    "report": "--out --metrics --standardize --bootstrap",
    "status": "--json",
    "open": "",
    "close": "",
    "invite": "--count",
    "exclude": "--reason",
    "reinstate": "--reason",
    "erase": "--yes",
    "leave-out": "--reason --undo",
    "payments": "--bonus",
    "rescore": "--only --encoder --emotion-model --parser --metrics",
    "simulate": "",
    "export": "--out --recruiter-ids",
    "analyze": "--out --metrics --texts --pair --annotator --scales --prompt --range "
    "--standardize --bootstrap",
    "score": "--out --only --encoder --emotion-model --parser --language --config --column",
    "homogeneity": "--out --only --models --study --filter --encoder --emotion-model --parser "
    "--language --config --column --seed",
    "plan": "--config --annotators --main-pairs --raters-per-pair --agreement --rho "
    "--seconds-per-pair --hourly-rate --json",
    "worker": "",
    "backup": "",
    "restore": "",
    "manage": "",
    "user add": "--no-password",
    "user token": "--new",
    "user link": "",
}
ROUTES = {
    "get": "settings/ study.toml uploads/ columns/ collaborators/ pairs/ scores/ annotators/ decisions/ "
    "invitations/ payments/approvals.txt payments/bonuses.txt ratings/ exports/ratings.csv "
    "exports/bundle.zip exports/workbook.xlsx reports/ reports/1/report.html reports/1/report.zip jobs/",
    "post": "build/ preview/ open/ close/ clone/ uploads/ pairs/p017/swap/ pairs/p017/leave-out/ "
    "pairs/p017/restore/ scores/ rescore/ annotators/a001/exclude/ annotators/a001/reinstate/ "
    "annotators/a001/erase/ invitations/ reports/ jobs/1/retry/",
    "put": "settings/ columns/",
    "patch": "settings/",
}
KEYWORDS = {
    "analysis:analyze": "out metrics texts annotator prompt standardize bootstrap",
    "analysis:score": "only settings custom",
    "analysis:measure_homogeneity": "out",
    "analysis.metrics.scorer:Scorer.prepare": "texts",
}


@pytest.mark.parametrize("name", OPTIONS)
def test_commands_keep_their_options(name):
    command = get_command(app)
    for word in name.split():
        command = command.commands[word]
    known = {flag for option in command.params for flag in option.opts + option.secondary_opts}
    assert set(OPTIONS[name].split()) <= known


@pytest.mark.parametrize("method", ROUTES)
def test_routes_keep_their_methods(method):
    for route in ROUTES[method].split():
        assert method in resolve(f"/api/v1/studies/pilot/{route}").func.actions, route


@pytest.mark.parametrize("name", KEYWORDS)
def test_functions_keep_their_keywords(name):
    assert set(KEYWORDS[name].split()) <= inspect.signature(resolve_name(name)).parameters.keys()


def test_analyze_and_plan_take_their_further_keywords():
    rows = [("ann", "t1", 4), ("bo", "t1", 2), ("ann", "t2", 1), ("bo", "t2", 2)]
    ratings = pd.DataFrame(rows, columns=["who", "text", "meaning"]).assign(other=3)
    results = analysis.analyze(
        ratings, pair=["text"], annotator="who", scales=["meaning"], scale_range=(1, 5)
    )
    assert results.pair_means["mean"].tolist() == [3, 1.5]
    designs = analysis.plan(DesignSettings(), agreement=0.5)
    # By Spearman-Brown, the mean of three such ratings has a reliability of 1.5 / 2.
    assert designs.query("chosen")["reliability"].tolist() == [pytest.approx(0.75)]
