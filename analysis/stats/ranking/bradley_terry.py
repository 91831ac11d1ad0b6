"""Models' strengths from preferences: Bradley-Terry by maximum likelihood, with a tie as half a win each.

`rows` has one row per answer, with `pair_id`, `cluster`, `model_a`, `model_b` and `rating`: +1 for A,
0 for a tie and -1 for B. The two models of a row differ.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse, special

from analysis.kinds import WEIGHT
from analysis.stats.ranking.estimates import Estimates, effective_clusters
from analysis.stats.ranking.ranks import Ranking, clean_sweep_p, reachable
from analysis.stats.resampling import ROUNDING, Array, pair_weights

MAX_STEPS = 200
LONGEST_STEP = 1  # in logits; an unbounded Newton step can overshoot on lopsided results
UNBEATEN = "Unbeaten, so there is no finite strength."
WINLESS = "Always beaten, so there is no finite strength."
ONE_SIDED = "Always beaten by the models above and never by those below, so there is no finite strength."
DISCONNECTED = "Not connected to every other model by comparisons, so ranked by win rate, with no strength."


class Comparisons:
    """The answers summed for each pair, with models and clusters numbered from 0."""

    def __init__(self, rows: pd.DataFrame) -> None:
        pair = pd.factorize(rows["pair_id"])[0]
        first = rows.iloc[np.unique(pair, return_index=True)[1]]
        codes, self.models = pd.factorize(pd.concat([first["model_a"], first["model_b"]]), sort=True)
        self.a, self.b = codes.reshape(2, -1)
        self.cluster, self.clusters = pd.factorize(first["cluster"])
        ratings = rows["rating"].to_numpy(float)
        self.answers, self.ties = np.bincount(pair), np.bincount(pair, ratings == 0)
        self.won = np.bincount(pair, (ratings + 1) / 2)  # by A
        if (weights := pair_weights(rows)) is not None:
            self.answers, self.ties, self.won = (
                weights * each for each in (self.answers, self.ties, self.won)
            )

    def by_models(self, for_a: Array, for_b: Array) -> Array:
        """Sums for the row's model in its pairs with the column's, from each pair's value for A and for B."""
        count = len(self.models)
        as_a, as_b = (np.bincount(self.a * count + self.b, side, count**2) for side in (for_a, for_b))
        return as_a.reshape(count, count) + as_b.reshape(count, count).T

    def by_cluster(self, for_a: Array, for_b: Array) -> sparse.csr_array:
        """Sums for each cluster and model."""
        places = np.tile(self.cluster, 2), np.concatenate([self.a, self.b])
        shape = len(self.clusters), len(self.models)
        return sparse.csr_array((np.concatenate([for_a, for_b]), places), shape)

    @property
    def wins(self) -> Array:
        return self.by_models(self.won, self.answers - self.won)

    @property
    def pairs(self) -> Array:
        return self.by_models(np.ones(len(self.a)), np.ones(len(self.a))).astype(int)


def rank_by_preferences(rows: pd.DataFrame) -> Ranking:
    """Strengths in logits, centred on 0.

    The maximum is finite only within a group whose models each reach every other by a chain of wins or
    ties. Each such group is fitted by itself, and strengths are given for one that holds most models.
    """
    found = Comparisons(rows)
    wins = found.wins
    beats = reachable(wins > 0)
    together = (beats & beats.T) | np.eye(len(wins), dtype=bool)
    fitted = _fit(found, together)

    gaps = np.where(together, fitted.values[:, None] - fitted.values, 0).round(10)
    freedom = np.minimum.outer(fitted.freedom, fitted.freedom)
    p_ahead = np.where(gaps > 0, special.stdtr(freedom, -gaps / fitted.difference_errors()), np.nan)
    if (swept := (wins > 0) & ~together).any():
        p_ahead[swept] = clean_sweep_p(_clusters_met(found)[swept])

    win_rate = wins.sum(axis=1) / (wins + wins.T).sum(axis=1)
    has_strength = together.sum(axis=1) > len(wins) / 2
    return Ranking(
        found.models,
        found.clusters,
        replace(fitted, values=np.where(has_strength, fitted.values, np.nan)),
        n=found.pairs.sum(axis=1),
        rank=_ranks((gaps > 0) | (beats & ~together), np.where(has_strength.all(), 0, win_rate)),
        p_ahead=p_ahead,
        win_rate=win_rate,
        notes=_reasons(wins, has_strength),
    )


def head_to_head(rows: pd.DataFrame) -> pd.DataFrame:
    """For each model and each opponent that it met: `n` pairs, and the answers to them, unweighted."""
    found = Comparisons(rows.drop(columns=WEIGHT, errors="ignore"))
    wins, ties, pairs = found.wins, found.by_models(found.ties, found.ties), found.pairs
    met = model, opponent = np.nonzero(pairs)
    counts = {"n": pairs, "wins": wins - ties / 2, "ties": ties, "losses": wins.T - ties / 2}
    return pd.DataFrame(
        {"model": found.models[model], "opponent": found.models[opponent]}
        | {name: table[met].astype(int) for name, table in counts.items()}
        | {"win_rate": wins[met] / (wins + wins.T)[met]}
    )


def _fit(found: Comparisons, together: Array) -> Estimates:
    """Newton's method on the table of wins, so a step costs the same however many answers there are."""
    wins = found.wins * together
    games, strengths = wins + wins.T, np.zeros(len(wins))
    # Adding this to the singular information matrix, and taking it from the inverse, centres each group.
    centring = together / together.sum(axis=1)
    for _ in range(MAX_STEPS):
        chances = special.expit(strengths[:, None] - strengths)
        weights = games * chances * chances.T
        bread = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + centring) - centring
        step = bread @ (wins - games * chances).sum(axis=1)
        if (longest := np.abs(step).max()) < ROUNDING:
            break
        strengths += step * min(1, LONGEST_STEP / longest)

    a, b = found.a, found.b
    information = together[a, b] * found.answers * chances[a, b] * chances[b, a]
    # The fit leans towards each pair, so its residual is too small by a factor that its leverage gives.
    leverage = information * (bread[a, a] + bread[b, b] - 2 * bread[a, b])
    residuals = together[a, b] * (found.won - found.answers * chances[a, b])
    residuals /= np.sqrt(np.maximum(1 - leverage, ROUNDING))
    residuals *= np.sqrt(len(found.clusters) / max(len(found.clusters) - 1, 1))
    freedom = effective_clusters(found.by_cluster(information, information)) - 1
    return Estimates(strengths.round(10), found.by_cluster(residuals, -residuals), bread, freedom)


def _clusters_met(found: Comparisons) -> Array:
    """In how many clusters each two models met."""
    meetings = pd.DataFrame(np.sort([found.a, found.b], axis=0).T).assign(cluster=found.cluster)
    is_first = ~meetings.duplicated().to_numpy()
    return found.by_models(is_first, is_first)


def _ranks(above: Array, win_rate: Array) -> Array:
    """Each rank goes to the best win rate among the remaining models that none of the others is above."""
    above, ranks = reachable(above), np.zeros(len(above), int)
    while (left := ranks == 0).any():
        free = left & ~above[left].any(axis=0)
        ranks[free & (win_rate == win_rate[free].max())] = 1 + np.count_nonzero(~left)
    return ranks


def _reasons(wins: Array, has_strength: Array) -> list[str]:
    if has_strength.all():
        return [""] * len(wins)
    linked = reachable(wins + wins.T > 0)
    apart = ~linked[:, has_strength].any(axis=1) if has_strength.any() else linked.sum(axis=1) < len(wins) - 1
    partial = f"Strengths are centred on the {has_strength.sum()} models that have one."
    cases = [has_strength, apart, ~wins.any(axis=0), ~wins.any(axis=1)]
    return np.select(cases, [partial, DISCONNECTED, UNBEATEN, WINLESS], ONE_SIDED).tolist()
