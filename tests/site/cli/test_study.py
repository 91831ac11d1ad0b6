"""The commands that run a study. Those that must start from nothing run as real processes."""

import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis import InputError
from annotation_site.cli import app
from annotation_site.hosting import instance
from tests.support.annotator import Annotator
from tests.support.server import Server, wait_for
from tests.support.studies import fill, join, make_study, rate


@pytest.fixture
def run(db, tmp_path, monkeypatch):
    """Runs a command in this process, on the tests' database."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(instance, "exists", lambda: True)
    monkeypatch.setattr("annotation_site.hosting.upgrade.upgrade_database", lambda: None)
    return lambda line, **more: CliRunner().invoke(app, line.split(), catch_exceptions=False, **more).stdout


def test_the_demo_serves_each_kind_of_study_to_rate_and_a_simulated_report(tmp_path):
    server = Server(tmp_path)
    server.log_file.touch()
    server.process = server.spawn("demo", "--port", server.port)
    try:
        wait_for(lambda: "works once" in server.log or server.process.poll() is not None, seconds=280)
        studies, reports = (
            [server.get(path).text for path in re.findall(rf"{label}: +http://[^/]+(\S+)", server.log)]
            for label in ("Rate it", "Report")
        )
        assert len(studies) == len(reports) == 3
        assert "42 pairs" in studies[0]
        assert all("model-written" in page for page in studies + reports)
        assert all("Simulated ratings" in page for page in reports)
    finally:
        server.kill()

    people = pd.read_csv(tmp_path / "data/demo-report/bundle/annotators.csv")
    assert people["counted"].sum() == 8
    assert people["reason"].dropna().tolist() == ["failed all 2 catch pairs"]
    correlations = pd.read_csv(tmp_path / "data/demo-report/correlations.csv")
    assert correlations.query("metric == 'infomatch' and scale == 'meaning'")["estimate"].min() > 0.3
    for name in ("preference", "quality"):
        assert name in pd.read_csv(tmp_path / f"data/demo-{name}-report/bundle/ratings.csv")


def test_bad_input_and_reading_commands_leave_nothing_behind(tmp_path):
    server = Server(tmp_path)
    (tmp_path / "in.csv").write_text("prompt,response\na,one\na,two\n")
    (tmp_path / "study.toml").write_text("[design]\nannotators = 2\nraters_per_pair = 3\n")

    refused = server.run("create", "pilot", "in.csv", "--config", "study.toml", check=False)

    assert refused.returncode == 1
    assert "raters_per_pair" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert json.loads(server.run("--data", "elsewhere", "status", "--json").stdout) == []
    assert "elsewhere" in server.run("export", "x", "--out", "o", "--data", "elsewhere", check=False).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "study.toml"]


@pytest.mark.parametrize(
    ("start", "unwanted"),
    [
        ("import annotation_site.cli", {"django", "pandas", "pydantic", "numpy"}),
        ("import annotation_site.wsgi, annotation_site.urls", {"torch", "spacy", "pingouin", "matplotlib"}),
    ],
    ids=["command", "web"],
)
def test_starting_imports_nothing_heavy(start, unwanted, monkeypatch):
    monkeypatch.setenv("PAIRJURY_SECRET_KEY", "unused")
    code = f"{start}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not unwanted & set(loaded.stdout.split())


def test_init_then_create_from_given_pairs(run, tmp_path):
    pairs = [{"left": f"Text {n} of many", "right": f"Text {n % 7} or so"} for n in range(60)]
    pd.DataFrame(pairs).to_csv("pairs.csv", index=False)
    run("init")
    with pytest.raises(InputError, match="exists already"):
        run("init")
    config = tmp_path / "study.toml"
    edited = config.read_text().replace('# stratify_by = "embedding"', 'stratify_by = "rouge_l"')
    config.write_text(edited.replace("[metrics]", '[metrics]\ninclude = ["jaccard"]'))
    create = (
        "create given pairs.csv --config study.toml --column response_a=left --column response_b=right --json"
    )

    created = json.loads(run(create))

    assert created["study"] == "given"
    assert "28 pairs" in Annotator(created["link"]).html  # 60 x 3 / 8 main pairs, 3 repeats and 2 catches
    with pytest.raises(InputError, match="already a study"):
        run(create)


@pytest.mark.django_db(transaction=True)
def test_status_exclude_reinstate_and_erase(run):
    fill(make_study())

    assert "Seat 2 is open" in run("exclude pilot a002 --reason bot")
    status = json.loads(run("status pilot --json"))
    assert (status["state"], status["counted"], status["excluded"]) == ("open", 2, 1)
    assert "is counted" in run("reinstate pilot a002")
    assert "pilot: finished, 3 of 3 seats done" in run("status")
    run("erase pilot a003", input="n\n")
    assert "erased" not in run("status pilot")
    run("erase pilot a003 --yes")
    assert re.search(r"a003 +3 +erased", run("status pilot"))
    with pytest.raises(InputError, match="Did you mean 'pilot'"):
        run("status pilto")


def test_close_open_invite_and_payments(run):
    study = make_study(recruiting={"service": "custom"})
    rate(join(study, "worker1"))
    [link] = run("invite pilot").split()

    run("close pilot")
    assert Annotator(link).form.action is None
    run("open pilot")
    assert "completion-code" in Annotator(link).finish().html
    assert run("payments pilot --bonus 2") == "worker1,2.00\n"


def test_rescore_leave_out_export_and_report_agree(run, tmp_path):
    first = make_study(design={}).pairs.first().name
    with pytest.raises(InputError, match="counts yet"):
        run("report pilot --out r")
    run("rescore pilot --only bleu")
    run("simulate pilot")
    run(f"leave-out pilot-simulated {first} --reason broken")

    run("export pilot-simulated --out bundle")
    pd.read_csv("bundle/scores.csv").eval("judge = bleu + jaccard")[["pair_id", "judge"]].to_csv(
        "own.csv", encoding="utf-16-le"
    )
    run("report pilot-simulated --out r --metrics own.csv --encoding utf-16-le")
    run("analyze r/bundle --out again")

    correlations = pd.read_csv("r/correlations.csv")
    assert set(correlations.query("metric in ['bleu', 'judge']")["n"]) == {89}
    assert correlations.equals(pd.read_csv("again/correlations.csv"))
