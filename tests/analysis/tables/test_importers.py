"""One simulated study, written in every layout."""

import io
import json
import pickle
import random
import shlex

import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis.errors import InputError, UnclearFile
from analysis.tables.options import RatingOptions, TextOptions
from analysis.tables.ratings import read_ratings
from analysis.tables.reader import Upload
from analysis.tables.texts import read_texts
from annotation_site.cli import app
from tests.support.layouts import RATING_LAYOUTS, RESPONSE_LAYOUTS, as_csv, as_lines, simulated_ratings

STUDY = simulated_ratings(items=12)
CLEAN = read_ratings(as_csv(STUDY))


def rows(found):
    table = found.keys.filter(["annotator", "pair_id"]).join(found.values.sort_index(axis=1))
    return sorted(table.to_numpy().tolist())


@pytest.mark.parametrize("layout", RATING_LAYOUTS)
def test_each_layout_gives_the_table_that_the_report_is_made_from(layout):
    found = read_ratings(RATING_LAYOUTS[layout](STUDY))
    assert sorted(found.values) == ["form", "meaning"]
    assert rows(found) == rows(CLEAN)


@pytest.mark.parametrize("layout", RESPONSE_LAYOUTS)
def test_each_layout_gives_the_same_responses(layout):
    given = [
        (f"Question {n}?", model, f"Reply {n}, {model}.") for n in range(3) for model in ("gpt", "llama")
    ]
    frame = read_texts(RESPONSE_LAYOUTS[layout](given), need_prompts=True).frame
    assert sorted(frame[["prompt", "model", "response"]].itertuples(index=False, name=None)) == given


@pytest.mark.parametrize("seed", range(40))
def test_bookkeeping_renaming_and_reordering_change_nothing_or_stop_the_run(seed):
    rng = random.Random(seed)
    table, count = pd.DataFrame(STUDY), len(STUDY)
    extras = {
        rng.choice(["id", "row", "x1"]): range(1, count + 1),
        rng.choice(["lead_time", "WorkTimeInSeconds", "x2"]): [rng.uniform(5, 90) for _ in range(count)],
        rng.choice(["trial_index", "batch", "x3"]): pd.factorize(table["pair_id"])[0] % 5 + 1,
        rng.choice(["age", "years", "x4"]): pd.factorize(table["annotator"])[0] + 30,
        rng.choice(["comment", "browser"]): [rng.choice(["ok", "fine"]) for _ in range(count)],
        "sampling_weight": 2.5,
    }
    table = table.assign(**{name: extras[name] for name in rng.sample(list(extras), rng.randint(1, 4))})
    names = {
        "pair_id": rng.choice(["Pair ID", "item", "instance_id", "stimulus"]),
        "annotator": rng.choice(["Rater", "worker_id", "user", "evaluator"]),
    }
    table = table.rename(columns=names).sample(frac=1, random_state=seed)
    try:
        found = read_ratings(table.sample(frac=1, axis=1, random_state=seed))
    except UnclearFile:
        return
    assert rows(found) == rows(CLEAN)


def test_named_raters_are_asked_about_and_the_answer_can_be_applied():
    file = Upload("r.csv", b"item,ann,bo,cy,mean\na,1,2,3,2\nb,4,4,5,4.3\n")
    with pytest.raises(UnclearFile) as asked:
        read_ratings(file)
    remedy = pickle.loads(pickle.dumps(asked.value)).remedies[0]
    for options in (RatingOptions().with_remedy(remedy), RatingOptions(raters=["ann..cy"])):
        assert read_ratings(file, options).values["rating"].tolist() == [1, 2, 3, 4, 4, 5]


def test_a_conversation_shows_the_turns_before_the_last_response():
    turns = [("user", "Hi"), ("assistant", "Hello"), ("user", [{"type": "text", "text": "More"}])]
    row = {"messages": [{"role": r, "content": c} for r, c in [*turns, ("assistant", {"answer": "Yes"})]]}
    [found] = read_texts([as_lines([row])]).frame.itertuples()
    assert found.prompt == "**User:**\n\nHi\n\n**Assistant:**\n\nHello\n\n**User:**\n\nMore"
    assert found.response == "Yes"


def test_models_with_their_own_first_replies_share_the_users_turns():
    answers = [{"question_id": 1, "model_id": m, "choices": [{"turns": [m, f"{m}!"]}]} for m in "ab"]
    questions = Upload("q.jsonl", json.dumps({"question_id": 1, "turns": ["One", "Two"]}).encode())
    frame = read_texts([as_lines(answers)], prompts=questions).frame
    assert frame["response"].tolist() == ["a!", "b!"]
    assert set(frame["prompt"]) == {"**User:**\n\nOne\n\n**User:**\n\nTwo"}


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_workbook_from_pandas_keeps_its_text(engine):
    texts, file = ["=1+1 is two", "_x0041_"], io.BytesIO()
    pd.DataFrame({"prompt": "p", "response": texts}).to_excel(file, index=False, engine=engine)
    assert read_texts([Upload("a.xlsx", file.getvalue())]).responses == texts


def test_bytes_are_text_and_a_spreadsheets_error_is_not():
    file = Upload("a.parquet", pd.DataFrame({"prompt": ["p"], "response": ["é".encode()]}).to_parquet())
    assert read_texts([file]).responses == ["é"]
    with pytest.raises(InputError, match="row 2: response is #NAME"):
        read_texts([as_csv([{"prompt": "p", "response": "#NAME?"}])])


def test_columns_that_mean_something_else_are_not_used():
    pairs = read_texts([as_csv([{"response1": "a", "response2": "b", "kind": "paraphrase"}])])
    responses = read_texts([as_csv([{"prompt": "p", "response": "r", "source": "vicuna"}])])
    assert (pairs.frame["kind"].tolist(), responses.frame["source"].tolist()) == ([""], [""])
    assert "kind is not used" in pairs.notes[0]
    unused = read_texts(
        [as_csv([{"prompt": "p", "response": "r", "model": "m"}])], TextOptions(columns={"model": ""})
    )
    assert unused.frame["model"].tolist() == ["file"]


def test_printed_options_settle_each_files_own_questions(tmp_path):
    with pd.ExcelWriter(tmp_path / "gpt.xlsx") as book:
        for sheet in ("Run 1", "Run 2"):
            pd.DataFrame({"prompt": ["p"], "GPT reply": ["A pear."]}).to_excel(
                book, sheet_name=sheet, index=False
            )
    (tmp_path / "gemini.csv").write_text("prompt,Gemini reply\np,A plum.\n")
    command = ["score", str(tmp_path), "--only", "rouge_l"]
    for _ in range(3):
        command += shlex.split(str(CliRunner().invoke(app, command).exception.remedies[0]))
    result = CliRunner().invoke(app, command)
    assert result.stdout.splitlines()[1] == "q001|gemini#1|gpt#1,0.5"
    assert "sheet 'Run 1'" in result.stderr
