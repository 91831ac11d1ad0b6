"""The `pairjury` command. Each module holds one group of commands and imports its heavy parts late."""

import sys

import typer

from analysis.errors import InputError
from annotation_site.cli import analyze, score, server

app = typer.Typer(
    help="Human similarity studies: from LLM responses to a report you can publish.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(score.score)
app.command()(analyze.analyze)
app.command()(analyze.plan)
app.command()(server.serve)
app.command()(server.worker)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(server.manage)


def main() -> None:
    """Run the command. The one place where a user's mistake becomes a message and an exit status."""
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
