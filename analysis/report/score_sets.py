"""Which scores each scale is compared with.

Points and sliders meet the scores as they are. A preference meets each metric as A's lead over B, which
a score of the pair as a whole, such as how alike the two responses are, cannot give.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.errors import listing
from analysis.kinds import SIDE_SUFFIXES
from analysis.metrics.catalog import metric_for
from analysis.stats.correlation import spearman_table
from analysis.stats.resampling import Array

JUDGE_PREFIX = "judge@"


@dataclass(frozen=True)
class ScoreSet:
    """Some scales' means and the scores that suit them. Every table has a row for each main pair."""

    means: pd.DataFrame
    scores: pd.DataFrame
    sides: tuple[pd.DataFrame, ...]  # the scores that count towards A's model, and towards B's if any
    mirrored: bool = False  # whether the scores and means are leads, which change sign with the sides
    notes: list[str] = field(default_factory=list)
    weights: Array | None = None

    def counted(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows as a correlation counts them: leads once as they are, and then once mirrored."""
        return pd.concat([table, -table]) if self.mirrored else table

    def spearman(self, first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
        first, second = (self.counted(part).reset_index(drop=True) for part in (first, second))
        weights = None if self.weights is None else np.tile(self.weights, 1 + self.mirrored)
        table = spearman_table(first, second, weights)
        return table.assign(n=table["n"] // (1 + self.mirrored))


def score_sets(scores: pd.DataFrame, means: pd.DataFrame, preferences: list[str]) -> list[ScoreSet]:
    """One set for the preferences and one for the other scales, where there are any."""
    if not preferences:
        return [ScoreSet(means, scores, (scores,))] if len(means.columns) else []
    ending_a, ending_b = SIDE_SUFFIXES
    stems = (name.removesuffix(ending_a) for name in scores if name.endswith(ending_a))
    own = [name for name in stems if name + ending_b in scores]
    a, b = (scores[[name + ending for name in own]].set_axis(own, axis=1) for ending in SIDE_SUFFIXES)
    whole = scores.drop(columns=[name + ending for name in own for ending in SIDE_SUFFIXES])

    theirs = [name for name in whole if name not in own and not metric_for(name)]
    leads = [
        name
        for name in theirs
        if whole[name].min() < 0 < whole[name].max() and not name.endswith(SIDE_SUFFIXES)
    ]
    notes = [f"Read as A's lead over B, with 0 for a tie: {listing(leads)}."] if leads else []
    if unsigned := [name for name in theirs if name not in leads]:
        notes.append(
            f"Not compared with a preference: {listing(unsigned)}. Give each response's own value as NAME_a "
            "and NAME_b, or one column that is positive for A and negative for B."
        )
    a, b = a.join(whole[leads] / 2), b.join(-whole[leads] / 2)
    found = [ScoreSet(means[preferences], _differences(a, b), (a, b), mirrored=True, notes=notes)]
    if len((others := means.drop(columns=preferences)).columns):
        found.append(ScoreSet(others, whole, ()))
    return found


def by_judged_scale(sets: list[ScoreSet], judges: pd.DataFrame) -> list[ScoreSet]:
    """A set for each scale, since a judge's answers to one question say nothing about another."""
    found = []
    for each in sets:
        for scale in each.means:
            own = judges[judges["scale"] == scale].pivot(index="pair_id", columns="judge", values="metric")
            own = own.reindex(each.means.index).round(12).add_prefix(JUDGE_PREFIX).rename_axis(columns=None)
            shares = (own / 2, -own / 2) if each.mirrored else (own,)
            sides = tuple(side.join(share) for side, share in zip(each.sides, shares, strict=False))
            found.append(replace(each, means=each.means[[scale]], scores=each.scores.join(own), sides=sides))
    return found


def _differences(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """To 12 significant digits, or 0.3 - 0.2 would not tie with 0.2 - 0.1."""
    return (a - b).map(lambda value: float(f"{value:.12g}"))
