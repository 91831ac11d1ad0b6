"""Taking results out of a study: `export` and `report`."""

from typing import Annotated

import typer

from analysis.errors import plural
from analysis.kinds import EPSILON
from annotation_site.cli.analyze import show_results
from annotation_site.cli.instance import Data, StudyName, named_study
from annotation_site.cli.options.files import Encodings, OutFolder, Sheets, scores_file
from annotation_site.cli.options.reports import (
    Bootstrap,
    Compare,
    Epsilon,
    Judges,
    Metrics,
    Standardize,
    comparisons,
)
from annotation_site.cli.terminal import progress_bar


def export(
    name: StudyName,
    out: OutFolder,
    recruiter_ids: Annotated[
        bool, typer.Option("--recruiter-ids", help="Add them to annotators.csv. Do not publish that file.")
    ] = False,
    survey: Annotated[
        bool, typer.Option("--survey", help="Add each person's survey answers to annotators.csv.")
    ] = False,
    data: Data = None,
) -> None:
    """Write the bundle: ratings, trials, annotators, pairs, scores and a manifest."""
    study = named_study(name)
    from analysis.tables.bundle import write_bundle
    from annotation_site.studies.services.results.export import export_study

    bundle = export_study(study, recruiter_ids, survey)
    write_bundle(bundle, out)
    items = plural(len(bundle.ratings), "simulated item" if study.simulated else "rated item")
    typer.echo(f"Exported {items}, {bundle.ratings['counted'].sum():,} of them counted, to {out}")


def report(
    name: StudyName,
    out: OutFolder,
    metrics: Metrics = None,
    sheet: Sheets = None,
    encoding: Encodings = None,
    compare: Compare = None,
    judges: Judges = None,
    epsilon: Epsilon = EPSILON,
    standardize: Standardize = False,
    bootstrap: Bootstrap = 0,
    data: Data = None,
) -> None:
    """Write a study's report, with the bundle that it was made from in DIR/bundle.

    \b
    Examples:
      pairjury report pilot --out report
      pairjury report pilot --out report --metrics judge.csv --compare judge,embedding
    """
    study = named_study(name)
    from annotation_site.studies.services.results.reports import write_report

    own = scores_file(metrics, sheet, encoding) if metrics else None
    with progress_bar() as progress:
        results = write_report(
            study,
            out,
            metrics=own,
            compare=comparisons(compare),
            judges=judges,
            epsilon=epsilon,
            standardize=standardize,
            bootstrap=bootstrap,
            progress=progress,
        )
    show_results(results, out)
