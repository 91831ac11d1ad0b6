"""Small model-written files, shaped like other tools' exports. Most hold the ratings of `clean.csv`."""

import io
import re
import shlex
from functools import partial, reduce
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis import InputError, analyze, score
from analysis.errors import Remedy, UnclearFile
from analysis.tables.options import RatingOptions, TextOptions
from analysis.tables.reading import Reading, describe
from analysis.tables.scores import read_scores
from analysis.tables.texts import read_texts
from annotation_site.cli import app

RATINGS, RESPONSES = (Path(__file__).parent / "cases" / name for name in ("ratings", "responses"))


@pytest.fixture(params=["command", "python"])
def analysed(request, monkeypatch, tmp_path):
    """The results of `analyze`. The first option is taken for each of the expected `questions`."""
    written = []
    monkeypatch.setattr("analysis.report.build._write", lambda out, inputs, found, *_: written.append(found))

    def by_command(ratings, scores, remedies):
        command = [
            "analyze",
            str(ratings),
            "--out",
            str(tmp_path),
            *shlex.split(" ".join(map(str, remedies))),
        ]
        shown = invoke(command + (["--metrics", str(scores)] if scores else []))
        assert f"Read {ratings} as" in shown.stderr
        return written.pop()

    def in_python(ratings, scores, remedies):
        options = reduce(RatingOptions.with_remedy, remedies, RatingOptions())
        return analyze(ratings, scores, **options.model_dump(exclude_defaults=True))

    def run(name, scores=None, questions=0, remedies=()):
        attempt = partial(by_command if request.param == "command" else in_python, RATINGS / name)
        scores, remedies = scores and RATINGS / scores, list(remedies)
        for _ in range(questions):
            with pytest.raises(UnclearFile) as asked:
                attempt(scores, remedies)
            remedies.append(asked.value.remedies[0])
        return attempt(scores, remedies)

    return run


@pytest.fixture(params=["command", "python"])
def scored(request):
    """`rouge_l` for each pair, and the text of the readings and notes."""

    def run(*paths):
        if request.param == "command":
            shown = invoke(["score", *map(str, paths), "--only", "rouge_l"])
            return pd.read_csv(io.StringIO(shown.stdout), dtype={"pair_id": str}), shown.stderr
        scores = score(paths, "rouge_l")
        lines = describe(Reading(**each) for each in scores.attrs["readings"])
        return scores, "\n".join([*lines, *scores.attrs["notes"].values()])

    return run


def invoke(command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


def estimates(results):
    agreement = results.agreement.set_index("statistic")["estimate"]
    return pd.concat([agreement, results.correlations.set_index("method")["estimate"]])


@pytest.mark.parametrize(
    ("name", "scores", "questions", "alpha"),
    [
        *(
            (name, "scores.csv", 0, 0.84)
            for name in (
                *("clean.csv", "mturk.csv", "potato_likert.csv", "qualtrics.csv", "by_annotator.json"),
                *("rating_lists.jsonl", "rating_lists_with_mean.jsonl"),
                *("raters_numbered.csv", "raters_named.csv", "raters_with_mean.csv"),
            )
        ),
        ("label_studio.csv", "label_studio_scores.csv", 0, 0.84),
        ("labels.csv", "scores.csv", 1, 0.84),
        ("row_id.csv", "row_id_scores.csv", 1, 0.84),
        ("missing_code.csv", "scores.csv", 1, 0.83),
        ("missing_blank.csv", "scores.csv", 0, 0.83),
    ],
)
def test_each_layout_gives_the_result_of_the_clean_file(analysed, name, scores, questions, alpha):
    found = estimates(analysed(name, scores, questions))
    assert (found["alpha_ordinal"], found["spearman"]) == pytest.approx((alpha, 0.94), abs=0.005)


def test_codes_for_a_preference(analysed):
    results = analysed("preference_codes.csv", remedies=[Remedy("preference", "1,0,2")])
    found = results.agreement.set_index("statistic")["estimate"]
    assert (found["alpha_ordinal"], found["alpha_nominal"]) == pytest.approx((0.81, 0.62), abs=0.005)


def test_the_textbooks_example_is_above_chance(analysed):
    assert "cannot be told from chance" not in " ".join(analysed("textbook_alpha.csv").findings)


def test_rejected_work_is_counted(analysed):
    assert "Left out 20 rejected rows." in analysed("mturk.csv").notes


@pytest.mark.parametrize(
    ("name", "message"),
    [("raters_duplicate_item.csv", "duplicate rows for pair_id"), ("no_header.csv", "header is missing")],
)
def test_refusals(analysed, name, message):
    with pytest.raises(InputError, match=message):
        analysed(name)


def test_a_dot_beside_decimal_commas_marks_thousands():
    assert read_scores(RATINGS / "thousands.csv").frame["length"].tolist() == [-1250, -30]


def test_id_means_the_same_to_score_and_analyze(analysed, scored, tmp_path):
    scored(RATINGS / "id_pairs.csv")[0].to_csv(tmp_path / "scores.csv", index=False)
    results = analysed("id_ratings.csv", tmp_path / "scores.csv")
    assert estimates(results)["spearman"] == pytest.approx(1, abs=0.005)
    assert "cannot show" not in " ".join(results.findings)


@pytest.mark.parametrize(
    ("names", "models", "pairs", "rouge"),
    [
        ("instruction_input.jsonl", ["a", "b"], 2, None),
        ("system_prompt.jsonl system_prompt_2.jsonl", ["system_prompt", "system_prompt_2"], 2, None),
        ("model_id.jsonl", ["alpha", "beta"], 1, 0.5),
        ("runs/gpt/generations.jsonl runs/llama/generations.jsonl", ["gpt", "llama"], None, None),
        ("runs", ["gpt", "llama"], None, None),
        ("lm_eval_a.jsonl lm_eval_b.jsonl", ["lm_eval_a", "lm_eval_b"], 1, 1),
        *((f"{name}.jsonl", ["a", "b"], 1, 0.5) for name in ("chat", "mt_bench", "batch")),
    ],
)
def test_responses(scored, names, models, pairs, rouge):
    scores, shown = scored(*(RESPONSES / name for name in names.split()))
    assert ", ".join(re.findall("Models: (.*)", shown)) == ", ".join(models)
    assert pairs in (None, len(scores))
    assert rouge is None or scores["rouge_l"].tolist() == pytest.approx([rouge])


def test_the_prompt_holds_the_input(scored):
    assert re.search("Columns: .*, input", scored(RESPONSES / "pairs_with_input.jsonl")[1])
    prompts = read_texts([RESPONSES / "pairs_with_input.jsonl"]).frame["prompt"]
    assert prompts[0] == "Shorten this sentence.\n\nIt was at 1 that we met."


def test_a_gold_answer_is_not_taken_for_the_response(scored):
    with pytest.raises(UnclearFile, match="--column response=prediction"):
        scored(RESPONSES / "gold_answer.csv")


@pytest.mark.parametrize("name", ["mt_bench.jsonl", "batch.jsonl"])
def test_a_study_asks_for_prompts_that_the_file_lacks(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRJURY_DATA", str(tmp_path))
    with pytest.raises(UnclearFile, match="--prompts FILE"):
        invoke(["create", "pilot", str(RESPONSES / name)])
    prompts = pd.DataFrame({"id": ["1", "q1"], "prompt": "Name a fruit."})
    texts = read_texts([RESPONSES / name], prompts=prompts, need_prompts=True)
    assert texts.frame["prompt"].tolist() == ["Name a fruit."] * 2


@pytest.mark.parametrize("name", ["cp1250.csv", "macroman.csv", "one_bad_byte.csv"])
def test_an_assumed_encoding_is_named(scored, name):
    try:
        said = scored(RESPONSES / name)[1]
    except UnclearFile as error:
        said = str(error)
    assert "--encoding" in said


def test_a_named_encoding_is_used():
    texts = read_texts([RESPONSES / "cp1250.csv"], TextOptions(encoding="cp1250"))
    assert texts.responses[1] == "Dziękuję"
