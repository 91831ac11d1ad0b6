"""How far raters agree on one scale, and how reliable their mean is.

`rows` has one row per rating, with the columns `pair_id`, `cluster` and `rating`, and `annotator`
where the raters are known. Where pairs were drawn with unequal chances it also has `sampling_weight`.
"""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from analysis.kinds import WEIGHT, Level
from analysis.stats.alpha import alpha, weighted_alpha
from analysis.stats.resampling import (
    ATANH,
    LOG_F,
    LOGIT,
    Array,
    Jackknife,
    Statistic,
    Transform,
    jackknife,
    pair_weights,
    tally,
    weighted,
)
from analysis.stats.variance import RatingGrid, estimable_grid

ICCS = ["icc_1_1", "icc_1_k", "icc_a_1", "icc_q_k"]
STATISTICS = {
    Level.ORDINAL: ["alpha_ordinal", "alpha_interval", *ICCS, "gwet_ac2", "exact", "within_one"],
    Level.INTERVAL: ["alpha_interval", "alpha_ordinal", *ICCS],
    Level.PREFERENCE: ["alpha_nominal", "alpha_ordinal", "icc_1_k", "icc_q_k", "exact"],
    Level.NOMINAL: ["alpha_nominal", "exact"],
}
COLUMNS = ["statistic", "n", "estimate", "ci_low", "ci_high", "note"]
# Ratings with fractions and more distinct values than this come from a slider or are z-scores.
MAX_FRACTIONAL_POINTS = 21
# Two raters with fewer pairs in common get no kappa.
MIN_SHARED_PAIRS = 10
NO_OVERLAP = "Undefined: no {item} has more than one rating."
NO_VARIATION = "Undefined: every rating is the same."
NO_SHARED_VARIATION = "Undefined: every rating is the same, among {item}s rated more than once."


def agreement(
    rows: pd.DataFrame,
    limits: tuple[float, float] | None = None,
    level: Level = Level.ORDINAL,
    item: str = "pair",
) -> pd.DataFrame:
    """One row per statistic that suits the level.

    `limits` are the ends of the scale; by default, of the ratings given. The notes call a pair `item`.
    """
    rows = evenly_drawn(rows)
    shared, wanted = rows[rows.duplicated("pair_id", keep=False)], STATISTICS[level]
    cells = dict.fromkeys(wanted, _undefined(0, NO_OVERLAP))
    if len(shared):
        cells |= _alphas(shared, wanted) | _matches(shared)
        if "icc_1_k" in wanted:
            cells |= _one_way(rows) | _two_way(rows)
        if "gwet_ac2" in wanted:
            cells |= _gwet(rows, limits)
    table = pd.DataFrame([{"statistic": name, **cells[name]} for name in wanted], columns=COLUMNS)
    return table.assign(note=[note.format(item=item) for note in table["note"]])


def cohens_kappas(rows: pd.DataFrame) -> pd.DataFrame:
    """Cohen's kappa for every two raters, on the `n` pairs that both answered. NaN if neither ever varies."""
    rater, raters = pd.factorize(rows["annotator"], sort=True)
    pair, pairs = pd.factorize(rows["pair_id"])
    answers = [
        sparse.csr_array((np.ones(len(at)), (pair[at], rater[at])), (len(pairs), len(raters)))
        for at in rows.groupby("rating").indices.values()
    ]
    answered = tally(pair, rater)
    shared = (answered.T @ answered).tocoo()
    kept = (shared.row < shared.col) & (shared.data >= MIN_SHARED_PAIRS)
    first, second, n = shared.row[kept], shared.col[kept], shared.data[kept]
    same, chance = np.zeros((2, len(n)))
    for given in answers if len(n) else ():
        used = (given.T @ answered).tocsr()
        same += (given.T @ given).tocsr()[first, second] / n
        chance += used[first, second] * used[second, first] / n**2
    kappa = (same - chance) / np.where(chance < 1, 1 - chance, np.nan)
    table = {"annotator": raters[first], "other": raters[second], "n": n.astype(int), "kappa": kappa}
    return pd.DataFrame(table).sort_values(["annotator", "other"], ignore_index=True)


def reliability(rows: pd.DataFrame) -> dict[str, float]:
    """Variance components, the approximate ceiling on a metric's correlation, and a human baseline."""
    values, even = rows["rating"].to_numpy(float), evenly_drawn(rows)
    model = estimable_grid(even, even["rating"].to_numpy(float))
    pair, rater, residual = model.variances(even["rating"].to_numpy(float))
    if "annotator" not in rows or not model.raters.any():
        rater = np.nan  # Differences between raters then count as noise.
    grid = RatingGrid(rows["pair_id"])
    size, sizes = weighted(grid.mean_size, pair_weights(rows))(grid.whole)[0], grid.sizes[grid.pairs, 0]
    with np.errstate(all="ignore"):
        ceiling = weighted_ceiling(rows)(grid.whole)[0] if np.ptp(values) else np.nan
        others = (np.bincount(grid.pairs, values)[grid.pairs] - values) / (sizes - 1)
    own, others = values[sizes > 1], others[sizes > 1].round(10)
    varied = len(own) and np.ptp(own) and np.ptp(others)
    return {
        "raters_per_pair": size,
        "variance_pair": pair,
        "variance_rater": rater,
        "variance_residual": residual,
        "ceiling": ceiling,
        "rater_vs_others": stats.spearmanr(own, others).statistic if varied else np.nan,
    }


def weighted_ceiling(rows: pd.DataFrame) -> Statistic:
    """The square root of the reliability of the pairs' means."""
    even = evenly_drawn(rows)
    values = even[["rating"]].to_numpy(float)
    model, grid = estimable_grid(even, values[:, 0]), RatingGrid(rows["pair_id"], rows.get("annotator"))
    is_even = rows["pair_id"].drop_duplicates().isin(even["pair_id"]).to_numpy()
    overlap, size = (weighted(each, pair_weights(rows)) for each in (grid.non_overlap, grid.mean_size))

    def statistic(weights: Array) -> Array:
        pair, rater, residual = np.maximum(model.components(values, weights[is_even]), 0)[:, 0, 0]
        leniency = np.nan_to_num(rater * overlap(weights)) if model.raters.any() else 0
        return np.sqrt(pair / (pair + (leniency + residual / size(weights))))

    return statistic


def evenly_drawn(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that need no weights: in a weighted study, those of the shared pairs."""
    shared = rows.duplicated("pair_id", keep=False)
    return rows[shared] if WEIGHT in rows and shared.any() else rows


def pair_clusters(rows: pd.DataFrame) -> Array:
    """The cluster of each pair, in the order in which `RatingGrid` numbers them."""
    return rows.drop_duplicates("pair_id")["cluster"].to_numpy()


def _alphas(shared: pd.DataFrame, wanted: list[str]) -> dict[str, dict]:
    units, values = pd.factorize(shared["pair_id"])[0], shared["rating"].to_numpy(float)
    cells = {}
    for level in (level for level in Level if f"alpha_{level}" in wanted):
        resampled = jackknife(weighted_alpha(units, values, level), pair_clusters(shared))
        resampled = Jackknife(np.array(alpha(units, values, level)), resampled.left_out)
        cells[f"alpha_{level}"] = _cell(units.max() + 1, resampled, ATANH, NO_SHARED_VARIATION)
    return cells


def _one_way(rows: pd.DataFrame) -> dict[str, dict]:
    grid, values = RatingGrid(rows["pair_id"]), rows[["rating"]].to_numpy(float)
    n = len(grid.sizes)
    if not np.ptp(values):
        return dict.fromkeys(["icc_1_1", "icc_1_k"], _undefined(n, NO_VARIATION))

    def statistic(weights: Array) -> Array:
        pair, _, residual = (part[0, 0] for part in grid.components(values, weights))
        total = grid.sizes[:, 0] @ weights
        size = (total - grid.sizes[:, 0] ** 2 @ weights / total) / (weights.sum(axis=0) - 1)
        return np.stack([_share(pair, residual), _share(pair, residual / size)])

    found = jackknife(statistic, pair_clusters(rows))
    # pingouin needs a full table of at least five ratings, so raters become slots within each pair.
    if not np.ptp(grid.sizes) and len(rows) >= 5 and np.all(found.estimate < 1):
        import pingouin  # slow to import, and only a full table needs it

        slots = rows.assign(pair_id=grid.pairs, slot=rows.groupby("pair_id").cumcount())
        with np.errstate(all="ignore"):
            table = pingouin.intraclass_corr(slots, targets="pair_id", raters="slot", ratings="rating")
        found = Jackknife(
            table.set_index("Type").loc[["ICC(1,1)", "ICC(1,k)"], "ICC"].to_numpy(), found.left_out
        )
    reason = "Undefined: the mean ratings do not differ."
    return {"icc_1_1": _cell(n, found[0], ATANH, reason), "icc_1_k": _cell(n, found[1], LOG_F, reason)}


def _two_way(rows: pd.DataFrame) -> dict[str, dict]:
    n, values = rows["pair_id"].nunique(), rows[["rating"]].to_numpy(float)
    if "annotator" not in rows or not np.ptp(values):
        reason = NO_VARIATION if "annotator" in rows else "Undefined: the ratings do not say who gave them."
        return dict.fromkeys(["icc_a_1", "icc_q_k"], _undefined(n, reason))
    grid = RatingGrid(rows["pair_id"], rows["annotator"])

    def statistic(weights: Array) -> Array:
        pair, rater, residual = (part[0, 0] for part in grid.components(values, weights))
        rater, residual = np.maximum(rater, 0), np.maximum(residual, 0)
        mean_noise = grid.non_overlap(weights) * rater + residual / grid.mean_size(weights)
        return np.stack([_share(pair, rater + residual), _share(pair, mean_noise)])

    # The pair variance is floored after resampling: a floor inside would hide its uncertainty.
    found = jackknife(statistic, pair_clusters(rows))
    reason = "Undefined: too few shared ratings to tell the raters from what they rated."
    return {
        "icc_a_1": _cell(n, found[0], ATANH, reason, floor=0),
        "icc_q_k": _cell(n, found[1], LOG_F, reason, floor=0),
    }


def _matches(shared: pd.DataFrame) -> dict[str, dict]:
    """Pairwise percent agreement between the raters of each pair, averaged over pairs."""
    units = pd.factorize(shared["pair_id"])[0]
    codes, domain = pd.factorize(shared["rating"].to_numpy(float), sort=True)
    counts, n = tally(units, codes), units.max() + 1
    sizes = counts.sum(axis=1)
    equal = counts.power(2).sum(axis=1) - sizes
    adjacent = 2 * (counts[:, :-1] * counts[:, 1:]) @ (np.diff(domain) == 1)
    shares = np.stack([equal, equal + adjacent]) / (sizes * (sizes - 1))
    found = jackknife(lambda weights: shares @ weights / weights.sum(axis=0), pair_clusters(shared))
    whole, fractional = np.all(domain % 1 == 0), _undefined(n, "Undefined: the ratings are not whole points.")
    return {
        "exact": _cell(n, found[0], LOGIT) if whole or len(domain) <= MAX_FRACTIONAL_POINTS else fractional,
        "within_one": _cell(n, found[1], LOGIT) if whole else fractional,
    }


def _gwet(rows: pd.DataFrame, limits: tuple[float, float] | None) -> dict[str, dict]:
    """AC2 with quadratic weights. A pair rated once counts towards chance agreement only."""
    grid, values = RatingGrid(rows["pair_id"]), rows["rating"].to_numpy(float)
    n, sizes = len(grid.sizes), grid.sizes[:, 0]
    if np.any(values % 1):
        return {"gwet_ac2": _undefined(n, "Undefined: the ratings are not whole points.")}
    low, high = limits or (values.min(), values.max())
    if low == high:
        return {"gwet_ac2": _undefined(n, NO_VARIATION)}
    points = high - low + 1
    # The sum of the quadratic weights over every two scale points, in closed form.
    weight_sum = points**2 * (1 - (points + 1) / (6 * (points - 1)))
    apart = 2 * np.bincount(grid.pairs, grid.within_pairs(values) ** 2) / np.maximum(sizes - 1, 1)
    counts = tally(grid.pairs, pd.factorize(values)[0])

    def statistic(weights: Array) -> Array:
        observed = 1 - apart @ weights / ((sizes > 1) @ weights) / (high - low) ** 2
        usage = counts.T @ (weights / grid.sizes) / weights.sum(axis=0)
        chance = weight_sum / (points * (points - 1)) * (usage * (1 - usage)).sum(axis=0)
        return (observed - chance) / (1 - chance)

    cell = _cell(n, jackknife(statistic, pair_clusters(rows)), LOG_F)
    if not limits:
        cell["note"] = f"Takes the scale to run from {low:g} to {high:g}. {cell['note']}".strip()
    return {"gwet_ac2": cell}


def _share(signal: Array, noise: Array) -> Array:
    total = signal + noise
    return signal / np.where(total > 1e-12 * np.abs(signal), total, np.nan)


def _cell(n: int, found: Jackknife, transform: Transform, reason: str = "", floor: float = -np.inf) -> dict:
    estimate, low, high = (max(float(value), floor) for value in found.interval(transform)[:3])
    if not np.isfinite(estimate):
        return _undefined(n, reason)
    if not low < high:
        note = "No interval: too few ratings vary to estimate one."
        return {"n": n, "estimate": estimate, "note": note}
    return {"n": n, "estimate": estimate, "ci_low": low, "ci_high": high, "note": ""}


def _undefined(n: int, reason: str) -> dict:
    return {"n": n, "note": reason}
