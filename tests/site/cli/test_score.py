import json
import os
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from analysis import InputError, score
from annotation_site.cli import app

PAIRS = "pair_id,left,response_b\n=a,The cat sat.,The cat ran.\nb,,The cat ran.\n"
MAPPED = ["pairs.csv", "--column", "response_a=left"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PAIRJURY_CACHE", str(tmp_path / "cache"))
    (tmp_path / "pairs.csv").write_text(PAIRS)
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(app, ["score", *MAPPED, *arguments], catch_exceptions=False)


def run_alone(*arguments, **environment):
    """In a new process, whose last line of output lists the libraries that load models."""
    script = (
        "import sys; from annotation_site.cli import app; app(standalone_mode=False); "
        "print(sorted({'spacy', 'transformers'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, "score", *MAPPED, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)


def test_scores_go_to_the_file_and_reasons_to_stderr(folder):
    result = run("--only", "rouge_l, jaccard,length", "--out", "new/scores.csv")
    expected = "pair_id,rouge_l,jaccard,length\n'=a,0.666667,0.5,0.0\nb,,,-12.0\n"
    assert (folder / "new/scores.csv").read_text() == expected
    assert "rouge_l, jaccard: Undefined where a response has no words" in result.stderr
    about = json.loads((folder / "new/scores.signatures.json").read_text())
    assert list(about["signatures"]) == ["rouge_l", "jaccard", "length"]


def test_without_out_the_scores_are_all_of_stdout():
    assert run("--only", "length").stdout == "pair_id,length\n'=a,0.0\nb,-12.0\n"


def test_options_override_the_config_file(folder):
    (folder / "study.toml").write_text('[metrics]\ninclude = ["jaccard"]\nlanguage = "fr"\n')
    run("--config", "study.toml", "--language", "de", "--out", "scores.csv")
    about = json.loads((folder / "scores.signatures.json").read_text())
    assert about["signatures"] == {"jaccard": "jaccard|v2|language:de"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "lenght", "--out", "scores.csv"], "Did you mean 'length'"),
        (["--language", "English", "--out", "scores.csv"], "metrics.language"),
        (["--only", "length", "--out", "pairs.csv"], "overwrite the input"),
        (["--only", "length", "--out", "."], "not a file"),
    ],
)
def test_a_mistake_changes_nothing(folder, arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"pairs.csv": PAIRS}


def test_a_warm_run_loads_no_model_and_waits_for_no_hub():
    score("pairs.csv", ["embedding", "infomatch"], columns={"response_a": "left"})
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        endpoint = f"http://127.0.0.1:{silent_hub.getsockname()[1]}"
        arguments = ["--only", "embedding,infomatch,emotion_profile,emotion_intensity"]
        result = run_alone(*arguments, "--emotion-model", "nobody/nothing", HF_ENDPOINT=endpoint)
    _, first, _, libraries = result.stdout.splitlines()
    assert [bool(cell) for cell in first.split(",")] == [True, True, True, False, False]
    assert libraries == "[]"
    assert "copy the model to a folder and name that with --emotion-model" in result.stderr
    assert result.stderr.count("timed out") == result.stderr.count("no answer in the last") == 1
