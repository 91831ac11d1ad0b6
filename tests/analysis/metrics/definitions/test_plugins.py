"""Users' metrics: how they are called, cached and refused."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis import InputError, measure_homogeneity, plugin, score
from tests.support.corpora import jaccard_distance, planted
from tests.support.metrics import pair_table

PAIRS = pair_table(("a", "bbb"), ("bbb", "a"), ("cc", "a"), ("a", "bbb"))
LOGGED = """
from pathlib import Path
from own_unit import UNIT

def longer(a, b):
    if a == "cc" and Path("outage").exists():
        raise ConnectionError("no route")
    with open("calls", "a") as log:
        log.write(".")
    return UNIT * (len(a) - len(b))
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PAIRJURY_CACHE", str(tmp_path))
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("own_unit.py").write_text("UNIT = 1")
    Path("own_metrics.py").write_text(LOGGED)
    yield Path("own_metrics.py")
    for name in ("own_metrics", "own_unit"):
        sys.modules.pop(name, None)


def longer():
    return score(PAIRS, ["longer"], plugins="own_metrics:longer")


def test_a_plugin_keeps_the_order_of_a_pair_and_resumes_after_a_failure(module):
    Path("outage").touch()
    with pytest.raises(InputError, match=r"ConnectionError \(no route\) at own_metrics.py, line 7, for p"):
        longer()
    Path("outage").unlink()
    assert list(longer()["longer"]) == list(longer()["longer"]) == [-2, 2, 1, -2]
    assert Path("calls").read_text() == "..."


def test_a_change_to_the_code_or_to_what_it_imports_is_never_served_from_the_cache(module):
    first = longer()
    Path("own_unit.py").write_text("UNIT = 2")
    second = longer()
    module.write_text(LOGGED.replace("a) - len", "a) + len"))
    third = longer()
    assert [scores["longer"][0] for scores in (first, second, third)] == [-2, -4, 8]
    assert len({scores.attrs["signatures"]["longer"] for scores in (first, second, third)}) == 3


def test_a_function_object_is_not_cached_since_its_closure_may_change():
    found = [score(PAIRS, [], custom={"x": lambda a, b, n=n: n})["x"][0] for n in (1, 2)]
    assert found == [1, 2]


def test_batches_prompts_and_symmetry():
    sizes = []

    @plugin(name="echo", batch=2, symmetric=True)
    def in_prompt(a, b, prompts):
        sizes.append(len(a))
        return np.array(
            [prompt.count(x) + prompt.count(y) for x, y, prompt in zip(a, b, prompts, strict=True)]
        )

    pairs = PAIRS.assign(prompt=["a", "a", "cc a", "a a bbb"])
    custom = {"asked": lambda prompt, a, b: len(prompt)}
    scores = score(pairs, ["asked", "length"], plugins=in_prompt, custom=custom)
    assert list(scores) == ["pair_id", "asked", "length", "echo"]
    assert (list(scores["echo"]), list(scores["asked"]), sizes) == ([1, 1, 2, 3], [1, 1, 4, 7], [2, 1])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("own_metrics.py:longer", "write my_metrics:mine"),
        ("own_metrics", "is not a plug-in"),
        ("own_absent:f", "No module named 'own_absent'"),
        ("own_metrics:longr", "no function 'longr'.*longer"),
        ("own_metrics:UNIT", "is not a function"),
        (["own_metrics:longer"] * 2, "Two of your metrics"),
        (lambda a, b: 1, "cannot name a column"),
        (plugin(name="few", batch=9)(lambda a, b: [1]), "1 value in a batch of 3"),
        (plugin(name="far")(lambda a, b: float("inf")), "finite number"),
    ],
)
def test_mistakes(module, given, message):
    with pytest.raises(InputError, match=message):
        score(PAIRS, [], plugins=given)


def test_a_name_in_the_settings_or_a_file_is_never_imported(module):
    with pytest.raises(InputError, match="no metric 'own_metrics:longer'"):
        score(PAIRS.assign(plugin="own_metrics:longer"), ["own_metrics:longer"])
    assert "own_metrics" not in sys.modules


def test_a_column_of_numbers_is_a_metric_when_it_is_named():
    pairs = PAIRS.assign(bertscore=[0.1, 0.2, None, 0.4], unused=1, length=9)
    scores = score(pairs, ["bertscore", "length"])
    assert list(scores) == ["pair_id", "bertscore", "length"] and list(scores["length"]) == [-2, -2, -1, -2]
    pd.testing.assert_series_equal(scores["bertscore"], pairs["bertscore"])
    assert scores.attrs["signatures"]["bertscore"] == "bertscore|supplied by the researcher"
    with pytest.raises(InputError, match="'high', which is not a number"):
        score(PAIRS.assign(mine=["1", "2", "3", "high"]), ["mine"])


def test_homogeneity_refuses_a_name_that_its_tables_use():
    with pytest.raises(InputError, match="another use for the name 'combined'"):
        measure_homogeneity(planted(2), [], custom={"combined": jaccard_distance})


def test_homogeneity_takes_a_plugin_on_any_scale_and_in_both_orders(tmp_path):
    def percent(a, b):
        return 100 * (1 - jaccard_distance(a, b)) + len(a) - len(b)

    results = measure_homogeneity(planted(5, source=True), "jaccard", plugins=percent, out=tmp_path / "out")
    ours, theirs = results.distances[["intra", "inter", "random"]].to_numpy()
    assert theirs == pytest.approx(100 * ours)
    assert "averaged over both orders" in (tmp_path / "out/report.html").read_text()
