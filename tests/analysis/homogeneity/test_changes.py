import pandas as pd
import pytest
from scipy import stats

from analysis import InputError, measure_homogeneity
from analysis.homogeneity.inputs.lineage import read_lineage
from analysis.tables.reader import Upload
from tests.support.corpora import cell_means, pair_distances, planted

MODELS = ["a1", "a2", "b1", "b2", "other"]
TABLE = pd.DataFrame({"model": MODELS, "series": [*"aabb", ""], "release": [*"1212", ""]})


def steps(text):
    lineage = read_lineage(Upload("models.csv", text.encode()), ["x", "y", "z"])
    return lineage.successions, lineage.notes


@pytest.fixture(scope="module")
def converging():
    """The second releases keep to the same five words, bar one."""
    corpus = planted(12, dict.fromkeys(MODELS, 2)).query("not (model == 'a1' and prompt_id == 'q00')")
    later = corpus["model"].str.endswith("2")
    corpus.loc[later, "response"] = [
        " ".join([*(row.prompt_id + end for end in "vwxyz"), row.response.split()[0]])
        for row in corpus[later].itertuples()
    ]
    return corpus, measure_homogeneity(corpus, ["jaccard", "length", "list_use"], models=TABLE)


@pytest.mark.parametrize(
    ("series", "between", "before", "after"),
    [
        ("a", "samples", ["a1 a1"], ["a2 a2"]),
        ("a", "outsiders", ["a1 b1", "a1 b2", "a1 other"], ["a2 b1", "a2 b2", "a2 other"]),
        ("All series", "samples", ["a1 a1", "b1 b1"], ["a2 a2", "b2 b2"]),
        ("All series", "peers", ["a1 b1"], ["a2 b2"]),
    ],
)
def test_changes_equal_a_direct_calculation(converging, series, between, before, after):
    corpus, results = converging
    cells = cell_means(pair_distances(corpus)).query("prompt != 'q00'")
    names = cells["model_a"] + " " + cells["model_b"]
    old, new = (cells[names.isin(side)].groupby("prompt")["distance"].mean() for side in (before, after))
    row = results.changes.set_index(["series", "between", "metric"]).loc[series, between, "jaccard"]
    assert row["prompts"] == 11
    assert row["change_percent"] == pytest.approx(100 * (new.mean() / old.mean() - 1))
    assert row["ci_low"] < row["change_percent"] < row["ci_high"]
    moved = ((new - old).abs() > 1e-9).sum()
    assert row["p"] == pytest.approx(max(stats.ttest_rel(new, old).pvalue, stats.binomtest(0, moved).pvalue))


def test_metrics_are_counted_by_their_adjusted_p(converging):
    results = converging[1]
    tested = results.changes.dropna(subset="p")
    assert list(tested["p_adjusted"]) == pytest.approx(list(stats.false_discovery_control(tested["p"])))
    counts = results.change_counts.set_index(["series", "between"]).loc["All series", "peers"]
    assert list(counts[["fell", "rose", "unclear", "untested"]]) == [2, 0, 0, 1]
    assert any(
        "these models fell on 2 of 2 metrics and rose on none (1 more" in finding
        for finding in results.findings
    )


@pytest.mark.parametrize(
    "order",
    [
        ("2", "3", "10"),
        ("5e2", "900", "1.0E+03"),
        ("3", "3.5", "3.10"),
        ("v2", "V3.1", "v10"),
        ("2023-12-01", "2024-02-11", "2024-11-02"),
        ("December 2023", "Feb 2024", "June 2024"),
        ("27.12.2023", "14.02.2024", "13.11.2024"),
        ("12/27/23", "2/14/24", "11/13/24"),
        ("Base", "SFT", "DPO"),
    ],
)
def test_releases_are_put_in_order(order):
    first, second, third = order
    found, notes = steps(f"model,series,release\nz,s,{third}\nx,s,{first}\ny,s,{second}\n")
    assert [(step.before, step.after) for step in found] == [(["x"], ["y"]), (["y"], ["z"]), (["x"], ["z"])]
    assert notes == []


def test_other_names_keep_the_order_of_their_rows():
    (step,), notes = steps("Model;Series;Stage\ny;s;raw\nx;S;polished\nz;s;Polished.\nz;t;raw\n")
    assert (step.start, step.before, step.after) == ("raw", ["y"], ["x", "z"])
    assert "order of their rows: raw, polished" in notes[0]
    assert "one release or stage: t" in notes[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model,release\nx,1\n", "must include model, series"),
        ("model,series,release\nx,s,1\nyy,s,2\n", "row 3: no response is by 'yy'. Did you mean 'y'"),
        ("model,series,release\nx,s,1\ny,t,2\n", "no series has two"),
        ("model,series,release\nx,s,1\ny,s,2\nz,s,\n", "row 4: release is blank"),
        ("model,series,release\nx,s,1\ny,s,n/a\n", "row 3: release is blank"),
        ("model,series,release\nx,s,1\nx,s,2\n", "two places"),
        ("model,series,release,stage\nx,s,1,base\ny,s,2,sft\n", "both release and stage"),
        ("model,series,release\nx,s,01/02/2024\ny,s,02/01/2024\n", "day or the month"),
    ],
)
def test_mistakes_in_the_table_are_named(text, message):
    with pytest.raises(InputError, match=message):
        steps(text)
