"""Commands that work from files and numbers alone: `analyze` and `plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import InputError, plural
from analysis.kinds import StudyKind
from annotation_site.cli.terminal import (
    Columns,
    Encodings,
    OutFolder,
    Sheets,
    comma_list,
    progress_bar,
    reading_options,
    show_readings,
    tell,
)

if TYPE_CHECKING:
    from analysis.report.results import Results

Metrics = Annotated[
    Path | None, typer.Option("--metrics", metavar="FILE", help="Scores: pair_id and a column per metric.")
]
Standardize = Annotated[bool, typer.Option("--standardize", help="Analyse each rater's z-scores.")]
Compare = Annotated[
    list[str] | None,
    typer.Option(metavar="MINE,BASELINE", help="Test the difference between two metrics. Repeatable."),
]
Bootstrap = Annotated[
    int, typer.Option(metavar="N", help="Percentile intervals for the correlations, from N resamples.")
]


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
    standardize: Standardize = False,
    bootstrap: Bootstrap = 0,
) -> None:
    """Write the report from files alone: ratings from any tool, or a study's export.

    \b
    Examples:
      pairjury analyze ratings.csv --metrics scores.csv --out report
      pairjury analyze ratings.csv --metrics scores.csv --compare mine,embedding --out report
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


def comparisons(options: list[str] | None) -> list[list[str]]:
    return [comma_list(option) or [] for option in options or []]


def show_results(results: "Results", out: Path) -> None:
    show_readings(results.readings)
    tell(results.notes)
    typer.echo("\n\n".join([*results.findings, f"Report: {out / 'report.html'}"]))


# For each kind of study, the last columns of `plan` and what they mean.
PLAN_TABLES = {
    StudyKind.SIMILARITY: (
        {" Rho": "{rho:.2f}", "Interval width": "{interval_width:.2f}", "Power": "{power:.0%}"},
        "Rho is what one and the same metric would show in each.\n"
        "One rater per pair leaves agreement unknown. Power is for a single test at 5%;\n"
        "many metrics, or many pairs per prompt, lower it.",
    ),
    StudyKind.PREFERENCE: (
        {
            "Per model": "{pairs_per_model:,.0f}",
            "Interval width": "{interval_width:.2f}",
            "Detects": "{detectable:.0%}",
        },
        "The 95% interval is around a model's strength, in logits.\n"
        "Detects: the win rate of one model over another that a test at 5% finds 4 times in 5.\n"
        "One rater per pair leaves agreement unknown.",
    ),
    StudyKind.SINGLE: (
        {
            "Per model": "{pairs_per_model:,.0f}",
            "Interval width": "{interval_width:.2f}",
            "Detects": "{detectable:.2f}",
        },
        "A pair is one response here. The 95% interval is around a model's mean.\n"
        "Detects: the gap between two means that a test at 5% finds 4 times in 5. Both are in\n"
        "standard deviations of one rating. One rater per response leaves agreement unknown.",
    ),
}


def plan(
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="A study.toml to start from.")] = None,
    template: Annotated[
        str | None, typer.Option(metavar="KIND", help="Or start from similarity, preference or quality.")
    ] = None,
    models: Annotated[
        int | None, typer.Option(help="Models to rank, in a preference or quality study.", show_default="4")
    ] = None,
    annotators: Annotated[
        int | None, typer.Option(help="People whose ratings count.", show_default="8")
    ] = None,
    main_pairs: Annotated[
        int | None, typer.Option(help="Pairs that give the results.", show_default="90")
    ] = None,
    raters_per_pair: Annotated[
        int | None, typer.Option(help="Ratings of each pair.", show_default="3")
    ] = None,
    agreement: Annotated[float, typer.Option(help="Assumed alpha of a single rating.")] = 0.4,
    rho: Annotated[float, typer.Option(help="The correlation you hope to detect.")] = 0.3,
    seconds_per_pair: Annotated[float, typer.Option(help="Time to read and rate one pair.")] = 60,
    hourly_rate: Annotated[float, typer.Option(help="Pay per hour, with any fees.")] = 12,
    as_json: Annotated[bool, typer.Option("--json", help="Print the table as JSON.")] = False,
) -> None:
    """Precision, power, time and cost of a design, beside other ways to spend the same ratings.

    \b
    Examples:
      pairjury plan
      pairjury plan --main-pairs 200 --annotators 20 --agreement 0.5 --hourly-rate 15
      pairjury plan --config study.toml
      pairjury plan --template preference --models 12
    """
    from analysis.config.files import parse_config, read_config, template_settings
    from analysis.design import planning

    if config and template:
        raise InputError("Give --config or --template, not both.")
    study = read_config(config) if config else parse_config(template_settings(template or "similarity"))
    if models is None:
        models = planning.Assumptions().models
    elif study.kind == StudyKind.SIMILARITY:
        raise InputError("A similarity study ranks no models. Add --template preference or quality.")
    given = {"annotators": annotators, "main_pairs": main_pairs, "raters_per_pair": raters_per_pair}
    asked = study.design.model_dump(exclude_unset=True) | {
        name: value for name, value in given.items() if value is not None
    }
    design = parse_config(study.model_dump(exclude_unset=True) | {"design": asked}, "plan").design
    table = planning.plan(
        design,
        study.kind,
        models=models,
        agreement=agreement,
        rho=rho,
        seconds_per_pair=seconds_per_pair,
        hourly_rate=hourly_rate,
        rounds=len(study.schedule),
    )
    if as_json:
        typer.echo(table.to_json(orient="records", indent=2))
        return
    columns, legend = PLAN_TABLES[study.kind]
    ranked = "" if study.kind == StudyKind.SIMILARITY else f"{plural(models, 'model')}, "
    typer.echo(
        f"{ranked}{design.annotators:,} annotators, agreement {agreement:g}, "
        f"{seconds_per_pair:g} s a pair, {hourly_rate:g} an hour\n\n"
        f"  Pairs x raters  Each rates  Minutes      Cost  {'  '.join(columns)}"
    )
    for row in table.itertuples():
        precision = (cell.format_map(row._asdict()).rjust(len(header)) for header, cell in columns.items())
        typer.echo(
            f"{'>' if row.chosen else ' '} {f'{row.main_pairs:,} x {row.raters_per_pair}':>14}  "
            f"{row.pairs_per_person:10,}  {row.minutes:7,.0f}  {row.cost:8,.2f}  {'  '.join(precision)}"
        )
    typer.echo(f"\n> is your design. {legend}")


def _ends(option: str) -> tuple[float, float]:
    try:
        low, high = map(float, option.split(","))
    except ValueError:
        raise InputError(f"--range {option}: write the two ends, such as --range 1,5.") from None
    return low, high
