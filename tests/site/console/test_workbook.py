"""Read back with openpyxl, which did not write the file."""

from dataclasses import replace
from io import BytesIO

import pandas as pd
import pytest
from openpyxl import load_workbook

from analysis.errors import InputError
from analysis.tables.formats import workbook
from annotation_site.studies.services.results.export import export_study
from tests.support.studies import fill, make_study


def sheet_rows(content, name):
    return [[cell.value for cell in row] for row in load_workbook(BytesIO(content))[name]]


@pytest.fixture
def bundle(db):
    return export_study(make_study())


def test_the_download_holds_every_table(ada):
    bundle = export_study(fill(make_study(owner=ada.user)))
    content = ada.get("pilot/workbook.xlsx").response.content
    assert load_workbook(BytesIO(content)).sheetnames == [*bundle.tables, "manifest"]
    assert sheet_rows(content, "ratings") == [list(bundle.ratings), *bundle.ratings.to_numpy().tolist()]
    assert ["study", "pilot"] in sheet_rows(content, "manifest")


def test_text_stays_text_and_numbers_stay_numbers(bundle):
    texts = [
        "=1+1",
        "+1",
        "-1",
        "@SUM(A1)",
        "{=1}",
        "007",
        "http://example.org",
        "<r>x</r>",
        "<r><t>a</t></r>",
    ]
    scores = pd.DataFrame({"pair_id": texts, "=mine": [-0.5, *[None] * (len(texts) - 1)]})
    sheet = load_workbook(BytesIO(workbook.bundle_workbook(replace(bundle, scores=scores))))["scores"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(text, "s") for text in texts]
    assert [(cell.value, cell.data_type) for cell in sheet["B"][:3]] == [
        ("=mine", "s"),
        (-0.5, "n"),
        (None, "n"),
    ]


def test_a_text_too_long_for_a_cell_goes_on_in_the_next(bundle):
    text = "🙂" * 20_000 + "word " * 8000
    pairs = pd.DataFrame({"response_a": ["short", text], "kind": "main"})
    header, short, long = sheet_rows(workbook.bundle_workbook(replace(bundle, pairs=pairs)), "pairs")
    assert header == ["response_a", "response_a (2)", "response_a (3)", "kind"]
    assert short == ["short", None, None, "main"]
    assert "".join(long[:3]) == text
    assert all(len(piece.encode("utf-16-le")) <= 2 * 32_767 for piece in long)


def test_more_rows_than_excel_holds_are_refused(bundle):
    with pytest.raises(InputError, match="more than Excel holds"):
        workbook.bundle_workbook(replace(bundle, trials=pd.DataFrame({"round": range(2**20)})))
