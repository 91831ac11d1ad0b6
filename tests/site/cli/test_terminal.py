"""Users' names must not steer the terminal."""

import sys
from importlib.metadata import version

import pytest
import typer

from annotation_site.cli import app, main
from annotation_site.cli.terminal import DefusedCommand
from tests.support.simulated_ratings import simulate

NAME, SHOWN = "x\x1b]0;title\x07\x9b2J\ry", r"x\x1b]0;title\x07\x9b2J\x0dy"


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["pairjury", *map(str, arguments)])
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code


def test_the_version_is_the_installed_one(monkeypatch, capsys):
    assert run(monkeypatch, "--version") == 0
    assert capsys.readouterr().out == f"pairjury {version('pairjury')}\n"


def test_escape_codes_in_findings_and_notes_are_written_out(monkeypatch, capsys, tmp_path):
    ratings, scores = simulate(pairs=20)
    ratings = ratings.drop(columns=["overall", "form"]).rename(columns={"meaning": f"scale {NAME}"})
    ratings.to_json(tmp_path / "r.json", orient="records")
    scores[["pair_id"]].assign(**{NAME: scores["strong"]}).to_json(tmp_path / "s.json", orient="records")

    run(
        monkeypatch,
        "analyze",
        tmp_path / "r.json",
        "--metrics",
        tmp_path / "s.json",
        "--out",
        tmp_path / "out",
    )

    out, err = capsys.readouterr()
    assert f"Metrics for scale {SHOWN}: {SHOWN} " in out
    assert f"Scales: scale {SHOWN} " in err
    assert (out + err).replace("\n", "").isprintable()


def test_escape_codes_in_an_error_are_written_out(monkeypatch, tmp_path):
    assert run(monkeypatch, "analyze", NAME, "--out", tmp_path) == f"Error: {SHOWN}: there is no such file."


def test_every_command_but_djangos_is_defused():
    def undefused(group):
        for name, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from undefused(command)
            elif not isinstance(command, DefusedCommand):
                yield name

    assert list(undefused(typer.main.get_command(app))) == ["manage"]
