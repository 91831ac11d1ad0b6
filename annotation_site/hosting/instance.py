"""Starting Django on a data folder or a database, for the commands that need one."""

import gc
import os
import secrets
import tempfile
from contextlib import suppress

from analysis.errors import InputError
from annotation_site.hosting import environment

SETTINGS = "annotation_site.settings"


def open_instance(create: bool = False) -> None:
    """Set Django up on a current database. Without `create`, a missing instance is an error."""
    if create:
        _create_data_folder()
    elif not exists():
        folder = environment.data_folder()
        raise InputError(f"There are no studies in {folder}. Run `pairjury create`, or pass --data DIR.")
    start_django()

    from annotation_site.hosting.upgrade import upgrade_database
    from annotation_site.studies.services.cleanup import purge

    upgrade_database()
    purge()


def start_django() -> None:
    import django
    from django.apps import apps

    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    if not apps.ready:
        # At the default, a large export spends a quarter of its time looking for cycles among plain rows.
        gc.set_threshold(100_000)
        django.setup()


def exists() -> bool:
    return bool(environment.database_url()) or environment.sqlite_file().exists()


def manage(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line

    _create_data_folder()
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    execute_from_command_line(["pairjury manage", *arguments])


def _create_data_folder() -> None:
    folder = environment.data_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not environment.database_url():
        environment.sqlite_file().touch(mode=0o600)
    if not environment.secret_key():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            # A hard link is made atomically, so two processes that start at once get the same secret.
            os.link(draft.name, environment.secret_file())
