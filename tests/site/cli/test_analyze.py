import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis import InputError, analyze
from analysis.tables.bundle import write_bundle
from annotation_site.cli import app
from tests.support.simulated_ratings import simulate, simulated_bundle


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_analyze_reads_another_tools_columns(folder):
    ratings, scores = simulate(pairs=30, per_prompt=3)
    scores = scores.merge(ratings[["pair_id", "prompt_id"]].drop_duplicates())[:25]
    for name, table in (("r.csv", ratings), ("s.csv", scores[["prompt_id", "pair_id", "layout"]])):
        table.rename(columns={"annotator": "who", "pair_id": "system", "prompt_id": "source"}).to_csv(name)

    done = run(
        "analyze r.csv --metrics s.csv --pair source,system --annotator who --prompt source --scales form "
        "--range 1,7 --bootstrap 200 --standardize --out out"
    )

    assert "Metrics for form: layout " in done.stdout
    assert done.stdout.endswith("Report: out/report.html\n")
    assert "no scores for 5 of 30 rated pairs" in done.stderr
    assert pd.read_csv("out/correlations.csv")["n"].tolist() == [25] * 3
    methods = (folder / "out/methods.md").read_text()
    assert all(fact in methods for fact in ("1 to 7", "z-scores", "200 bootstrap resamples of prompts"))


def test_plan_marks_the_chosen_design():
    assert [line.split()[:5] for line in run("plan").stdout.splitlines() if " x 3" in line] == [
        [">", "90", "x", "3", "42"]
    ]


@pytest.mark.parametrize(
    ("template", "row"), [("preference", "> 90 x 3 39 42 66.80 15"), ("quality", "> 96 x 3 39 42 67.20 8")]
)
def test_plan_suits_the_kind_of_study(template, row):
    output = " ".join(run(f"plan --template {template} --models 12").stdout.split())
    assert row in output and "Rho" not in output


def test_plan_learns_from_a_pilot_how_many_more_ratings_would_settle_a_comparison(folder):
    write_bundle(simulated_bundle(), folder / "pilot")
    line = "plan --pilot pilot --compare weak,layout --scale meaning"
    usual, *_ = json.loads(run(f"{line} --json").stdout)
    results = analyze(folder / "pilot", compare=("weak", "layout"), scales="meaning")
    cell = results.contrasts.iloc[0]

    # The pilot had three raters to a pair too, and took 30 s for each.
    assert usual["minutes"] == 3 + 42 / 2
    assert usual["reliability"] == pytest.approx(results.reliability["ceiling"][0] ** 2)
    assert usual["difference"] == pytest.approx(abs(cell["estimate"]))
    error = (cell["ci_high"] - cell["ci_low"]) / 3.92
    in_all = 180 * ((2.807 + 0.842) * error / cell["estimate"]) ** 2  # Tested at 0.005, with a power of 0.8.
    assert usual["pilot_more_ratings"] == pytest.approx(in_all - 180, rel=0.01)
    assert f"about {usual['pilot_more_ratings']:,} more ratings" in run(line).stdout


def test_plan_takes_a_study_file_and_options_over_it(folder):
    rounds = '[[rounds]]\nscales = ["overall"]\n[[rounds]]\nscales = ["meaning", "form"]\n'
    (folder / "study.toml").write_text(f"[design]\nannotators = 10\nmain_pairs = 50\n{rounds}")
    rows = json.loads(run("plan --config study.toml --main-pairs 100 --json").stdout)
    assert [(row["pairs_per_person"], row["minutes"]) for row in rows if row["chosen"]] == [(38, 82)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze none.csv --out out", "no such file"),
        ("analyze . --out out", "no manifest.json"),
        ("analyze r.csv --range five --out out", "--range 1,5"),
        ("plan --annotators 0", "annotators"),
        ("plan --difference 0.4", "more than the better metric's rho"),
        ("plan --pilot none", "not a folder"),
        ("plan --models 5", "Add --template"),
        ("plan --template preference --models 1", "at least 2"),
    ],
)
def test_mistakes_are_named(line, message, folder):
    with pytest.raises(InputError, match=message):
        run(line)
    assert not list(folder.iterdir())
