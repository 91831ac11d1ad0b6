import numpy as np
import pandas as pd
import pytest

from analysis.stats.variance import RatingGrid
from tests.support.simulated_ratings import simulate


def by_projection(table):
    """Henderson's method III as defined, with dense matrices."""
    y = table["meaning"].to_numpy()
    pairs, raters = (pd.get_dummies(table[name]).to_numpy(float) for name in ("pair_id", "annotator"))
    both, on_pairs, on_raters = (x @ np.linalg.pinv(x) for x in (np.hstack([pairs, raters]), pairs, raters))
    residual = y @ (y - both @ y) / (len(y) - np.trace(both))
    return [
        (y @ gain @ y - np.trace(gain) * residual) / np.trace(x.T @ gain @ x)
        for gain, x in ((both - on_raters, pairs), (both - on_pairs, raters))
    ] + [residual]


@pytest.mark.parametrize(("annotators", "islands"), [(5, 1), (25, 1), (4, 3)])
def test_components_under_weights_equal_the_definition(annotators, islands):
    table = simulate(pairs=30, annotators=annotators)[0].drop(index=[1, 5, 9, 10])
    table["annotator"] += (table.index // 3 % islands).astype(str)
    grid = RatingGrid(table["pair_id"], table["annotator"])
    weights = np.random.default_rng(0).integers(3, size=(30, 3))

    found = np.squeeze(grid.components(table[["meaning"]].to_numpy(), weights * 1.0))

    for resample, column in enumerate(weights.T):
        copies = [table[column[grid.pairs] > copy] for copy in range(2)]
        repeated = pd.concat([copies[0], copies[1].assign(pair_id=copies[1]["pair_id"] + "again")])
        assert found[:, resample] == pytest.approx(by_projection(repeated), abs=1e-6)


def test_q_runs_from_zero_when_crossed_to_one_over_k_when_nested():
    pairs = pd.Series(list("aabbcc"))
    for raters, expected in (("xyxyxy", 0), ("uvwxyz", 0.5)):
        grid = RatingGrid(pairs, pd.Series(list(raters)))
        assert grid.non_overlap(grid.whole).item() == pytest.approx(expected)


def test_leniency_is_not_misled_by_who_got_the_similar_pairs():
    rng = np.random.default_rng(0)
    pairs = np.repeat(np.arange(300), 2)
    raters = pairs // 100 + np.tile([0, 1], 300)
    habits = np.array([0.5, -0.5, 0.5, -0.5])
    ratings = pairs / 50 + habits[raters] + 0.3 * rng.normal(size=600)
    found = RatingGrid(pd.Series(pairs), pd.Series(raters)).leniency(ratings)
    assert found == pytest.approx(habits[raters], abs=0.1)
