"""Worked examples from outside the project. Each line of textbook.jsonl names its source."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis import analyze

CASES = [json.loads(line) for line in Path(__file__).with_name("textbook.jsonl").read_text().splitlines()]


def long_table(data):
    if "subjects_by_category_counts" in data:
        data = {"units": [np.repeat(range(1, 6), counts) for counts in data["subjects_by_category_counts"]]}
    table = pd.DataFrame(data.get("ratings") or next(iter(data.values())), dtype=float)
    table = table.T if "observers_by_units" in data else table
    rows = table.stack().rename_axis(["pair_id", "annotator"]).reset_index(name="value")
    return rows.assign(annotator=np.ravel(data["raters_per_item"])) if "raters_per_item" in data else rows


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_agreement_matches_the_source(case):
    found = analyze(long_table(case["data"])).agreement.set_index("statistic")["estimate"]
    assert found[list(case["expected"])].to_dict() == pytest.approx(case["expected"], abs=case["tolerance"])
