"""The `pairjury` command. Each module holds one group of commands and imports its heavy parts late."""

import atexit
import gc
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from analysis import __version__
from analysis.errors import InputError
from annotation_site.cli import (
    analyze,
    create,
    decisions,
    demo,
    homogeneity,
    models,
    plan,
    results,
    score,
    server,
    status,
    users,
)
from annotation_site.cli.instance import Data
from annotation_site.cli.terminal import DefusedCommand, defused

app = typer.Typer(
    help="Human similarity studies: from LLM responses to a report you can publish.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
PANELS: dict[str, list[Callable[..., None]]] = {
    "From responses to a report": [demo.demo, create.init, create.create, server.serve, results.report],
    "Run a study": [
        *(status.status, status.open_study, status.close_study, status.invite, status.revoke),
        *(decisions.exclude, decisions.reinstate, decisions.erase, decisions.leave_out, decisions.payments),
        *(create.extend, create.clone, create.rescore, create.simulate, results.export),
    ],
    "Without a database": [analyze.analyze, score.score, homogeneity.homogeneity, plan.plan],
    "Ask language models": [models.generate, models.judge],
    "Operate an instance": [server.worker, server.backup, server.restore],
}
for panel, commands in PANELS.items():
    for command in commands:
        name = command.__name__.removesuffix("_study").replace("_", "-")
        app.command(name, cls=DefusedCommand, rich_help_panel=panel)(command)
# Django colours its own output, and its shell needs the terminal.
app.command(
    rich_help_panel="Operate an instance",
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)(server.manage)
for user_command in users.app.registered_commands:
    user_command.cls = DefusedCommand
app.add_typer(users.app, name="user", rich_help_panel="Operate an instance")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"pairjury {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    data: Data = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Lets --data stand before the command as well as after it."""


def main() -> None:
    """Run the command. The one place where a user's mistake becomes a message and an exit status."""
    gc.set_threshold(100_000)  # Imports and figures make many objects, and little garbage.
    atexit.register(gc.freeze)  # Spares a search for cycles at exit.
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(defused(f"Error: {error}"))
