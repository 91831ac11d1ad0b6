"""Simulated raters, for rehearsing a study. Their ratings derive from the metrics: they are no evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

import pandas as pd

from analysis.config.questions import Scale
from analysis.kinds import Kind

# The metrics that a simulated rater's impression follows. Any other scale follows both groups.
CUES = {
    "meaning": ["embedding", "infomatch", "rouge_l"],
    "form": ["length", "list_use", "header_use", "emphasis_use", "paragraph_density"],
}
# As shares of a scale's range.
PAIR_SPREAD, RATER_SPREAD, NOISE = 0.12, 0.06, 0.14
WORDS_PER_SECOND = 6


class Panel:
    def __init__(self, scores: Mapping[str, Mapping[str, float]], scales: Sequence[Scale], seed: int) -> None:
        self.scales, self.random = scales, Random(seed)
        ranks = pd.DataFrame(list(scores.values()), index=list(scores)).rank(pct=True)
        cues = {
            name: ranks.reindex(columns=metrics).mean(axis=1).rank(pct=True) for name, metrics in CUES.items()
        }
        impressions = (
            pd.DataFrame(cues).fillna(0.5).map(lambda cue: self.random.gauss(0.8 * cue, PAIR_SPREAD))
        )
        both = 0.65 * impressions["meaning"] + 0.35 * impressions["form"] + 0.05
        self.truth = {scale.name: impressions.get(scale.name, both).to_dict() for scale in scales}

    def new_rater(self, careless: bool = False) -> "Rater":
        return Rater(self, careless, leniency=self.random.gauss(0, RATER_SPREAD))


@dataclass(frozen=True)
class Rater:
    panel: Panel
    careless: bool
    leniency: float

    def rate(self, pair_id: str, kind: str, words: int) -> tuple[dict[str, int], float]:
        """The ratings, and the seconds that they took."""
        seconds = 2 if self.careless else 8 + words / WORDS_PER_SECOND
        ratings = {
            scale.name: self._rating(scale, pair_id, kind == Kind.CATCH) for scale in self.panel.scales
        }
        return ratings, seconds * self.panel.random.lognormvariate(0, 0.3)

    def _rating(self, scale: Scale, pair_id: str, identical: bool) -> int:
        random, top = self.panel.random, len(scale.labels)
        same = getattr(scale, "identical", None) or top
        if self.careless:
            # Always fail catch pairs, so that a rehearsal reliably shows an exclusion.
            farthest = max(scale.values, key=lambda point: abs(point - same))
            return farthest if identical else random.choice(scale.values)
        if identical:
            return same
        share = random.gauss(self.panel.truth[scale.name][pair_id] + self.leniency, NOISE)
        point = min(top, max(1, round(1 + share * (top - 1))))
        return top + 1 - point if same == 1 else point
