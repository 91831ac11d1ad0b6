import io
import json
import zipfile

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.tables.formats import cells
from analysis.tables.formats.decoding import decode
from analysis.tables.formats.writer import csv_text, guard, unguard
from analysis.tables.reader import Upload, read_table

ROWS = [
    ["007", "Café, “naïve”; ok", "0.5"],
    ["NA", 'Line one\nsaid "two"', "-1.25"],
    ["7", "x" * 200_000, ""],
]
FRAME = pd.DataFrame(ROWS, columns=["pair_id", "text", "score"])
CLEAN = FRAME.to_csv(index=False)


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def workbook(buffer):
    with pd.ExcelWriter(buffer) as book:
        pd.DataFrame({"About": ["Read me"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME[:2].to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)


FORMS = {
    "clean.csv": CLEAN.encode(),
    "bom.CSV": CLEAN.encode("utf-8-sig"),
    "utf16.txt": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "semicolons.csv": FRAME.assign(score=["0,5", "-1,25", ""]).to_csv(index=False, sep=";").encode(),
    "hint.csv": ("sep=;\n" + FRAME.to_csv(index=False, sep=";")).encode(),
    "headers.csv": CLEAN.replace("pair_id,text,score", " Pair ID ,TEXT,Score").encode(),
    "titled.csv": f"My scores, second try\n,,\n\n{CLEAN}\n,,\n".encode(),
    "indexed.csv": FRAME.to_csv().encode(),
    "list.json": FRAME.to_json(orient="records", indent=1).encode(),
    "wrapped.json": json.dumps({"version": 1, "rows": FRAME.to_dict("records")}).encode(),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True).replace("}\n", "}\r\n\r\n").encode(),
    "table.parquet": saved(FRAME.astype({"pair_id": "category"}).to_parquet),
    "book.xlsx": saved(workbook),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_way_of_saving_gives_the_same_table(name):
    table = read_table(Upload(name, FORMS[name]), expect=FRAME.columns)
    rows = ROWS[:2] if name.endswith("xlsx") else ROWS  # An Excel cell cannot hold the long text.

    assert table.identifiers(table.find("pair_id")).tolist() == [row[0] for row in rows]
    assert table.frame[table.find("text")].tolist() == [row[1] for row in rows]
    assert table.numbers(table.find("score")).dropna().tolist() == [0.5, -1.25]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"a": 1}\n\n{"a": 2\n{"a": 3}', "a.jsonl, row 3: broken JSON"),
        ("a.json", '[\n{"a": 1},\n{"a" 2}]', "a.json, row 3: broken JSON"),
        ("a.jsonl", '{"a": "ok"}\n{"a": "\\ud83d"}', "row 2: a holds a NUL or half a character"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", "[1, 2]", "rows 1, 2: each row must be an object"),
        ("a.csv", "a,b\n1,2\n3,4,5\n6,7", "row 3: 3 cells under 2 headers"),
        ("a.csv", 'a,b\n1,2\n3,"open\n4,5', "row 3: a quotation mark is out of place"),
        ("a.csv", "a,a\n1,2", "two columns are headed 'a'"),
        ("a.csv", "a,b\n", "no rows"),
        ("a.csv", "", "no rows"),
        ("a.xlsx", "a,b\n1,2", "not a readable workbook"),
        ("a.parquet", "a,b\n1,2", "not a readable Parquet file"),
        ("a.docx", "a,b\n1,2", "Save it as one of"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_refused_with_its_place(name, content, message):
    with pytest.raises(InputError, match=message):
        read_table(Upload(name, content.encode()))


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
@example("Café? 竿惶胺敛", "utf-8")
@example('<meta charset="windows-1252"> é', "utf-8")
@example("Étude à 5 € – “naïve”", "cp1252")
def test_text_is_decoded_exactly(text, encoding):
    assert decode("a.csv", f"a,{text}".encode(encoding)) == f"a,{text}"


def test_another_alphabets_code_page_is_refused():
    with pytest.raises(InputError, match="Save it as UTF-8"):
        decode("a.csv", "prompt,response\nВопрос,Ответ".encode("cp1251"))


def numbers(*typed):
    return read_table(pd.DataFrame({"x": typed})).numbers("x").tolist()


def test_other_cells_settle_what_a_comma_means():
    assert numbers("1,234", "0,5", "1.234,5") == [1.234, 0.5, 1234.5]
    assert numbers("1,234", "0.5", "−2", "1 327") == [1234, 0.5, -2, 1327]
    with pytest.raises(InputError, match=r"row 1: .* could be thousands or decimals"):
        numbers("1,234", "12")
    with pytest.raises(InputError, match="rows 2, 3: x holds 'four'"):
        numbers("3", "four", "inf")


def test_limits_are_refused(monkeypatch, tmp_path):
    for limit, most in {"MAX_ROWS": 2, "MAX_CELLS": 5, "MAX_FILE_BYTES": 10_000}.items():
        monkeypatch.setattr(cells, limit, most)
    (tmp_path / "big.csv").write_text("a\n" + "x" * 10_000)
    long, padded = Upload("a.csv", b"a\n1\n2\n3"), Upload("a.json", b'[{"a": 1, "b": 2}, {"c": 3}]')
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 20_000)

    for source in (long, padded, tmp_path / "big.csv", Upload("a.xlsx", bomb.getvalue())):
        with pytest.raises(InputError, match="a table may have"):
            read_table(source)


def test_written_text_is_no_formula_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=id": ["=1+1", "-x", "@a", "+b", "ok"], "score": -0.5, "counted": True})
    assert csv_text(frame).splitlines()[:3] == ["'=id,score,counted", "'=1+1,-0.5,true", "'-x,-0.5,true"]


@given(st.text("'=+-@a \t"))
def test_guarding_loses_nothing(text):
    assert unguard(guard(text)) == text
    assert not guard(text).startswith(tuple("=+-@\t"))
