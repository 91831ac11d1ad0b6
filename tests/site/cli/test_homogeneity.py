import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis import InputError
from annotation_site.cli import app
from tests.support.corpora import planted


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PAIRJURY_DATA", str(tmp_path / "data"))
    corpus = planted(8).rename(columns={"response": "reply"})
    corpus.loc[0, "reply"] = ""
    corpus.to_csv("responses.csv", index=False)
    return tmp_path


def run(*arguments):
    command = ["homogeneity", "responses.csv", "--column", "response=reply", "--out", "out", *arguments]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def test_it_prints_the_findings_and_writes_the_report_without_a_database(folder):
    (folder / "models.csv").write_text("model,series,release\nash,trees,1\nbirch,trees,2\n")
    result = run("--only", "jaccard,readability", "--models", "models.csv", "--filter", "--language", "de")
    assert result.stdout.startswith("How alike: By jaccard")
    assert "trees: 1 to 2" in result.stdout
    assert "1 empty" in result.stdout and "They were left out" in result.stdout
    assert "readability: It is defined for English only" in result.stderr
    assert {"metric", "intra", "inter", "random", "homogeneity"} <= set(pd.read_csv("out/distances.csv"))
    assert (folder / "out/report.html").is_file()
    assert not (folder / "data").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--only", "jacard"], "Did you mean 'jaccard'"), (["--models", "no.csv"], "no such file")],
)
def test_a_mistake_writes_nothing(folder, arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments)
    assert not (folder / "out").exists()


def test_reading_options_reach_the_models_and_the_study(folder):
    with pd.ExcelWriter("models.xlsx") as book:
        for sheet in ("Old", "New"):
            table = pd.DataFrame({"model": ["ash", "birch"], "series": sheet, "release": [1, 2]})
            table.to_excel(book, sheet_name=sheet, index=False)
    study = "metric,scale,estimate,p_adjusted\njaccard,treść,0.5,0.01\n"
    (folder / "study.csv").write_text(study, encoding="cp1250")
    files = ["--models", "models.xlsx", "--study", "study.csv"]
    result = run("--only", "jaccard", *files, "--sheet", "models.xlsx:New", "--encoding", "study.csv:cp1250")
    assert "New: 1 to 2" in result.stdout and "treść" in result.stdout
