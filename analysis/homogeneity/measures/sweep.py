"""One pass over every pair, a block at a time, that leaves only sums and a few values per response."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from math import ceil

import numpy as np
import pandas as pd

from analysis.homogeneity.inputs.lineage import Lineage
from analysis.homogeneity.inputs.responses import Responses
from analysis.homogeneity.measures.authors.fingerprints import Fingerprints
from analysis.homogeneity.measures.authors.identification import Identification
from analysis.homogeneity.measures.averages import PromptMean, known_mean
from analysis.homogeneity.measures.baseline import RANDOM_PAIRS, random_pairs
from analysis.homogeneity.measures.changes import Changes, Course
from analysis.homogeneity.measures.prompt import PromptSums
from analysis.homogeneity.measures.separation import Spread
from analysis.homogeneity.measures.sources import SOURCE_METRICS
from analysis.metrics.arrays import ratio
from analysis.metrics.pairs import BLOCK_PAIRS, PREPARED_CHARACTERS, in_blocks, pairs_within
from analysis.metrics.scorer import Prepared, Scorer
from analysis.progress import Progress
from analysis.stats.resampling import Array


class Sweep:
    """The last axis of each array is `metrics`. `helper` scores the metrics that every report shows."""

    def __init__(
        self, responses: Responses, scorer: Scorer, helper: Scorer, lineage: Lineage, seed: int
    ) -> None:
        self._responses, self._scorer, self._helper = responses, scorer, helper
        self._seed, self._generator = seed, np.random.default_rng(seed)
        self.metrics = metrics = list(scorer.columns)
        models = responses.models

        self.intra, self.inter = np.full((2, responses.prompts, len(metrics)), np.nan)
        self.random: list[pd.DataFrame] = []  # mean distances, indexed by pairs of prompts
        self.category_random: dict[str, list[pd.DataFrame]] = defaultdict(list)  # the same, within each
        self.spread_within, self.spread_across = Spread(len(metrics)), Spread(len(metrics))
        self.model_pairs = PromptMean(len(models), len(models), len(metrics))
        one_prompt = responses.prompts == 1
        self.fingerprints = Fingerprints(models, metrics, self._generator, one_prompt)
        self.identification = Identification(models, metrics, self._generator.spawn(1)[0], one_prompt)
        self.changes = Changes(lineage.successions, models, metrics, responses.prompts)
        self.course = Course(lineage, models, metrics)
        self.features: list[pd.DataFrame] = []  # indexed like the responses, as is `to_source`
        self.to_source: list[pd.DataFrame] = []
        self.pairs = self.random_pairs = 0
        self.missing: Counter[str] = Counter()

    def run(self, progress: Progress) -> None:
        """Prompts are processed in batches, to bound memory.

        Random pairs are drawn within a batch. That is unbiased because the prompts were shuffled.
        """
        frame, prompts = self._responses.frame, self._responses.prompts
        characters = sum(len(text) for text in {*frame["response"], *frame["source"]})
        batches = max(1, min(ceil(characters / PREPARED_CHARACTERS), prompts // 2))
        for _, part in frame.groupby(frame["prompt_code"] * batches // prompts):
            self._add_batch(part, RANDOM_PAIRS // batches, progress)

    def _add_batch(self, part: pd.DataFrame, budget: int, progress: Progress) -> None:
        sourced = np.flatnonzero(part["source"].str.strip() != "")
        texts = [*part["response"], *part["source"].iloc[sourced]]
        asked = [*part["prompt"], *part["prompt"].iloc[sourced]]
        helped, prepared = self._helper.prepare(texts), self._scorer.prepare(texts, asked)
        self.features.append(pd.DataFrame(helped.features).head(len(part)).set_axis(part.index))
        for start in range(0, len(sourced), BLOCK_PAIRS):
            rows = sourced[start : start + BLOCK_PAIRS]
            pairs = rows, len(part) + start + np.arange(len(rows))
            scores = {name: row for name, row in helped.compare(*pairs).items() if name in SOURCE_METRICS}
            self.to_source.append(pd.DataFrame(scores | prepared.compare(*pairs), index=part.index[rows]))
        self._add_random(prepared, part, budget)

        prompts, models = part["prompt_code"].to_numpy(), part["model_code"].to_numpy()
        unique = ~part.duplicated(["prompt_code", "response"], keep=False).to_numpy()
        pieces = self._compared(prepared, pairs_within(part["prompt_code"]))
        for prompt, own in groupby(pieces, key=lambda piece: prompts[piece[0][0]]):
            start, end = np.searchsorted(prompts, [prompt, prompt + 1])
            sums = PromptSums(models[start:end], len(self.metrics), self._generator, len(self.intra))
            for left, right, distances in own:
                sums.add(left - start, right - start, distances)
            self._add_prompt(prompt, sums, unique[start:end])
            progress("Comparing responses", prompt + 1, len(self.intra))

    def _add_prompt(self, prompt: int, sums: PromptSums, unique: Array) -> None:
        labellings = sums.model_distances()
        cells, same = labellings[0], np.eye(len(sums.models), dtype=bool)
        self.intra[prompt], self.inter[prompt] = known_mean(cells[same], 0), known_mean(cells[~same], 0)
        self.model_pairs.add(cells, np.ix_(sums.models, sums.models))
        self.changes.add(prompt, sums.models, cells)
        self.course.add(sums.models, cells)
        if sums.can_fingerprint:
            self.fingerprints.add(sums.models, labellings)
        if sums.can_identify:
            self.identification.add(sums, unique)

    def _add_random(self, prepared: Prepared, part: pd.DataFrame, budget: int) -> None:
        means, distances = self._random(prepared, part, np.arange(len(part)), budget)
        self.random.append(means)
        self.spread_across.add(distances)
        self.random_pairs += len(distances)
        for category, rows in part.groupby("category").indices.items():
            if category:
                share = budget * len(rows) // len(part)
                self.category_random[str(category)].append(self._random(prepared, part, rows, share)[0])

    def _random(
        self, prepared: Prepared, part: pd.DataFrame, rows: Array, budget: int
    ) -> tuple[pd.DataFrame, Array]:
        """For random pairs among these rows: the means by pair of prompts, and each pair's distances."""
        left, right, weights = random_pairs(part.iloc[rows], budget, np.random.default_rng(self._seed))
        left, right = rows[left], rows[right]
        distances = pd.DataFrame(prepared.distances(left, right))
        prompts = part["prompt_code"].to_numpy()
        ends = list(np.sort([prompts[left], prompts[right]], axis=0))
        total, weight = (
            each.mul(weights, axis=0).groupby(ends).sum() for each in (distances, distances.notna())
        )
        means = pd.DataFrame(ratio(total.to_numpy(), weight.to_numpy()), index=total.index)
        return means, distances.to_numpy()

    def _compared(self, prepared: Prepared, pieces: Iterable[Array]) -> Iterator[tuple[Array, ...]]:
        """The left rows, right rows and distances of each piece."""
        for block in in_blocks(pieces):
            distances = prepared.distances(*np.hstack(block))
            self.pairs += len(distances)
            self.spread_within.add(distances)
            self.missing.update(dict(zip(self.metrics, np.isnan(distances).sum(axis=0), strict=True)))
            parts = np.split(distances, np.cumsum([piece.shape[1] for piece in block[:-1]], dtype=int))
            yield from ((*piece, part) for piece, part in zip(block, parts, strict=True))
