"""The reading of a study's files, its questions, and ratings from elsewhere."""

import json
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

import analysis
from analysis.tables.options import RatingOptions, TextOptions
from analysis.tables.texts import read_texts
from annotation_site.studies.models import FilePart, SourceFile, Study
from annotation_site.studies.services.setup import files as stored_files
from annotation_site.studies.services.setup.readings import inspect_files
from tests.support.api import file
from tests.support.researcher import Forms, run_jobs
from tests.support.studies import join, make_study

CASES = Path(__file__).parents[2] / "analysis/tables/cases"
DATA = "pilot/data/"


def case(path):
    return SimpleUploadedFile(Path(path).name, (CASES / path).read_bytes())


def start(ada, *files):
    return ada.send("/new/", "create", {"name": "pilot", "files": list(files)})


def answer(ada, offered, **typed):
    """Sends the form of the one remedy whose text or value holds `offered`."""
    forms = ada.get(DATA).response.content.decode().split("<form")
    [form] = [form for form in forms if 'value="settle"' in form and offered in form]
    return ada.post(DATA, "settle", Forms(f"<form{form}").by_action["settle"] | typed)


def options_page(index=0):
    return f"{DATA}{Study.objects.get().files.all()[index].pk}/"


def texts():
    return read_texts(stored_files.source_files(Study.objects.get())).frame


def test_the_page_shows_the_reading_of_the_command_line(ada, monkeypatch):
    monkeypatch.chdir(CASES / "responses")
    [reading] = read_texts(["instruction_input.jsonl"]).readings
    start(ada, case("responses/instruction_input.jsonl"))
    assert all(line.strip() in ada.text for line in reading.lines())
    assert ada.send(DATA, "confirm").response.redirect_chain[-1][0].endswith("/design/")


def test_a_reference_is_read_for_a_study_that_shows_it(ada):
    start(ada, file("r.csv", "prompt,response,reference\nWhy?,Because,It just is\n"))
    assert "Ignored: reference" in ada.text
    assert "Ignored" not in ada.send("pilot/design/", "save", {"design.show": "single"}).get(DATA).text


def test_every_option_of_the_readers_has_a_field(ada):
    start(ada, case("responses/chat.jsonl"))
    ada.send("/import/", "upload", {"name": "other", "ratings": case("ratings/clean.csv")})
    for stored, model in zip(SourceFile.objects.all(), (TextOptions, RatingOptions), strict=True):
        form = ada.get(f"{stored.study.name}/data/{stored.pk}/").forms["save"]
        set_otherwise = {"per_file", "sheet", "model_from", "holds_prompts"}
        assert model.model_fields.keys() - set_otherwise <= {name.partition(".")[0] for name in form}


def test_one_answer_leads_to_the_next_problem_and_nothing_names_a_command(ada):
    start(ada, file("r.csv", "prompt,Reply\nWhy?,Because\nHow?,\nWho?,She did\n"))
    assert "there is no response column" in ada.text and "--column" not in ada.text
    assert "confirm" not in ada.forms
    answer(ada, "Reply")
    assert "r.csv, row 3: the response is empty" in ada.text and "confirm" not in ada.forms


def test_each_file_has_its_own_columns_and_model(ada):
    start(
        ada,
        *(file(f"{name}.csv", f"prompt,{name} reply\nWhy?,{name} says so\n") for name in ("GPT", "Gemini")),
    )
    answer(ada, "GPT reply")
    answer(ada, "Gemini reply").send(options_page(1), "save", {"folder": "gemini-2"})
    assert texts()[["model", "response"]].to_numpy().tolist() == [
        ["GPT", "GPT says so"],
        ["gemini-2", "Gemini says so"],
    ]


def test_a_column_is_set_to_not_used_in_all_files_that_are_alike(ada):
    start(ada, *(file(f"{name}.csv", f"prompt,response,system\nWhy?,{name} says so,v2\n") for name in "ab"))
    assert set(texts()["model"]) == {"v2"}
    ada.send(options_page(), "save", {"columns.model": "(not used)"})
    assert list(texts()["model"]) == ["a", "b"] and "Ignored: system" in ada.text
    assert ada.get(options_page(1)).forms["save"]["columns.model"] == ["(not used)"]
    ada.send(options_page(1), "save", {"columns.model": "", "also": []})
    assert list(texts()["model"]) == ["a", "v2"]


def test_a_workbooks_sheet_is_asked_for_and_can_be_changed(ada):
    with pd.ExcelWriter(workbook := BytesIO()) as writer:
        for sheet in ("First", "Second"):
            pd.DataFrame({"prompt": ["Why?"], "response": [sheet]}).to_excel(
                writer, sheet_name=sheet, index=False
            )
    start(ada, SimpleUploadedFile("r.xlsx", workbook.getvalue()))
    answer(ada, '<b dir="auto">Second')
    assert list(texts()["response"]) == ["Second"]
    assert '<option value="First">' in ada.get(options_page()).text
    ada.send(options_page(), "save", {"sheet": "First"})
    assert list(texts()["response"]) == ["First"]


def test_an_encoding_is_asked_for(ada):
    start(ada, SimpleUploadedFile("r.csv", "prompt,response\nПочему?,Потому что\n".encode("cp1251")))
    assert "there is no encoding" in answer(ada, "Encoding", value="cyrilic").text
    answer(ada, "Encoding", value="cp1251")
    assert list(texts()["response"]) == ["Потому что"]


def test_a_file_of_prompts_is_asked_for(ada):
    start(ada, case("responses/mt_bench.jsonl"))
    assert "annotators need the prompts" in ada.text
    ids = [json.loads(line)["question_id"] for line in (CASES / "responses/mt_bench.jsonl").open()]
    questions = "\n".join(json.dumps({"question_id": each, "turns": ["Why?", "And?"]}) for each in set(ids))
    ada.post(DATA, "add", {"prompts": file("question.jsonl", questions)}).get(options_page(1))
    assert all("Why?" in prompt for prompt in texts()["prompt"]) and "confirm" in ada.get(DATA).forms


def test_new_options_discard_the_pairs_and_are_refused_once_frozen(ada):
    study = make_study(owner=ada.user)
    ada.send(options_page(), "save")
    assert study.seats.exists() and "120 responses" in ada.get(f"{DATA}?reading").text
    ada.send(options_page(), "save", {"encoding": "utf-8"}).confirm()
    assert not study.seats.exists()
    join(frozen := make_study("frozen", ada.user))
    ada.post(f"frozen/data/{frozen.files.get().pk}/", "save", {"encoding": "utf-8"}, status=409)


def test_a_large_file_is_inspected_in_another_process(ada, monkeypatch):
    start(ada, file("r.csv", "prompt,Reply\nWhy?,Because\n"))
    in_process = inspect_files(Study.objects.get())
    monkeypatch.setattr(stored_files, "LARGE_BYTES", 0)
    assert inspect_files(Study.objects.get()) == in_process and in_process.remedies


def test_ratings_from_elsewhere_give_the_report_of_analyze(transactional_db, ada):
    form = {
        "name": "pilot",
        "ratings": case("ratings/missing_code.csv"),
        "scores": case("ratings/scores.csv"),
    }
    assert "confirm" not in ada.send("/import/", "upload", form).forms
    answer(ada, "Values that mean no answer").send(DATA, "confirm")
    run_jobs()
    report = Study.objects.get().reports.get().pk
    assert "Report of" in ada.get("pilot/").text and "imported" in ada.get("/").text
    folder = ZipFile(BytesIO(ada.get(f"pilot/reports/{report}.zip").response.content))
    expected = analysis.analyze(CASES / "ratings/missing_blank.csv", CASES / "ratings/scores.csv")
    for table in ("agreement", "correlations"):
        estimates = pd.read_csv(BytesIO(folder.read(f"{table}.csv")))["estimate"].tolist()
        assert estimates == pytest.approx(
            getattr(expected, table)["estimate"].tolist(), abs=1e-5, nan_ok=True
        )

    ada.send("pilot/manage/", "delete", {"confirmation": "pilot"})
    assert not Study.with_deleted.exists() and not FilePart.objects.exists()


def test_an_imported_study_has_options_and_files_and_no_design(ada):
    ada.send("/import/", "upload", {"name": "pilot"}, status=422)
    ada.send(
        "/import/", "upload", {"name": "pilot", "ratings": file("r.csv", "item,rater,q\na,x,Meh\na,y,Yay\n")}
    )
    ada.send(options_page(), "save", {"labels": "Meh, Yay", "missing": "-9, ?", "scale_range": "1,2"})
    assert "q 1 to 2 (Meh < Yay)" in ada.text
    form = ada.get(options_page()).forms["save"]
    assert (form["missing"], form["scale_range"]) == (["-9,?"], ["1,2"])
    for slip in ("low", "nan,2"):
        ada.send(options_page(), "save", {"scale_range": slip}, status=422)

    ada.post(DATA, "add", {"ratings": case("ratings/clean.csv")})
    ratings = Study.objects.get().files.get()
    assert ratings.name == "clean.csv"
    ada.post(DATA, "remove", {"file": ratings.pk}, status=409)
    ada.post(DATA, "add", {"files": case("ratings/clean.csv")}, status=422)
    ada.get("pilot/design/", status=409).post("pilot/manage/", "clone", {"name": "copy"}, status=409)
