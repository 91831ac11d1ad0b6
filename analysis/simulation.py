"""Simulated raters, for rehearsing a study. Their answers are made up: they are no evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.config.questions import Scale, Value
from analysis.config.settings import StudyConfig
from analysis.kinds import SIDE_SUFFIXES, Kind, StudyKind

# The metrics that an impression of similarity follows. Any other scale follows both groups.
CUES = {
    "meaning": ["embedding", "infomatch", "rouge_l"],
    "form": ["length", "list_use", "header_use", "emphasis_use", "paragraph_density"],
}
# As shares of a scale's range.
PAIR_SPREAD, RATER_SPREAD, NOISE = 0.12, 0.06, 0.14
# From the worst model to the best, and from the shortest response to the longest.
MODEL_RANGE, LENGTH_RANGE = 0.4, 0.15
WORDS_PER_SECOND = 6


class ScoredPair(NamedTuple):
    pair_id: str
    model_a: str
    model_b: str
    scores: Mapping[str, float]


class Panel:
    """What the raters agree on. A response's quality comes from its length and its model's random rank."""

    def __init__(self, pairs: Sequence[ScoredPair], config: StudyConfig) -> None:
        self.scales, self.random = config.scales, Random(config.design.seed)
        scores = pd.DataFrame([pair.scores for pair in pairs], index=[pair.pair_id for pair in pairs])
        ranks = scores.rank(pct=True)
        cues = {
            name: ranks.reindex(columns=metrics).mean(axis=1).rank(pct=True) for name, metrics in CUES.items()
        }
        impressions = (
            pd.DataFrame(cues).fillna(0.5).map(lambda cue: self.random.gauss(0.8 * cue, PAIR_SPREAD))
        )
        overall = 0.65 * impressions["meaning"] + 0.35 * impressions["form"] + 0.05
        of_a, of_b = _qualities(pairs, scores, Random(f"quality {config.design.seed}"))
        self.leads = (of_a - of_b).to_dict()
        self.impressions = {
            scale.name: (
                of_a if config.kind == StudyKind.SINGLE else impressions.get(scale.name, overall)
            ).to_dict()
            for scale in self.scales
        }

    def new_rater(self, careless: bool = False) -> "Rater":
        return Rater(self, careless, leniency=self.random.gauss(0, RATER_SPREAD))


@dataclass(frozen=True)
class Rater:
    """A careless rater fails every attention check, so that a rehearsal reliably shows an exclusion."""

    panel: Panel
    careless: bool
    leniency: float

    def rate(
        self, pair_id: str, kind: str, words: int, swapped: bool, right: Mapping[str, Value] | None = None
    ) -> tuple[dict[str, Value], float]:
        """The answers as on screen, and the seconds that they took. `right` has a gold item's answers."""
        known = self.follow(right or {})
        seconds = 2 if self.careless else 8 + words / WORDS_PER_SECOND
        answers = {}
        for scale in self.panel.scales:
            answer = self._catch_answer(scale) if kind == Kind.CATCH else self._answer(scale, pair_id)
            answer = known.get(scale.name, answer)
            answers[scale.name] = scale.mirrored(answer) if swapped else answer
        return answers, seconds * self.panel.random.lognormvariate(0, 0.3)

    def guess(self, questions: Sequence[Scale]) -> dict[str, Value]:
        return {question.name: question.careless_answer(self.panel.random) for question in questions}

    def follow(self, instructed: Mapping[str, Value]) -> dict[str, Value]:
        """The answers to an instructed check."""
        if not self.careless:
            return dict(instructed)
        scales = (scale for scale in self.panel.scales if scale.name in instructed)
        return {
            scale.name: scale.careless_answer(self.panel.random, instructed[scale.name]) for scale in scales
        }

    def _answer(self, scale: Scale, pair_id: str) -> Value:
        panel = self.panel
        if self.careless:
            return scale.careless_answer(panel.random)
        noise = panel.random.gauss(0, NOISE)
        impression = panel.impressions[scale.name][pair_id] + self.leniency
        return scale.simulated_answer(impression + noise, panel.leads[pair_id] + noise)

    def _catch_answer(self, scale: Scale) -> Value:
        passing = list(scale.catch_answers(1))
        right = passing[len(passing) // 2] if passing else scale.simulated_answer(1, 0)
        return scale.careless_answer(self.panel.random, right) if self.careless else right


def _model_qualities(models: set[str], random: Random) -> dict[str, float]:
    """Evenly spaced around 0, in a random order."""
    order = random.sample(sorted(models), len(models))
    return {model: MODEL_RANGE * ((place + 0.5) / len(order) - 0.5) for place, model in enumerate(order)}


def _qualities(
    pairs: Sequence[ScoredPair], scores: pd.DataFrame, random: Random
) -> tuple[pd.Series, pd.Series]:
    """The quality of each pair's two responses, around 0.5."""
    sides = [(pair.model_a, pair.model_b) for pair in pairs]
    of_model = _model_qualities({model for both in sides for model in both} - {""}, random)
    lengths = scores.reindex(columns=[f"length{suffix}" for suffix in SIDE_SUFFIXES])
    ranks = lengths.stack().rank(pct=True).unstack().reindex_like(lengths).fillna(0.5)
    own = [[random.gauss(0.5 + of_model.get(model, 0), PAIR_SPREAD) for model in both] for both in sides]
    quality = LENGTH_RANGE * (ranks - 0.5) + np.array(own)
    return quality.iloc[:, 0], quality.iloc[:, 1]
