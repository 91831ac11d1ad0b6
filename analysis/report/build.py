"""From ratings to results, and to the report folder."""

from collections.abc import Mapping
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from analysis.errors import InputError
from analysis.helpers import Helper
from analysis.kinds import EPSILON
from analysis.progress import Progress, silent
from analysis.rendering.folder import check_folder, report_files, write_folder
from analysis.rendering.html import render_template
from analysis.rendering.pictures import paint, start_painter
from analysis.rendering.results import Finding
from analysis.report import facts, figures, reasons, tables
from analysis.report.contrasts.results import Compare, named_comparisons
from analysis.report.findings import findings, warnings
from analysis.report.inputs import Inputs
from analysis.report.judges.answers import with_judges
from analysis.report.loading import load_inputs
from analysis.report.pooling.bundles import pool, read_parts
from analysis.report.results import Results, compute
from analysis.tables.bundle import Bundle
from analysis.tables.options import RatingOptions
from analysis.tables.reader import Source

MIN_RESAMPLES, MAX_RESAMPLES = 100, 100_000


def analyze(
    ratings: Source | Bundle | list[Source | Bundle],
    metrics: Source | None = None,
    *,
    out: str | PathLike[str] | None = None,
    texts: Source | None = None,
    annotator: str | None = None,
    prompt: str | None = None,
    model: str | None = None,
    columns: Mapping[str, str] | None = None,
    compare: Compare | None = None,
    judges: Source | None = None,
    epsilon: float = EPSILON,
    standardize: bool = False,
    bootstrap: int = 0,
    progress: Progress = silent,
    **options: Any,
) -> Results:
    """Agreement between raters, the models' ranking, and how well each metric follows them.

    Args:
        ratings: A bundle or its folder, or a file or DataFrame of ratings. A list of bundles is pooled.
        metrics: A file or DataFrame with a column per metric. Adds to a bundle's own scores.
        out: The folder for the report. Without it, or on bad input, nothing is written.
        texts: A file or DataFrame of pairs, whose texts and prompts the report then uses.
        annotator, prompt, model, columns: Your headers, where they are not the usual ones.
        compare: Your metric and a baseline, or several such pairs, whose difference is tested. With a
            column `sampling_weight` in the ratings, give the scores of the whole pool as `metrics`.
        judges: A file or DataFrame of model judges' answers, laid out as ratings. Adds to a bundle's own.
        epsilon: A judge's handicap in the test against a person: 0.1 for crowd workers, 0.2 for experts.
        standardize: Analyse each rater's z-scores in place of the raw ratings.
        bootstrap: Resamples for percentile intervals on the correlations, in place of the jackknife's.
        options: How to read the files: `pair`, `scales`, `raters`, `items`, `labels`, `preference`,
            `choices`, `reasons`, `missing`,
            `scale_range`, `sheet`, `encoding` and `per_file`. The result's `readings` say how they were read.

    Raises:
        InputError: With the file, row and remedy.
    """
    if bootstrap and not MIN_RESAMPLES <= bootstrap <= MAX_RESAMPLES:
        raise InputError(f"--bootstrap takes from {MIN_RESAMPLES} to {MAX_RESAMPLES:,} resamples; try 10000.")
    if out is not None:
        check_folder(out)
    named = {"annotator": annotator, "prompt_id": prompt, "model": model}
    headers = {**(columns or {}), **{name: header for name, header in named.items() if header}}
    reading = RatingOptions.of(columns=headers, **options)
    if isinstance(ratings, list):
        ratings = ratings[0] if len(ratings) == 1 else pool(read_parts(ratings))
    with nullcontext([]) if out is None else start_painter() as helpers:
        inputs = load_inputs(ratings, metrics, texts=texts, options=reading, standardize=standardize)
        inputs = with_judges(inputs, judges, epsilon)
        results = compute(inputs, bootstrap, named_comparisons(inputs, compare), progress)
        found = findings(inputs, results)
        results = results.with_findings(warnings(inputs), found)
        if out is not None:
            progress("Writing the report", 0, 1)
            _write(Path(out), inputs, results, found, bootstrap, helpers)
            progress("Writing the report", 1, 1)
    return results


def _write(
    out: Path, inputs: Inputs, results: Results, found: list[Finding], resamples: int, helpers: list[Helper]
) -> None:
    pictures = paint(figures.sketch_figures(inputs, results), helpers)
    displays = tables.display_tables(inputs, results)
    files = report_files(results.tables, pictures, displays, inputs.caveats)
    context = facts.facts(inputs, results, resamples) | {
        "results": results,
        "warnings": warnings(inputs),
        "findings": found,
        "pictures": pictures,
        "tables": displays,
        "examples": facts.examples(inputs, results),
        "reasons": reasons.shown_reasons(inputs, results.reasons),
        "table_notes": tables.table_notes(results.with_headings(inputs.headings)),
        "headings": inputs.headings,
    }
    context["paragraphs"] = render_template(__package__, "paragraphs.md", **context).strip()
    files |= {
        name: render_template(__package__, name, **context).encode() for name in ("report.html", "methods.md")
    }
    write_folder(out, files, "report")
