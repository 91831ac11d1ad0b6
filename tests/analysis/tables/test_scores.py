import numpy as np
import pytest

from analysis import InputError
from analysis.tables.options import RatingOptions
from analysis.tables.reader import Upload
from analysis.tables.scores import read_scores


def read(text, pair=None):
    return read_scores(Upload("s.csv", text.encode()), RatingOptions.of(pair=pair)).frame


def test_ids_stay_text_and_labels_are_not_metrics():
    found = read("Pair ID,prompt_id,model_a,remark,m,empty\n007,1,7,x,0.5,\n7,1,8,y,,\nNA,2,9,z,-1,\n")
    assert list(found) == ["pair_id", "m", "empty"]
    assert found["pair_id"].to_dict() == {2: "007", 3: "7", 4: "NA"}
    assert found["m"].tolist() == pytest.approx([0.5, np.nan, -1], nan_ok=True)


def test_true_and_false_are_scores_and_so_is_a_name_that_only_ends_like_an_id():
    found = read("pair_id,sentId,FID,same,none\na,1,2,TRUE,NA\nb,2,3,false,NA\n").fillna(-1)
    assert found.to_dict("list") == {"pair_id": ["a", "b"], "FID": [2, 3], "same": [1, 0], "none": [-1, -1]}


def test_the_parts_of_compound_keys_cannot_run_together():
    assert read("a,b,m\nx|y,z,1\nx,y|z,2\n", ["a", "b"])["pair_id"].is_unique


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pair_id,m\na,1\nb,2\na,3\n", "rows 2, 4: duplicate rows for pair 'a'"),
        ("pair_id,m\na,1\nb,oops\nc,3\n", "row 3: m holds 'oops'"),
        ("pair_id,m,share\na,1,45%\nb,2,50%\n", "rows 2, 3: share holds '45%'"),
        ("pair_id,m\na,1\n,2\n", "row 3: pair_id is blank"),
        ("pair_id,m\na,high\n", "no column of numbers"),
        ("key,m\na,1\n", "no pair_id column.*--pair"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
