"""A report from files alone: `analyze`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import InputError
from analysis.kinds import EPSILON
from annotation_site.cli.options.files import (
    Columns,
    Encodings,
    OutFolder,
    Sheets,
    comma_list,
    reading_options,
)
from annotation_site.cli.options.reports import (
    Bootstrap,
    Compare,
    Epsilon,
    Judges,
    Metrics,
    Standardize,
    comparisons,
)
from annotation_site.cli.terminal import progress_bar, show_readings, tell

if TYPE_CHECKING:
    from analysis.report.results import Results


def analyze(
    ratings: Annotated[
        list[Path],
        typer.Argument(
            metavar="RATINGS_OR_BUNDLE...", help="A ratings file, or folders from `export` to pool."
        ),
    ],
    out: OutFolder,
    metrics: Metrics = None,
    texts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The pairs' texts, to show beside disagreements.")
    ] = None,
    pair: Annotated[str | None, typer.Option(metavar="A,B", help="The columns that identify a pair.")] = None,
    annotator: Annotated[
        str | None, typer.Option(metavar="C", help="The column that says who rated.")
    ] = None,
    scales: Annotated[str | None, typer.Option(metavar="X,Y", help="The scales to analyse.")] = None,
    prompt: Annotated[
        str | None, typer.Option(metavar="C", help="The column shared by pairs of one prompt or source.")
    ] = None,
    scale_range: Annotated[
        str | None, typer.Option("--range", metavar="LOW,HIGH", help="The ends of the rating scale.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="C", help="The column that names the rated model.")
    ] = None,
    raters: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="These columns are raters. A..C is a range of columns."),
    ] = None,
    items: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="These columns are items, and each row is a rater.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option(metavar="LOW,...,HIGH", help="The order of ratings given as words. Repeatable."),
    ] = None,
    preference: Annotated[
        str | None, typer.Option(metavar="A,TIE,B", help="A preference's codes, if not a, tie and b.")
    ] = None,
    choices: Annotated[str | None, typer.Option(metavar="X,Y", help="These scales have no order.")] = None,
    reasons: Annotated[
        str | None,
        typer.Option(metavar="X,Y", help="These columns hold reasons, to show beside their pairs."),
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="This value is a blank. Repeatable.")
    ] = None,
    column: Columns = None,
    sheet: Sheets = None,
    encoding: Encodings = None,
    compare: Compare = None,
    judges: Judges = None,
    epsilon: Epsilon = EPSILON,
    standardize: Standardize = False,
    bootstrap: Bootstrap = 0,
) -> None:
    """Write the report from files alone: ratings from any tool, or a study's export.

    \b
    Examples:
      pairjury analyze ratings.csv --metrics scores.csv --out report
      pairjury analyze ratings.csv --metrics scores.csv --compare mine,embedding --out report
      pairjury analyze ratings.csv --judges judges.csv --out report
      pairjury analyze export/ --out report
      pairjury analyze first/ second/ --out report
      pairjury analyze crowd.csv --pair text,system --annotator who --out report
      pairjury analyze votes.csv --preference 1,0,2 --out report
    """
    from analysis.report import build

    with progress_bar() as progress:
        results = build.analyze(
            [*ratings],
            metrics,
            out=out,
            texts=texts,
            pair=comma_list(pair),
            annotator=annotator,
            scales=comma_list(scales),
            prompt=prompt,
            scale_range=_ends(scale_range) if scale_range else None,
            compare=comparisons(compare),
            judges=judges,
            epsilon=epsilon,
            standardize=standardize,
            bootstrap=bootstrap,
            progress=progress,
            model=model,
            raters=comma_list(raters),
            items=comma_list(items),
            labels=[comma_list(order) or [] for order in labels or []],
            preference=comma_list(preference),
            choices=comma_list(choices),
            reasons=comma_list(reasons),
            missing=[code for codes in missing or [] for code in comma_list(codes) or []],
            **reading_options(column, sheet, encoding),
        )
    show_results(results, out)


def show_results(results: "Results", out: Path) -> None:
    show_readings(results.readings)
    tell(results.notes)
    typer.echo("\n\n".join([*results.findings, f"Report: {out / 'report.html'}"]))


def _ends(option: str) -> tuple[float, float]:
    try:
        low, high = map(float, option.split(","))
    except ValueError:
        raise InputError(f"--range {option}: write the two ends, such as --range 1,5.") from None
    return low, high
