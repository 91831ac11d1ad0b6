"""What a design will cost and show: `plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import InputError, plural
from analysis.kinds import StudyKind
from annotation_site.cli.options.files import comma_list
from annotation_site.cli.options.reports import Metrics

if TYPE_CHECKING:
    import pandas as pd

    from analysis.design.planning import Assumptions
    from analysis.report.contrasts.pilot import Pilot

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


COMPARISON_COLUMNS = {
    "Pairs": "{main_pairs:,}",
    "Shared": "{shared_pairs:,}",
    "Minutes": "{minutes:,.0f}",
    "    Cost": "{cost:,.2f}",
    "Power": "{difference_power:.0%}",
    "Ratings needed": "{ratings_needed:,.0f}",
    "Rho ±": "{half_rho:.2f}",
    "Alpha ±": "{half_alpha:.2f}",
}
COMPARISON_LEGEND = """\
Power is for the difference; Ratings needed would find it 4 times in 5. The last columns are the
price: the 95% intervals of one metric's rho, and of agreement. For `few shared`, set main_pairs and
shared_pairs under [design]. For `aimed`, also set compare, which draws pairs where the two disagree."""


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
    shared_pairs: Annotated[
        int | None, typer.Option(help="Pairs that get those raters; the others get one.", show_default="all")
    ] = None,
    agreement: Annotated[
        float | None, typer.Option(help="Assumed alpha of a single rating.", show_default="0.4")
    ] = None,
    rho: Annotated[
        float | None, typer.Option(help="The correlation you hope to detect.", show_default="0.3")
    ] = None,
    seconds_per_pair: Annotated[
        float | None, typer.Option(help="Time to read and rate one pair.", show_default="60")
    ] = None,
    hourly_rate: Annotated[float, typer.Option(help="Pay per hour, with any fees.")] = 12,
    difference: Annotated[
        float | None,
        typer.Option(help="By how much you expect to beat a baseline's rho.", show_default="0.1"),
    ] = None,
    metric_correlation: Annotated[
        float | None, typer.Option(help="Of your metric with the baseline.", show_default="0.6")
    ] = None,
    pilot: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="An export to take agreement, times and correlations from."),
    ] = None,
    compare: Annotated[
        str | None, typer.Option(metavar="MINE,BASELINE", help="The two metrics, in the pilot.")
    ] = None,
    scale: Annotated[
        str | None, typer.Option(metavar="NAME", help="The pilot's scale.", show_default="the first")
    ] = None,
    metrics: Metrics = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the table as JSON.")] = False,
) -> None:
    """Precision, power, time and cost of a design, beside other ways to spend the same ratings.

    With --difference, --metric-correlation, --compare or --pilot, only the table for a comparison is shown.

    \b
    Examples:
      pairjury plan
      pairjury plan --main-pairs 200 --annotators 20 --agreement 0.5 --hourly-rate 15
      pairjury plan --config study.toml
      pairjury plan --template preference --models 12
      pairjury plan --rho 0.5 --difference 0.1 --metric-correlation 0.7
      pairjury plan --pilot export/ --compare infomatch,embedding --scale meaning
    """
    from analysis.config.files import parse_config, read_config, template_settings
    from analysis.design import planning
    from analysis.design.comparison_plan import plan_comparison

    if config and template:
        raise InputError("Give --config or --template, not both.")
    if (scale or metrics) and not pilot:
        raise InputError("--scale and --metrics are about a pilot. Add --pilot with its export.")
    study = read_config(config) if config else parse_config(template_settings(template or "similarity"))
    if models is not None and study.kind == StudyKind.SIMILARITY:
        raise InputError("A similarity study ranks no models. Add --template preference or quality.")
    sizes = _given(
        annotators=annotators,
        main_pairs=main_pairs,
        raters_per_pair=raters_per_pair,
        shared_pairs=shared_pairs,
    )
    asked = study.design.model_dump(exclude_unset=True) | sizes
    design = parse_config(study.model_dump(exclude_unset=True) | {"design": asked}, "plan").design
    assumptions, found = {"rounds": len(study.schedule), "hourly_rate": hourly_rate}, None
    if pilot:
        from analysis.report.contrasts.pilot import read_pilot

        found = read_pilot(
            pilot, design.raters_per_pair, comma_list(compare) or design.compare, scale, metrics
        )
        assumptions |= found.assumptions | ({"rounds": len(study.schedule)} if config else {})
    assumptions |= _given(models=models, agreement=agreement, rho=rho, seconds_per_pair=seconds_per_pair)
    assumptions |= (gap := _given(difference=difference, metric_correlation=metric_correlation))
    if rho is not None:
        assumptions.setdefault("difference", max(min(rho, planning.Assumptions().difference), 0))
    assumed, only_comparison = planning.assumptions_from(assumptions), bool(gap or compare or pilot)
    if only_comparison:
        table = plan_comparison(design, **assumptions)
    else:
        table = planning.plan(design, study.kind, **assumptions)
    if as_json:
        extension = {"pilot_more_ratings": found.more_ratings} if found else {}
        typer.echo(table.assign(**extension).to_json(orient="records", indent=2))
        return
    ranked = "" if study.kind == StudyKind.SIMILARITY else f"{plural(assumed.models, 'model')}, "
    parts = [
        f"{ranked}{design.annotators:,} annotators, agreement {assumed.agreement:.2g}, "
        f"{round(assumed.seconds_per_pair, 1):g} s a pair, {hourly_rate:g} an hour",
        (_comparison_text(table, assumed) if only_comparison else _designs_text(table, study.kind)),
    ]
    if not only_comparison and study.kind == StudyKind.SIMILARITY:
        parts.append(_comparison_text(plan_comparison(design, **assumptions), assumed))
    typer.echo("\n\n".join([*parts, _pilot_text(found)] if found else parts))


def _given(**options: float | None) -> dict[str, float]:
    return {name: value for name, value in options.items() if value is not None}


def _designs_text(table: "pd.DataFrame", kind: StudyKind) -> str:
    columns, legend = PLAN_TABLES[kind]
    lines = [f"  Pairs x raters  Each rates  Minutes      Cost  {'  '.join(columns)}"]
    for row in table.to_dict("records"):
        size = f"{row['shared_pairs']:,} x {row['raters_per_pair']}"
        if once := row["main_pairs"] - row["shared_pairs"]:
            size += f" + {once:,}"
        lines.append(
            f"{'>' if row['chosen'] else ' '} {size:>14}  {row['pairs_per_person']:10,}  "
            f"{row['minutes']:7,.0f}  {row['cost']:8,.2f}  {_cells(row, columns)}"
        )
    return "\n".join([*lines, f"\n> is your design. {legend}"])


def _comparison_text(table: "pd.DataFrame", assumed: "Assumptions") -> str:
    table = table.assign(half_rho=table["interval_width"] / 2, half_alpha=table["agreement_width"] / 2)
    lines = [
        f"Telling a metric with rho {assumed.rho:.2f} from one with {assumed.rho - assumed.difference:.2f}, "
        f"where the two correlate by {assumed.metric_correlation:.2f}:\n",
        f"  Design      {'  '.join(COMPARISON_COLUMNS)}",
        *(
            f"{'*' if row['chosen'] else ' '} {row['design']:10}  {_cells(row, COMPARISON_COLUMNS)}"
            for row in table.to_dict("records")
        ),
    ]
    return "\n".join([*lines, f"\n* is your design.\n{COMPARISON_LEGEND}"])


def _cells(row: dict, columns: dict[str, str]) -> str:
    shown = ((template.format_map(row), len(header)) for header, template in columns.items())
    return "  ".join(("-" if cell in ("nan", "inf") else cell).rjust(width) for cell, width in shown)


def _pilot_text(pilot: "Pilot") -> str:
    cell = pilot.contrast
    text = (
        f"In the pilot, on {cell['scale']}, {cell['metric']} less {cell['baseline']} is "
        f"{cell['estimate']:+.2f} ({cell['ci_low']:.2f} to {cell['ci_high']:.2f}).\n"
    )
    if pilot.more_ratings is None:
        return f"{text}No number of ratings would settle a difference of zero."
    if not pilot.more_ratings:
        return f"{text}That settles it: no more ratings are needed."
    pairs = -(-pilot.more_ratings * pilot.design.main_pairs // pilot.design.main_ratings)
    return (
        f"{text}If that is the true difference, about {plural(pilot.more_ratings, 'more rating')} "
        f"would settle it 4 times in 5:\n  pairjury extend STUDY --main-pairs {pairs}\n"
        "A pilot's estimate is rough, and half the difference takes four times the ratings."
    )
