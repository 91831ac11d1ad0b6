"""Files that format 1 stored are read as it read them. The expected rows are that release's."""

import io
from importlib import import_module

import pandas as pd
import pytest

from analysis.tables.options import TextOptions
from analysis.tables.reader import Upload
from analysis.tables.texts import read_texts
from tests.support.layouts import as_csv, as_lines

first_options = import_module("annotation_site.studies.migrations.0008_add_file_options").first_options
PLAIN = {"prompt": "Why?", "output": "Because."}


def reread(file, **columns):
    [options] = first_options([file], columns)
    stored = Upload(file.name, file.content, TextOptions.of(**options))
    return read_texts([stored], TextOptions(columns=columns), need_prompts=True).frame


@pytest.mark.parametrize(
    ("others", "model", "source"),
    [
        ({"input": "More", "model_id": "m7"}, "file", ""),
        ({"prediction": "Another text", "generator": "gpt", "model_name": "Other"}, "gpt", ""),
        ({"system": "You are kind.", "source": "vicuna"}, "You are kind.", "vicuna"),
        ({"messages": [{"role": "assistant", "content": "Hi"}], "uid": "u"}, "file", ""),
        ({"gpt reply": "One", "claude reply": "Two", "response1": "a", "response2": "b"}, "file", ""),
    ],
)
def test_headers_that_format_1_ignored_stay_ignored(others, model, source):
    frame = reread(as_lines([PLAIN | others] * 2))
    row = frame.loc[0, ["prompt_id", "prompt", "model", "response", "source"]]
    assert row.tolist() == ["q001", "Why?", model, "Because.", source]


def test_an_id_does_not_become_the_pairs_name():
    pair = {"Left": "a", "text_b": "b"}
    with_id = reread(as_csv([pair | {"id": "7", "model1": "m"}]), response_a="Left")
    assert with_id.equals(reread(as_csv([pair]), response_a="Left"))


def test_of_equal_sheets_the_first_is_read():
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        for sheet in ("One", "Two"):
            pd.DataFrame([PLAIN | {"output": sheet}]).to_excel(book, sheet_name=sheet, index=False)
    assert reread(Upload("file.xlsx", file.getvalue()))["response"].tolist() == ["One"]


@pytest.mark.parametrize("row", [PLAIN, PLAIN | {"answer": "Or this"}, {"Task": "Why?", "Reply": "So."}])
def test_plain_files_and_unsettled_drafts_get_no_options(row):
    assert first_options([as_csv([row])], {}) == [{}]
