from collections import Counter

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.config.settings import DesignSettings
from analysis.design.pairs.targeting import Draw, target, with_weights
from analysis.design.seating import seat_pairs
from analysis.design.verify import verify
from analysis.errors import InputError

SPARSE = {"main_pairs": 210, "shared_pairs": 30}
AIMED = DesignSettings(**SPARSE, compare=["mine", "theirs"])


def pool_of(size, seed=0):
    common, first, second = np.random.default_rng(seed).normal(size=(3, size))
    ids = [f"p{number}" for number in range(size)]
    return pd.DataFrame({"pair_id": ids, "mine": common + first, "theirs": np.exp(common + second)})


def test_a_weight_is_one_over_the_chance_of_being_drawn_in_any_wave():
    scores, runs = pool_of(60).set_index("pair_id"), 400
    draws = [Draw(4, 16), Draw(2, 8)]
    first, either, shared = Counter(), Counter(), Counter()
    for seed in range(runs):
        taken = target(scores, draws[0], seed)
        more = target(scores, draws[1], runs + seed, without=taken)
        assert len({*taken, *more}) == 30
        first.update(taken), either.update([*taken, *more]), shared.update(taken[:4])

    for counts, chances in (
        (first, 1 / with_weights(scores, draws[:1])["sampling_weight"]),
        (either, 1 / with_weights(scores, draws)["sampling_weight"]),
        (shared, pd.Series(4 / 60, scores.index)),
    ):
        assert pd.Series(counts).reindex(scores.index).div(runs).sub(chances).abs().max() < 0.08
    assert max(first.values()) > 3 * min(first.values())


def test_the_draw_ignores_the_order_of_rows_and_which_way_a_metric_runs():
    pool = pool_of(1000)
    drawn = analysis.sample_pairs(pool, AIMED)
    assert drawn["raters"].value_counts().to_dict() == {1: 180, 3: 30}
    assert drawn["sampling_weight"].sum() == pytest.approx(1000, rel=0.1)
    pd.testing.assert_frame_equal(analysis.sample_pairs(pool[::-1].eval("theirs = -theirs"), AIMED), drawn)


@pytest.mark.parametrize("size", [210, 215])
def test_a_pool_may_be_used_up(size):
    drawn = analysis.sample_pairs(pool_of(size), AIMED)
    assert drawn["pair_id"].nunique() == 210
    assert drawn["sampling_weight"].min() == 1 and (size > 210 or drawn["sampling_weight"].max() == 1)


def test_without_a_comparison_the_pairs_come_evenly_from_the_quartiles():
    pool = pool_of(400).rename(columns={"mine": "embedding"})
    drawn = analysis.sample_pairs(pool, DesignSettings(main_pairs=40, shared_pairs=10)).merge(
        pool.assign(quartile=pd.qcut(pool["embedding"], 4))
    )
    assert drawn["quartile"].value_counts().tolist() == [10] * 4
    assert (drawn["raters"].sum(), set(drawn["sampling_weight"])) == (60, {1})
    assert analysis.sample_pairs(pool_of(400))["raters"].tolist() == [3] * 90


@pytest.mark.parametrize(
    ("pool", "design", "message"),
    [
        (pool_of(300).drop(columns="mine"), AIMED, "no column 'mine'"),
        (pool_of(300).assign(mine="high"), AIMED, "more than numbers"),
        (pool_of(300).assign(mine=np.nan), AIMED, "No row"),
        (pool_of(300).assign(pair_id="p"), AIMED, "several rows for p"),
        (pool_of(100), AIMED, "main_pairs is 210, but the scores give only 100"),
        (pool_of(300), DesignSettings(shared_pairs=91), "shared_pairs is 91, but there are only 90"),
    ],
)
def test_an_unusable_pool_or_design_is_refused(pool, design, message):
    with pytest.raises(InputError, match=message):
        analysis.sample_pairs(pool, design)


def test_eight_people_keep_their_load_and_each_shares_enough_pairs_with_every_other():
    controls = pd.DataFrame({"pair_id": list("abcde"), "kind": ["halo"] * 3 + ["catch"] * 2})
    mains = analysis.sample_pairs(pool_of(1000), AIMED).assign(kind="main")
    pairs = pd.concat([mains, controls], ignore_index=True).assign(prompt_id="")
    seats = seat_pairs(pairs, AIMED).seats

    held = [{item.pair_id for item in items if item.kind == "main"} for items in seats]
    assert set(map(len, seats)) == {41, 42}
    assert Counter(pair for own in held for pair in own) == dict(mains[["pair_id", "raters"]].to_numpy())
    assert {len(own & set(mains.query("raters > 1")["pair_id"])) for own in held} == {11, 12}
    assert all(one & other for one in held for other in held)
    assert "has 1 raters, not 2" in verify(pairs.replace({"raters": {1: 2}}), seats, AIMED)[0]
