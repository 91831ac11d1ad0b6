import subprocess
import sys

import krippendorff
import numpy as np
import pandas as pd
import pytest

from analysis.stats.agreement import agreement, reliability
from analysis.stats.alpha import alpha, weighted_alpha
from tests.support.simulated_ratings import rows_of, simulate

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:pingouin")
_ = np.nan
# Shrout and Fleiss (1979), as in the help page of R's psych::ICC.
SHROUT_FLEISS = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def rows(pairs_by_raters):
    cells = pd.DataFrame(pairs_by_raters, dtype=float).stack().dropna()
    table = cells.rename_axis(["pair_id", "annotator"]).reset_index(name="rating")
    return table.assign(cluster=table["pair_id"])


def agree(table, limits=None):
    return agreement(table, limits).set_index("statistic")


def test_the_ceiling_is_the_root_of_the_textbooks_icc_3_k():
    assert reliability(rows(SHROUT_FLEISS))["ceiling"] ** 2 == pytest.approx(0.91, abs=0.005)


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_weighted_alpha_equals_the_library_on_repeated_pairs(level):
    rng = np.random.default_rng(0)
    table = rng.choice([1, 2, 3, 7, 8.5], size=(30, 4))
    table[:, 2:][rng.random((30, 2)) < 0.5] = _
    weights, given = rng.integers(3, size=(30, 5)), rows(table)

    found = weighted_alpha(given["pair_id"].to_numpy(), given["rating"].to_numpy(), level)(weights * 1.0)

    repeated = [np.repeat(table, column, axis=0).T for column in weights.T]
    assert found == pytest.approx([krippendorff.alpha(data, level_of_measurement=level) for data in repeated])


def test_continuous_ratings_never_reach_the_library():
    rng = np.random.default_rng(0)
    pairs = np.arange(30_000) // 3
    ratings = rng.normal(size=10_000)[pairs] + rng.normal(size=30_000)
    assert alpha(pairs, ratings, "interval") == pytest.approx(0.5, abs=0.02)


def test_unequal_numbers_of_raters_keep_every_pair():
    table = rows_of(simulate()[0]).query("annotator != 'a0'")
    groups = table.groupby("pair_id")["rating"]
    sizes, total = groups.size(), len(table)
    between = (sizes * (groups.mean() - table["rating"].mean()) ** 2).sum() / 89
    within = ((table["rating"] - groups.transform("mean")) ** 2).sum() / (total - 90)
    size = (total - (sizes**2).sum() / total) / 89

    found = agree(table)

    assert found["n"]["icc_1_1"] == 90
    assert found["estimate"]["icc_1_1"] == pytest.approx((between - within) / (between + (size - 1) * within))
    assert found["estimate"]["icc_1_k"] == pytest.approx(1 - within / between)


def test_matches_are_shares_of_couples_of_raters():
    found = agree(rows([[1, 1, 2], [1, 3, _], [4, _, _]]))
    assert found["estimate"][["exact", "within_one"]].tolist() == pytest.approx([1 / 6, 1 / 2])


def test_gwet_uses_the_declared_scale():
    # By hand, on 1 to 3: observed 7/8, and chance 1 * (1 - 5/8) with weights that sum to 6.
    table = rows([[1, 1], [1, 2]])
    assert agree(table, (1, 3))["estimate"]["gwet_ac2"] == pytest.approx((7 / 8 - 3 / 8) / (1 - 3 / 8))
    assert "from 1 to 2" in agree(table)["note"]["gwet_ac2"]


def test_raters_who_share_no_pair_have_no_agreement():
    found = agree(rows([[1, _], [2, _], [_, 4], [_, 5]]))
    assert found["estimate"].isna().all()
    assert found["note"].str.contains("no pair has more than one").all()


def test_equal_ratings_match_but_have_no_alpha():
    found = agree(rows([[3, 3, 3]] * 8))
    assert found["estimate"]["exact"] == 1
    assert found["estimate"][["alpha_ordinal", "icc_1_k", "icc_q_k"]].isna().all()
    assert "every rating is the same" in found["note"]["alpha_ordinal"]


def test_one_dissent_gives_alpha_zero_beside_ninety_percent():
    found = agree(rows([[5, 5]] * 9 + [[5, 4]]))["estimate"]
    assert found[["alpha_ordinal", "exact"]].tolist() == pytest.approx([0, 0.9])


def test_perfect_agreement_is_one():
    found = agree(rows([[1, 1, 1], [3, 3, 3], [5, 5, 5], [2, 2, 2]]))
    assert found["estimate"].tolist() == pytest.approx([1] * 9)


def test_a_blank_is_not_a_category():
    assert alpha(list("aabbcc"), [1, 1, 2, 2, 1, _]) == 1
    assert np.isnan(alpha([], []))


def test_without_annotators_the_ceiling_is_one_way():
    table = rows(SHROUT_FLEISS).drop(columns="annotator")
    assert "who gave them" in agree(table)["note"]["icc_q_k"]
    assert reliability(table)["ceiling"] ** 2 == pytest.approx(0.44, abs=0.005)


def test_the_web_process_can_import_alpha_and_planning():
    code = "import sys, analysis.stats.alpha, analysis.design.planning; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pingouin", "matplotlib", "scipy.stats"} & set(loaded.split())
