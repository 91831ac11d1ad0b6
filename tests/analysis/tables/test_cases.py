"""Small model-written files, shaped like other tools' exports. Most hold the ratings of `clean.csv`."""

import shlex
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis import InputError, analyze, score
from analysis.errors import UnclearFile
from analysis.tables.options import RatingOptions, TextOptions
from analysis.tables.ratings import read_ratings
from analysis.tables.scores import read_scores
from analysis.tables.texts import read_texts
from annotation_site.cli import app

RATINGS, RESPONSES = (Path(__file__).parent / "cases" / name for name in ("ratings", "responses"))
CLEAN = pd.read_csv(RATINGS / "clean.csv").groupby("pair_id")["rating"].agg(sorted).tolist()


def by_pair(found):
    pairs = found.keys["pair_id"].str.lstrip("p").astype(int)
    return found.values.squeeze(axis=1).groupby(pairs).agg(sorted).tolist()


@pytest.mark.parametrize(
    "name",
    [
        *("label_studio.csv", "mturk.csv", "potato_likert.csv", "qualtrics.csv", "by_annotator.json"),
        *("rating_lists.jsonl", "rating_lists_with_mean.jsonl"),
        *("raters_numbered.csv", "raters_named.csv", "raters_with_mean.csv"),
    ],
)
def test_each_layout_gives_the_clean_ratings(name):
    assert by_pair(read_ratings(RATINGS / name)) == CLEAN


@pytest.mark.parametrize(
    ("name", "scores", "alpha"),
    [
        ("labels.csv", "scores.csv", 0.84),
        ("row_id.csv", "row_id_scores.csv", 0.84),
        ("missing_code.csv", "scores.csv", 0.83),
    ],
)
def test_the_printed_option_settles_the_question(name, scores, alpha, monkeypatch, tmp_path):
    results = []
    monkeypatch.setattr("analysis.report.build._write", lambda out, inputs, found, *_: results.append(found))
    command = ["analyze", str(RATINGS / name), "--metrics", str(RATINGS / scores), "--out", str(tmp_path)]
    question = CliRunner().invoke(app, command).exception
    assert isinstance(question, UnclearFile)

    answered = CliRunner().invoke(app, command + shlex.split(str(question.remedies[0])))

    assert "3 raters, 20 items" in answered.stderr
    agreement = results[0].agreement.set_index("statistic")["estimate"]
    correlations = results[0].correlations.set_index("method")["estimate"]
    assert (agreement["alpha_ordinal"], correlations["spearman"]) == pytest.approx((alpha, 0.94), abs=0.005)


def test_rejected_work_is_counted():
    assert read_ratings(RATINGS / "mturk.csv").notes == ["Left out 20 rejected rows."]


@pytest.mark.parametrize(
    ("name", "message"),
    [("raters_duplicate_item.csv", "duplicate rows for pair_id"), ("no_header.csv", "header is missing")],
)
def test_refusals(name, message):
    with pytest.raises(InputError, match=message):
        read_ratings(RATINGS / name, RatingOptions())


def test_a_dot_beside_decimal_commas_marks_thousands():
    assert read_scores(RATINGS / "thousands.csv").frame["length"].tolist() == [-1250, -30]


def test_id_means_the_same_to_score_and_analyze():
    results = analyze(RATINGS / "id_ratings.csv", score(RATINGS / "id_pairs.csv", "rouge_l"))
    assert results.correlations.set_index("method")["estimate"]["spearman"] == pytest.approx(1, abs=0.005)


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
def test_responses(names, models, pairs, rouge):
    scores = score([RESPONSES / name for name in names.split()], "rouge_l")
    assert [model for reading in scores.attrs["readings"] for model in reading["models"]] == models
    assert pairs in (None, len(scores))
    assert rouge is None or scores["rouge_l"].tolist() == pytest.approx([rouge])


def test_the_prompt_holds_the_input():
    prompts = read_texts([RESPONSES / "pairs_with_input.jsonl"]).frame["prompt"]
    assert prompts[0] == "Shorten this sentence.\n\nIt was at 1 that we met."


def test_a_gold_answer_is_not_taken_for_the_response():
    with pytest.raises(UnclearFile, match="--column response=prediction"):
        read_texts([RESPONSES / "gold_answer.csv"])


@pytest.mark.parametrize("name", ["mt_bench.jsonl", "batch.jsonl"])
def test_a_study_asks_for_prompts_that_the_file_lacks(name):
    with pytest.raises(UnclearFile, match="--prompts FILE"):
        read_texts([RESPONSES / name], need_prompts=True)
    prompts = pd.DataFrame({"id": ["1", "q1"], "prompt": "Name a fruit."})
    texts = read_texts([RESPONSES / name], prompts=prompts, need_prompts=True)
    assert texts.frame["prompt"].tolist() == ["Name a fruit."] * 2


@pytest.mark.parametrize("name", ["cp1250.csv", "macroman.csv", "one_bad_byte.csv"])
def test_an_assumed_encoding_is_named(name):
    try:
        said = " ".join(read_texts([RESPONSES / name]).notes)
    except UnclearFile as error:
        said = str(error)
    assert "--encoding" in said


def test_a_named_encoding_is_used():
    texts = read_texts([RESPONSES / "cp1250.csv"], TextOptions(encoding="cp1250"))
    assert texts.responses[1] == "Dziękuję"
