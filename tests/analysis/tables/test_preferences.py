"""Preferences, choices, reasons and models in a ratings file."""

import pandas as pd
import pytest

from analysis import InputError, analyze
from analysis.errors import Remedy, UnclearFile
from analysis.kinds import Level
from analysis.tables.options import RatingOptions
from analysis.tables.ratings import read_ratings

KEYS = {"annotator": ["x", "y", "x", "y"], "pair_id": ["p1", "p1", "p2", "p2"]}


def read(columns, **options):
    return read_ratings(pd.DataFrame(KEYS | columns), RatingOptions.of(**options))


def levels(found):
    return {scale: coding.level for scale, coding in found.codings.items()}


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["A", " Tie", "b", "a"], {}, [1, 0, -1, 1]),
        (["model_a", "tie (bothbad)", "model_b", "tie"], {}, [1, 0, -1, 0]),
        ([1.0, 0.0, 2.0, None], {"preference": [1, 0, 2]}, [1, 0, -1]),
        (["Left", "right", "left", "skip"], {"preference": ["left", "right"], "missing": "skip"}, [1, -1, 1]),
    ],
)
def test_spellings_of_a_preference(cells, options, expected):
    found = read({"q": cells}, **options)
    assert (found.values["q"].tolist(), levels(found)) == (expected, {"q": Level.PREFERENCE})


def test_an_exports_columns_are_each_read_for_what_they_are():
    columns = {
        "better": ["a", "b", "b", "a"],
        "better_strength": [2, 1, 1, 2],
        "meaning": [1, 2, 3, 5],
        "topic": ["Town", "town", "Art", "Sea"],
        "group": ["A", "B", "A", "B"],
        "why": ["Shorter.", "", "Kinder.", "No idea."],
        "comment": ["Pay me.", "", "", ""],
        "swapped": [True, False, False, True],
    }
    found = read({name: cells[::-1] for name, cells in (KEYS | columns).items()}, choices="topic")
    assert levels(found) == {"better": Level.PREFERENCE, "meaning": Level.ORDINAL, "topic": Level.NOMINAL}
    assert found.values["topic"].tolist() == [3, 3, 1, 2]
    assert found.reasons.to_dict("list") == {"why": columns["why"]}
    assert found.keys["swapped"].tolist() == columns["swapped"]


def test_a_row_for_each_answer_may_mix_levels():
    table = pd.DataFrame(
        {"scale": ["better", "clarity", "topic"], "rating": ["b", "4", "Art"], "pair_id": "p1"}
    )
    found = read_ratings(table, RatingOptions.of(choices="topic"))
    assert found.values.to_dict("records") == [{"better": -1, "clarity": 4, "topic": 1}]
    assert list(levels(found).values()) == [Level.PREFERENCE, Level.ORDINAL, Level.NOMINAL]


@pytest.mark.parametrize(
    ("columns", "remedy"),
    [
        ({"label": ["Town", "Art", "Sea", "Art"]}, Remedy("choices", "label")),
        ({"better": ["a", "tie", "b", "skip"]}, Remedy("missing", "skip")),
        (
            {"better": list("abab"), "model_a": list("mnmm"), "model_b": list("nmnn")},
            Remedy("pair", "model_a,pair_id"),
        ),
        ({"rating": [1, 2, 3, 4], "model": list("mnmn")}, Remedy("pair", "model,pair_id")),
    ],
)
def test_the_offered_remedy_settles_the_question(columns, remedy):
    with pytest.raises(UnclearFile) as question:
        read(columns)
    assert remedy in question.value.remedies
    assert len(read_ratings(pd.DataFrame(KEYS | columns), RatingOptions().with_remedy(remedy)).values) >= 3


@pytest.mark.parametrize(
    ("codes", "message"),
    [([1, 0, 2], "no scale holds only 1, 0, 2: q holds"), ([1, 1, 2], "different codes")],
)
def test_codes_that_fit_nothing_are_refused(codes, message):
    with pytest.raises(InputError, match=message):
        read({"q": [1, 0, 2, 3]}, preference=codes)


def test_another_column_can_name_the_model():
    table = pd.DataFrame(KEYS | {"sys": ["m", "", "n", "n"], "rating": [1, 2, 4, 5]})
    assert analyze(table, model="sys").models[["model", "estimate"]].values.tolist() == [
        ["n", 4.5],
        ["m", 1.5],
    ]
