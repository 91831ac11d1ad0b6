"""Reading and checking a report's inputs, from a bundle or from loose files."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from analysis.config.files import parse_config
from analysis.config.questions import Worded
from analysis.errors import InputError, listing, plural, suggest
from analysis.kinds import WEIGHT, Level
from analysis.metrics.own_scores import with_own_scores
from analysis.report.inputs import MIN_PROMPTS, Inputs
from analysis.tables.bundle import COLUMNS, FILE_NAMES, Bundle, caveats_beside, read_bundle
from analysis.tables.columns.weights import checked_weights
from analysis.tables.options import RatingOptions, TextOptions
from analysis.tables.ratings import read_ratings
from analysis.tables.reader import Source, Upload, options_for, source_name
from analysis.tables.scores import read_scores
from analysis.tables.table import located
from analysis.tables.texts import read_texts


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
