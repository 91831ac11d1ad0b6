"""The options of `analyze` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from annotation_site.cli.options.files import comma_list

Metrics = Annotated[
    Path | None, typer.Option("--metrics", metavar="FILE", help="Scores: pair_id and a column per metric.")
]
Standardize = Annotated[bool, typer.Option("--standardize", help="Analyse each rater's z-scores.")]
Compare = Annotated[
    list[str] | None,
    typer.Option(metavar="MINE,BASELINE", help="Test the difference between two metrics. Repeatable."),
]
Judges = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Model judges' answers, laid out as a ratings file.")
]
Epsilon = Annotated[
    float, typer.Option(metavar="E", help="A judge's handicap: 0.1 for crowd workers, 0.2 for experts.")
]
Bootstrap = Annotated[
    int, typer.Option(metavar="N", help="Percentile intervals for the correlations, from N resamples.")
]


def comparisons(options: list[str] | None) -> list[list[str]]:
    return [comma_list(option) or [] for option in options or []]
