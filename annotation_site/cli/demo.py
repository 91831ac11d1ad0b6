"""`pairjury demo`: the whole pipeline on a small model-written corpus."""

from pathlib import Path
from typing import Annotated

import typer

from annotation_site.cli.create import build_study
from annotation_site.cli.instance import Data
from annotation_site.cli.server import Port
from annotation_site.cli.terminal import progress_bar
from annotation_site.hosting import environment, instance

NAME = "demo"
HOST = "127.0.0.1"
SITE = Path(__file__).parents[1]
# The wheel carries the corpus inside the package; a checkout keeps it in fixtures.
CORPUS_FOLDERS = (SITE / "demo_corpus", SITE.parent / "fixtures" / "demo")


def demo(
    serve: Annotated[bool, typer.Option("--serve/--no-serve", help="Serve both studies.")] = True,
    port: Port = 8000,
    data: Data = None,
) -> None:
    """Build a study for you to rate, and one finished by a simulated panel, with its report."""
    from analysis.config.files import parse_config
    from annotation_site.hosting import server

    server.link_to(HOST, port)
    instance.open_instance(create=True)
    from annotation_site.studies.models import Study
    from annotation_site.studies.services import simulation
    from annotation_site.studies.services.accounts import users
    from annotation_site.studies.services.results import reports
    from annotation_site.web.links import public_link, sign_in_link, study_link

    # A second run keeps whatever was rated in the first.
    if not (study := Study.objects.filter(name=NAME).first()):
        corpus = next(folder for folder in CORPUS_FOLDERS if folder.is_dir()) / "responses.jsonl"
        study = build_study(NAME, [corpus], parse_config({"title": "Response similarity (demo)"}))
    folder = environment.data_folder() / "demo-report"
    with progress_bar() as progress:
        rehearsal = simulation.simulate(study, progress)
        reports.build_report(rehearsal, progress, keep_in=folder)

    def announce() -> None:
        typer.echo(f"Rate a study yourself:\n  {study_link(study)}")
        typer.echo("Read the report of a study finished by a simulated panel:")
        typer.echo(
            f"  {public_link('console:rehearsal_report', rehearsal.secret)}\n  {folder / 'report.html'}"
        )
        if secret := users.first_sign_in_secret():
            typer.echo(f"Sign in as the researcher (works once):\n  {sign_in_link(secret)}")

    if serve:
        server.serve(HOST, port, announce)
    else:
        announce()
        typer.echo("The links work once you run `pairjury serve`.")
