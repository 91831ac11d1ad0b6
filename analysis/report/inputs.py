"""Everything a report is made from, whether it came as a bundle or as loose files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.config.files import parse_config
from analysis.config.questions import Worded
from analysis.config.settings import StudyConfig
from analysis.errors import InputError, listing, plural, suggest
from analysis.kinds import EPSILON, WEIGHT, Kind, Level, StudyKind
from analysis.metrics.own_scores import with_own_scores
from analysis.report.score_sets import ScoreSet, by_judged_scale, score_sets
from analysis.tables.bundle import COLUMNS, FILE_NAMES, Bundle, caveats_beside, read_bundle
from analysis.tables.caveats import Caveat
from analysis.tables.columns.weights import checked_weights
from analysis.tables.options import RatingOptions, TextOptions
from analysis.tables.ratings import read_ratings
from analysis.tables.reader import Source, Upload, options_for, source_name
from analysis.tables.reading import Reading
from analysis.tables.scores import read_scores
from analysis.tables.table import located
from analysis.tables.texts import read_texts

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


def load_inputs(
    source: Source | Bundle,
    metrics: Source | None = None,
    *,
    texts: Source | None = None,
    options: RatingOptions | None = None,
    standardize: bool = False,
) -> Inputs:
    options = options or RatingOptions()
    options.check_file_names(
        [source_name(each) for each in (source, metrics, texts) if isinstance(each, str | PathLike | Upload)]
    )
    scores = None
    if isinstance(source, str | PathLike) and Path(source).is_dir():
        source = read_bundle(Path(source))
    if isinstance(source, Bundle):
        notes = list(source.manifest.get("pooling_notes", []))
        if metrics is not None:
            scores = read_scores(metrics, options)
            source, merged = with_own_scores(source, scores.frame, Path(scores.reading.file).name)
            notes += merged
        inputs, name = _from_bundle(source, options.scales, notes), FILE_NAMES["ratings"]
    else:
        ratings = read_ratings(source, options)
        scores = None if metrics is None else read_scores(metrics, options, ratings.key)
        nothing = pd.DataFrame(columns=["prompt_id"], dtype=str)
        inputs = Inputs(ratings.keys, ratings.values, nothing[[]], nothing, {}, notes=list(ratings.notes))
        inputs.caveats, inputs.readings, name = ratings.caveats, [ratings.reading], ratings.name
        inputs.levels = {scale: coding.level for scale, coding in ratings.codings.items()}
        inputs.codes = {
            scale: dict(coding.codes) for scale, coding in ratings.codings.items() if coding.codes
        }
        inputs.reasons = ratings.reasons
        if isinstance(source, str | PathLike) and not inputs.caveats:
            inputs.caveats = caveats_beside(Path(source))
    inputs.standardize, inputs.keys = standardize, checked_weights(inputs.keys, name)
    if options.scale_range:
        inputs.limits = inputs.limits | dict.fromkeys(inputs.graded, options.scale_range)
    _check_ratings(inputs, name)
    if texts is not None:
        _add_texts(inputs, texts, options)
    if scores:
        inputs.readings.append(scores.reading)
        inputs.notes += scores.notes
        if not inputs.bundle:
            _add_scores(inputs, scores.frame, scores.reading.file)
    if 0 < inputs.prompts[inputs.prompts != ""].nunique() < MIN_PROMPTS:
        inputs.notes.append(
            f"There are fewer than {MIN_PROMPTS} prompts, so {inputs.item}s are treated as independent "
            "and the intervals hold for these prompts only."
        )
    inputs.notes += [note for each in inputs.score_sets for note in each.notes]
    return inputs


def _from_bundle(bundle: Bundle, scales: Sequence[str] | None, notes: list[str]) -> Inputs:
    config = parse_config(bundle.manifest.get("settings", {}), "manifest.json")
    if bundle.ratings.empty:
        raise InputError("Nobody has rated a pair yet, so there is nothing to report.")
    limits = {scale.name: scale.limits for scale in config.scales if scale.limits}
    spellings = {name.lower(): name for name in limits if name in bundle.ratings}
    for name in scales or limits:
        if name.lower() not in spellings:
            raise InputError(f"ratings.csv has no scale '{name}'. {suggest(name, spellings.values())}")
    wanted = [spellings[name.lower()] for name in scales or limits]
    by_name = {scale.name: scale for scale in config.scales}
    # Sorted as `read_ratings` sorts, so that the order of the rows changes no result.
    rows = bundle.ratings.assign(row=bundle.ratings.index + 2)
    rows = rows.sort_values(["pair_id", "annotator", "kind"]).reset_index(drop=True)
    return Inputs(
        keys=rows.filter([*COLUMNS["ratings"], WEIGHT, "row"]),
        values=pd.DataFrame({name: by_name[name].numbers(rows) for name in wanted}),
        scores=bundle.scores.set_index("pair_id").astype(float),
        texts=bundle.pairs.set_index("pair_id"),
        limits=limits,
        bundle=bundle,
        config=config,
        signatures=bundle.manifest.get("metrics", {}),
        notes=notes,
        caveats=bundle.caveats,
        levels={scale.name: scale.level for scale in config.scales},
        codes={scale.name: scale.codes for scale in config.scales if isinstance(scale, Worded)},
        reasons=rows.filter([scale.name for scale in config.scales if scale.level == Level.TEXT]),
    )


def _check_ratings(inputs: Inputs, name: str) -> None:
    if inputs.main.empty:
        raise located(name, "there are no counted ratings of main pairs, so there is nothing to report yet.")
    if inputs.standardize and not inputs.has_annotators:
        raise located(name, "--standardize needs to know who gave each rating. Name the column: --annotator.")
    if inputs.standardize and not inputs.graded:
        raise located(name, "--standardize is for points and sliders, and there are none. Leave it out.")
    for scale in inputs.scales:
        low, high = inputs.limits.get(scale, (-1e12, 1e12))
        if not low < high:
            raise InputError(f"The scale cannot run from {low:g} to {high:g}. Give its lowest point first.")
        if len(off := inputs.keys["row"][(inputs.values[scale] < low) | (inputs.values[scale] > high)]):
            message = f"{scale} is outside {low:g} to {high:g}. Correct it or leave it blank."
            raise located(name, message, sorted(off))
        if inputs.values.loc[inputs.main.index, scale].isna().all():
            inputs.notes.append(f"The scale {scale} has no counted ratings, and is left out.")
            inputs.values = inputs.values.drop(columns=scale)


def _add_texts(inputs: Inputs, source: Source, options: RatingOptions) -> None:
    own = options_for(source, options.model_copy(update={"columns": {}}))
    texts = read_texts([source], TextOptions().overridden(own), keep_empty=True, keep_reasoning=True)
    if texts.kind != "pairs" or not texts.frame["pair_id"].isin(inputs.keys["pair_id"]).any():
        message = "no row is a rated pair. Give pair_id, response_a and response_b, with the ratings' ids."
        raise located(source_name(source), message)
    inputs.texts = texts.frame.set_index("pair_id")
    inputs.readings += texts.readings
    inputs.notes += texts.notes


def _add_scores(inputs: Inputs, scores: pd.DataFrame, name: str) -> None:
    rated = inputs.main["pair_id"].drop_duplicates()
    lost = rated[~rated.isin(scores["pair_id"])]
    if len(lost) == len(rated):
        raise located(
            name,
            f"no pair here matches a rated pair. It has {listing(scores['pair_id'], 3)}; the ratings have "
            f"{listing(rated, 3)}. Ids are text, so 007 is not 7: write them alike in both files.",
            scores.index,
        )
    short = Path(name).name  # Notes go into the report, which should not show the researcher's folders.
    if len(lost):
        inputs.notes.append(
            f"{short}: no scores for {len(lost):,} of {plural(len(rated), f'rated {inputs.item}')} "
            f"({listing(lost)}). "
            f"Its metrics are correlated on the other {len(rated) - len(lost):,}."
        )
    known = scores["pair_id"].isin(inputs.keys["pair_id"]) | scores["pair_id"].isin(inputs.texts.index)
    # In a weighted study the other rows are the pool.
    if inputs.weights is None and len(spare := scores["pair_id"][~known]):
        message = (
            f"no ratings for {plural(len(spare), inputs.item)} ({listing(spare)}); those scores are not used."
        )
        inputs.notes.append(str(located(short, message, spare.index)))
    inputs.scores = scores.set_index("pair_id")
