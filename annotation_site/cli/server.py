"""Operating an instance: `serve`, `worker`, `backup`, `restore` and `manage`."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from annotation_site.cli.instance import Data
from annotation_site.cli.terminal import tell
from annotation_site.hosting import environment, instance

Host = Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 lets other computers in.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]
BackupFile = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, one SQLite file.")]


def serve(host: Host = "127.0.0.1", port: Port = 8000, data: Data = None) -> None:
    """Serve the studies and run background jobs, until Ctrl-C.

    \b
    Examples:
      pairjury serve
      pairjury serve --host 192.168.1.20 --port 8080
      PAIRJURY_PUBLIC_URL=https://example.org/similarity pairjury serve
    """
    from annotation_site.hosting import server

    server.serve(host, port, lambda: _announce(host, port))


def worker(data: Data = None) -> None:
    """Run background jobs only. `serve` has a worker of its own; this adds one.

    \b
    Example:
      PAIRJURY_DATABASE_URL=postgresql://pairjury@db/pairjury pairjury worker
    """
    from annotation_site.hosting.worker import job_worker

    instance.open_instance(create=True)
    signal.signal(signal.SIGTERM, lambda *_: None)
    with job_worker():
        typer.echo("Waiting for jobs. Press Ctrl-C to stop.", err=True)
        signal.pause()


def backup(file: BackupFile, data: Data = None) -> None:
    """Copy every study and account into one new file. The server can keep running.

    \b
    Example:
      pairjury backup monday.sqlite3
    """
    instance.open_instance()
    from annotation_site.hosting.backups import write_backup

    write_backup(file)
    typer.echo(f"Wrote {file}. It holds annotators' links and ids, so keep it private.")


def restore(file: BackupFile, data: Data = None) -> None:
    """Fill an empty instance from a backup, on SQLite or PostgreSQL.

    \b
    Examples:
      pairjury restore monday.sqlite3 --data restored
      PAIRJURY_DATABASE_URL=postgresql://pairjury@db/pairjury pairjury restore monday.sqlite3
    """
    instance.start_django()
    from annotation_site.hosting.backups import restore_backup

    typer.echo(f"Restored {file}. Studies: {', '.join(restore_backup(file)) or 'none'}.")


def manage(context: typer.Context, data: Data = None) -> None:
    """Run one of Django's management commands.

    \b
    Examples:
      pairjury manage check --deploy
      pairjury manage help
    """
    instance.manage(context.args)


def _announce(host: str, port: int) -> None:
    from annotation_site.hosting.server import local_url
    from annotation_site.studies.models import Study
    from annotation_site.studies.services.accounts import users
    from annotation_site.web.links import sign_in_link, study_link

    public = environment.public_url()
    behind = "" if public.geturl() == local_url(host, port) else f" (listening on {host}, port {port})"
    typer.echo(f"Serving {public.geturl()}/{behind}. Press Ctrl-C to stop.")
    if sys.stdout.isatty():  # Anywhere else this is a log, which must hold no study's secret.
        for study in Study.objects.filter(state=Study.State.OPEN).order_by("name"):
            typer.echo(f"Annotators' link to {study.name}: {study_link(study)}")
    if secret := users.first_sign_in_secret():
        typer.echo(f"Your sign-in link, which works once: {sign_in_link(secret)}")
    if not environment.is_loopback(host) and environment.is_loopback(public.hostname or ""):
        tell(["Only this computer can open these links. Set PAIRJURY_PUBLIC_URL to the address others use."])
