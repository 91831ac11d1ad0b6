"""`pairjury demo`: the whole pipeline on a small model-written corpus."""

from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from annotation_site.cli.create import build_study
from annotation_site.cli.instance import Data
from annotation_site.cli.server import Port
from annotation_site.cli.terminal import progress_bar
from annotation_site.hosting import environment, instance

HOST = "127.0.0.1"
SITE = Path(__file__).parents[1]
# The wheel carries the corpus inside the package; a checkout keeps it in fixtures.
CORPUS_FOLDERS = (SITE / "demo_corpus", SITE.parent / "fixtures" / "demo")


class Example(NamedTuple):
    name: str
    template: str
    title: str


EXAMPLES = (
    Example("demo", "similarity", "Response similarity"),
    Example("demo-preference", "preference", "Preference between two responses"),
    Example("demo-quality", "quality", "Quality of a single response"),
)


def demo(
    serve: Annotated[bool, typer.Option("--serve/--no-serve", help="Serve the studies.")] = True,
    port: Port = 8000,
    data: Data = None,
) -> None:
    """Build a study of each kind for you to rate, and its report from a simulated panel."""
    from annotation_site.hosting import server

    server.link_to(HOST, port)
    instance.open_instance(create=True)
    from annotation_site.studies.services.accounts import users
    from annotation_site.web.links import sign_in_link

    introductions = [_prepare(example) for example in EXAMPLES]

    def announce() -> None:
        typer.echo("The texts are model-written, and the ratings in the reports are simulated.\n")
        typer.echo("\n".join(introductions))
        if secret := users.first_sign_in_secret():
            typer.echo(f"Sign in as the researcher (works once):\n  {sign_in_link(secret)}")

    if serve:
        server.serve(HOST, port, announce)
    else:
        announce()
        typer.echo("The links work once you run `pairjury serve`.")


def _prepare(example: Example) -> str:
    """Build the study, rehearse it and write the report. Returns the lines that lead to them."""
    from annotation_site.studies.creation import starting_config
    from annotation_site.studies.models import Study
    from annotation_site.studies.services import simulation
    from annotation_site.studies.services.results import reports
    from annotation_site.web.links import public_link, study_link

    # A second run keeps whatever was rated in the first.
    if not (study := Study.objects.filter(name=example.name).first()):
        corpus = next(folder for folder in CORPUS_FOLDERS if folder.is_dir()) / "responses.jsonl"
        settings = {"title": f"{example.title} (demo with model-written texts)"}
        study = build_study(example.name, [corpus], starting_config(example.template, settings, None))
    folder = environment.data_folder() / f"{example.name}-report"
    with progress_bar() as progress:
        rehearsal = simulation.simulate(study, progress)
        reports.build_report(rehearsal, progress, keep_in=folder)
    return (
        f"{example.title}\n"
        f"  Rate it:  {study_link(study)}\n"
        f"  Report:   {public_link('console:rehearsal_report', rehearsal.secret)}\n"
        f"            {folder / 'report.html'}\n"
    )
