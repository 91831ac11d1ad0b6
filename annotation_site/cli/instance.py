"""How a command reaches the database."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotation_site.hosting.instance import open_instance

if TYPE_CHECKING:
    from annotation_site.studies.models import Study


def _use_folder(folder: Path | None) -> None:
    # Through the environment, so that Django's settings and child processes see it too.
    if folder:
        os.environ["PAIRJURY_DATA"] = str(folder.absolute())


Data = Annotated[
    Path | None,
    typer.Option(
        "--data", metavar="DIR", callback=_use_folder, help="The data folder. Default: ./pairjury-data"
    ),
]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def named_study(name: str) -> "Study":
    open_instance()
    from annotation_site.studies.services.accounts.access import find_study

    return find_study(name, actor=None)
