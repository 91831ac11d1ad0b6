"""The options that have a model label responses, which `score`, `rescore` and `homogeneity` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analysis.errors import InputError
from analysis.progress import Progress
from annotation_site.cli.terminal import tell

if TYPE_CHECKING:
    from analysis.llm.labels import Labeller

LabelModel = Annotated[
    str | None,
    typer.Option("--label-model", metavar="NAME", help="A model to label stock openings and closings."),
]
ScreenModel = Annotated[
    str | None,
    typer.Option(
        "--screen-model", metavar="NAME", help="A model to check relevance, completeness and focus."
    ),
]


@contextmanager
def labellers(names: list[str | None], progress: Progress, **where: Any) -> Iterator[list["Labeller | None"]]:
    """One for each name that was given. Afterwards, even after an error, says what they spent."""
    if not any(names) and any(where.values()):
        raise InputError("The options that say where a model is need one to be named, as by --label-model.")
    opened = {}
    for name in dict.fromkeys(filter(None, names)):
        from analysis.llm.labels import Labeller

        opened[name] = Labeller(name, progress=progress, **where)
    try:
        yield [opened.get(name or "") for name in names]
    finally:
        tell([note for labeller in opened.values() for note in labeller.notes])
