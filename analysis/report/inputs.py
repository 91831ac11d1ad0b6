"""Everything a report is made from, whether it came as a bundle or as loose files."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.config.settings import StudyConfig
from analysis.kinds import EPSILON, WEIGHT, Kind, Level, StudyKind
from analysis.report.score_sets import ScoreSet, by_judged_scale, score_sets
from analysis.tables.bundle import Bundle
from analysis.tables.caveats import Caveat
from analysis.tables.reading import Reading

# With fewer prompts than this, an interval over prompts says nothing.
MIN_PROMPTS = 5
UNORDERED = "A choice has no order, so it has no mean to rank or correlate."
SIDES = ["model_a", "model_b"]


class NotApplicable(Exception):
    """A section of the report that these data cannot fill. The message says why."""


@dataclass
class Inputs:
    keys: pd.DataFrame  # as in `Ratings`
    values: pd.DataFrame
    scores: pd.DataFrame  # indexed by pair_id
    texts: pd.DataFrame  # indexed by pair_id; empty without texts
    limits: dict[str, tuple[float, float]]  # of the scales that declare them
    standardize: bool = False
    bundle: Bundle | None = None
    config: StudyConfig | None = None
    # The signature and note of each metric that pairjury computed.
    signatures: dict[str, dict[str, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)
    levels: dict[str, Level] = field(default_factory=dict)  # ordinal where not given
    codes: dict[str, dict[str, int]] = field(default_factory=dict)  # the number for each answer in words
    reasons: pd.DataFrame = field(default_factory=pd.DataFrame)  # a column per text scale, beside `keys`
    judges: pd.DataFrame = field(default_factory=pd.DataFrame)  # as from `judge_answers`, all in numbers
    epsilon: float = EPSILON

    @property
    def scales(self) -> list[str]:
        return list(self.values.columns)

    @cached_property
    def headings(self) -> dict[str, str]:
        """What readers see for each scale: its heading if it has one, with its name if two look alike."""
        given = {scale.name: scale.heading for scale in self.config.scales} if self.config else {}
        shown = {name: given.get(name) or name for name in [*self.scales, *self.reasons]}
        uses = Counter(shown.values())
        return {name: text if uses[text] == 1 else f"{text} ({name})" for name, text in shown.items()}

    def level(self, scale: str) -> Level:
        return self.levels.get(scale, Level.ORDINAL)

    def scales_at(self, *levels: Level) -> list[str]:
        return [scale for scale in self.scales if self.level(scale) in levels]

    @property
    def graded(self) -> list[str]:
        """The scales that run from low to high: points and sliders."""
        return self.scales_at(Level.ORDINAL, Level.INTERVAL)

    @property
    def preferences(self) -> list[str]:
        return self.scales_at(Level.PREFERENCE)

    @property
    def ordered(self) -> list[str]:
        """The scales whose answers have a mean: all but choices."""
        return self.scales_at(Level.ORDINAL, Level.INTERVAL, Level.PREFERENCE)

    @property
    def kind(self) -> StudyKind:
        if self.config:
            return self.config.kind
        if self.preferences:
            return StudyKind.PREFERENCE
        return (
            StudyKind.SINGLE if "model" in self.keys and "model_b" not in self.keys else StudyKind.SIMILARITY
        )

    @property
    def item(self) -> str:
        """The word for what was rated."""
        return "response" if self.kind == StudyKind.SINGLE else "pair"

    @property
    def has_annotators(self) -> bool:
        return "annotator" in self.keys

    @cached_property
    def main(self) -> pd.DataFrame:
        """The keys of the ratings that give the results: counted first showings of main pairs."""
        return self.keys[self.keys["counted"] & (self.keys["kind"] == Kind.MAIN)]

    @cached_property
    def prompts(self) -> pd.Series:
        """Each main pair's prompt, or "" where it is not known; in the order of `means`."""
        prompts = self.main.groupby("pair_id")["prompt_id"].first()
        from_texts = self.texts["prompt_id"].reindex(prompts.index, fill_value="")
        return prompts if (prompts != "").any() else from_texts

    @cached_property
    def models(self) -> pd.DataFrame:
        """Each main pair's `SIDES`, or "" where not known. A single response is on side A."""
        keys = self.main.drop_duplicates("pair_id").set_index("pair_id")
        if self.kind == StudyKind.SINGLE and "model" in keys:
            keys = keys.assign(model_a=keys["model"])
        known = keys if "model_a" in keys else self.texts
        return known.reindex(self.prompts.index, columns=SIDES).astype(object).fillna("")

    @cached_property
    def clusters(self) -> pd.Series:
        """What resampling keeps together: a prompt's pairs, or else each pair by itself."""
        alone = "pair " + self.prompts.index.to_series()
        shared = ("prompt " + self.prompts).where(self.prompts != "", alone)
        return shared if shared.nunique() >= MIN_PROMPTS else alone

    @cached_property
    def weights(self) -> pd.Series | None:
        """Each main pair's sampling weight, unless all pairs weigh the same."""
        return self.main.groupby("pair_id")[WEIGHT].first() if WEIGHT in self.keys else None

    @property
    def catch_ids(self) -> set[str]:
        listed = self.texts.index[self.texts["kind"] == Kind.CATCH] if "kind" in self.texts else ()
        return {*listed, *self.keys.loc[self.keys["kind"] == Kind.CATCH, "pair_id"]}

    @property
    def waves(self) -> list[dict[str, Any]]:
        return self.bundle.manifest.get("waves", []) if self.bundle else []

    @property
    def looks(self) -> int:
        """How often the study was extended when its answers could have been seen."""
        return sum(bool(wave.get("looked")) for wave in self.waves)

    @property
    def is_pooled(self) -> bool:
        return bool(self.bundle and self.bundle.manifest.get("parts"))

    @property
    def planned_comparison(self) -> tuple[str, str] | None:
        names = self.config and self.config.design.compare
        return (names[0], names[1]) if names else None

    @cached_property
    def analysed(self) -> pd.DataFrame:
        """The main ratings as the statistics see them: raw, or if graded as each rater's z-scores."""
        values = self.values.loc[self.main.index]
        if self.standardize:
            values[self.graded] = z_scores(values[self.graded], self.main["annotator"])
        return values

    @cached_property
    def means(self) -> pd.DataFrame:
        return self.means_of(self.analysed[self.ordered])

    @cached_property
    def main_scores(self) -> pd.DataFrame:
        return self.scores.reindex(self.prompts.index)

    @cached_property
    def score_sets(self) -> list[ScoreSet]:
        weights = None if self.weights is None else self.weights.to_numpy()
        sets = score_sets(self.main_scores, self.means, self.preferences)
        sets = by_judged_scale(sets, self.judges) if len(self.judges) else sets
        return [replace(each, weights=weights) for each in sets]

    def score_set(self, scale: str) -> ScoreSet:
        return next(each for each in self.score_sets if scale in each.means)

    @property
    def metrics(self) -> list[str]:
        """Those that some scale is compared with."""
        return list(dict.fromkeys(name for each in self.score_sets for name in each.scores))

    @property
    def why_no_metrics(self) -> str:
        if not self.ordered:
            return UNORDERED
        if len(self.scores.columns):
            return "A preference needs each response's own scores, in columns NAME_a and NAME_b."
        return "No metric scores were given."

    def means_of(self, values: pd.DataFrame) -> pd.DataFrame:
        # Rounded, or the order of addition would break ties between equal means.
        return values.groupby(self.keys["pair_id"]).mean().round(10).reindex(self.prompts.index)

    def rows(self, scale: str, kind: Kind = Kind.MAIN, raw: bool = False) -> pd.DataFrame:
        """The counted ratings of one scale, in the form that `analysis.stats` takes."""
        keys = self.keys[self.keys["counted"] & (self.keys["kind"] == kind)]
        values = self.analysed if kind == Kind.MAIN and not raw else self.values.loc[keys.index]
        rows = keys.assign(cluster=keys["pair_id"].map(self.clusters), rating=values[scale])
        return rows.dropna(subset="rating")

    def with_texts(self, table: pd.DataFrame) -> list[dict[str, Any]]:
        """Each row of a table of main pairs, with its pair's texts and models; "" where we lack them."""
        columns = ["prompt", "source", "reference", "response_a", "response_b"]
        texts = self.texts.reindex(self.prompts.index, columns=columns).astype(object).fillna("")
        return table.join(texts.join(self.models), on="pair_id").to_dict("records")

    def shown(self, scale: str) -> pd.DataFrame:
        """The raw main `rows`, with what is known of their showing: `swapped`, and `order` from 0 to 1."""
        rows = self.rows(scale, raw=True)
        if not self.bundle or not self.config:
            return rows
        number = next(n for n, round_ in enumerate(self.config.schedule, start=1) if scale in round_.scales)
        trials = self.bundle.trials[self.bundle.trials["round"] == number]
        trials = trials.assign(order=(trials["position"] - 1) / (trials["position"] - 1).clip(lower=1).max())
        key = ["annotator", "pair_id", "kind"]
        return rows.merge(trials[[*key, "swapped", "order"]], on=key)


def by_scale(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table, whose first column is `scale`."""
    return pd.concat(tables, names=["scale", None]).reset_index("scale").reset_index(drop=True)


def z_scores(values: pd.DataFrame, annotators: pd.Series) -> pd.DataFrame:
    """By the population SD. Someone who never varies gets zeros."""
    grouped = values.groupby(annotators)
    spread = grouped.transform("std", ddof=0)
    return ((values - grouped.transform("mean")) / spread.where(spread > 1e-12, 1)).round(12)
