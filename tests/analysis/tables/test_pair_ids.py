import re

import pandas as pd
import pytest

from analysis import score
from analysis.config.settings import DesignSettings
from analysis.design.sampling import draw_sample
from analysis.tables.texts import read_texts

ROW = {"prompt": "Why?", "model_a": "m", "model_b": "n", "response_a": "Because.", "response_b": "So."}
BY_LENGTH = DesignSettings(stratify_by="length", halo_pairs=0)


def ids(*rows):
    return read_texts([pd.DataFrame(rows)]).frame["pair_id"].tolist()


def drawn(table):
    return draw_sample(read_texts([table]), BY_LENGTH, lambda pairs, _: score(pairs, ["length"])).pairs


@pytest.mark.parametrize("column", ROW)
def test_other_content_gets_another_id(column):
    assert ids(ROW) != ids(ROW | {column: "Other"})


def test_an_id_does_not_depend_on_the_rows_around_it():
    other = ROW | {"prompt": "How?"}
    assert ids(ROW, other) == ids(other, ROW)[::-1] == [*ids(ROW), *ids(other)]


def test_identical_rows_get_distinct_ids_that_are_no_numbers():
    made = ids(*[ROW] * 3000)
    assert len(set(made)) == 3000
    assert all(re.fullmatch("p[a-z2-7]{12}", pair_id) for pair_id in made)


def test_create_and_score_name_a_pair_alike():
    table = pd.DataFrame([ROW | {"response_a": "la " * row} for row in range(1, 41)])
    scored = dict(zip(score(table, ["length"])["pair_id"], table["response_a"], strict=True))
    main = drawn(table).query("kind == 'main'")
    assert dict(zip(main["pair_id"], main["response_a"], strict=True)) == scored


def test_studies_of_other_responses_share_no_id():
    def corpus(word):
        rows = [(f"Question {row // 4}", f"m{row % 4}", word * (row + 1)) for row in range(40)]
        return pd.DataFrame(rows, columns=["prompt", "model", "response"])

    first, second = drawn(corpus("la ")), drawn(corpus("do "))
    assert not set(first["pair_id"]) & set(second["pair_id"])
    assert score(first.drop(columns="pair_id"), ["length"])["pair_id"].tolist() == first["pair_id"].tolist()
