import pandas as pd
import pytest

from analysis import InputError
from analysis.tables.options import RatingOptions
from analysis.tables.ratings import read_ratings
from analysis.tables.reader import Upload

WIDE = "annotator,pair_id,meaning,form\nann,007,1,2\nbo,007,3,\nann,7,4,5\n"
LONG = "Rater,Item,scale,rating\nann,7,Meaning,4\nann,7,Form,5\n"
LONG += "ann,007,Meaning,1\nann,007,Form,2\nbo,007,Meaning,3\n"


def read(text, **columns):
    return read_ratings(Upload("r.csv", text.encode()), RatingOptions.of(**columns))


def test_wide_and_long_tables_read_alike():
    wide, long = read(WIDE), read(LONG)
    assert wide.keys["pair_id"].tolist() == ["007", "007", "7"]
    assert wide.values.fillna(0).to_dict("list") == {"meaning": [1, 3, 4], "form": [2, 0, 5]}
    pd.testing.assert_frame_equal(long.values, wide.values)
    pd.testing.assert_frame_equal(long.keys.drop(columns="row"), wide.keys.drop(columns="row"))


def test_a_long_table_needs_no_annotators():
    found = read("pair_id,scale,rating\na,x,1\na,x,2\na,y,3\nb,y,4\n", scales=["x"])
    assert "annotator" not in found.keys
    assert found.values.to_dict("list") == {"x": [1, 2]}


def test_a_column_per_rater():
    found = read("item,Rater 1,Rater 2\na,1,2\nb,3,\n")
    assert found.keys["annotator"].tolist() == ["Rater 1", "Rater 2", "Rater 1"]
    assert found.values.to_dict("list") == {"rating": [1, 2, 3]}


def test_named_columns():
    text = "sent,system,who,fluency,age\n1,a,NA,70,31\n1,b,NA,20,31\n"
    found = read(
        text, pair=["sent", "system"], scales=["fluency"], columns={"annotator": "who", "prompt_id": "sent"}
    )
    assert found.keys[["pair_id", "annotator", "prompt_id"]].values.tolist() == [
        ["1|a", "NA", "1"],
        ["1|b", "NA", "1"],
    ]
    assert list(found.values) == ["fluency"]


def test_guessed_scales_are_stated():
    found = read("item,worker_id,task_id,seconds,fluency,remark\na,1,5,12,3,fine\n")
    assert list(found.values) == ["fluency"]
    assert found.reading.ignored == ["task_id", "seconds", "remark"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE + "bo,007,2,2\n", "rows 3, 5: duplicate rows for annotator 'bo', pair_id '007'"),
        (LONG + "ann,7,Form,1\n", "rows 3, 7: duplicate rows"),
        (WIDE + "bo,7,four,2\n", "row 5: meaning holds 'four'"),
        ("pair_id,meaning,form\na,high,1\nb,low,2\n", "meaning holds words.*--labels low,high"),
        ("item,rater_1,rater_2\np1,1,2\np2,3,3\nTotal,4,5\n", "row 4: 'Total' sums up"),
        (WIDE + ",7,2,2\n", "row 5: annotator is blank"),
        ("pair_id,kind,form\na,repaet,1\n", "row 2: there is no kind 'repaet'. Did you mean 'repeat'"),
        ("pair_id,prompt_id,form\na,q1,1\na,q2,1\n", "row 3: pair 'a' has another prompt_id"),
        ("pair_id,verdict\na,good\n", "no column of numbers.*--scales"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_an_unknown_column_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'meaning'"):
        read(WIDE, scales=["meening"])
