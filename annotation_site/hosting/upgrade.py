"""Bringing a database to this release's schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import DatabaseError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

import analysis
from analysis.errors import InputError
from annotation_site.studies.services.cleanup import automatic_backup

ADVISORY_LOCK = int.from_bytes(b"pairjury")


def upgrade_database() -> None:
    """Migrate the instance, one process at a time. A SQLite database is backed up first."""
    sqlite = connection.vendor == "sqlite"
    name = str(connection.settings_dict["NAME"]) if sqlite else "The database of PAIRJURY_DATABASE_URL"
    try:
        with FileLock(f"{name}.lock") if sqlite else _postgres_lock():
            executor = MigrationExecutor(connection)
            refuse_newer(executor, name)
            if executor.migration_plan(latest := executor.loader.graph.leaf_nodes()):
                if sqlite and executor.loader.applied_migrations:
                    _keep_copy()
                executor.migrate(latest)
    except DatabaseError as error:
        raise InputError(f"{name} cannot be used: {error}") from None


def refuse_newer(executor: MigrationExecutor, name: str) -> None:
    loader = executor.loader
    if any(key not in loader.disk_migrations for key in loader.applied_migrations):
        raise InputError(
            f"{name} was written by a newer pairjury than this one, {analysis.__version__}. Upgrade pairjury."
        )


def copy_sqlite(database: BaseDatabaseWrapper, empty_file: Path) -> None:
    """One moment of a SQLite database, taken without holding up its writers."""
    with database.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(empty_file)])


def _keep_copy() -> None:
    copy = automatic_backup(timezone.now())
    copy.parent.mkdir(mode=0o700, exist_ok=True)
    copy_sqlite(connection, copy)


@contextmanager
def _postgres_lock() -> Iterator[None]:
    import psycopg

    # Not from the pool, which would hide why a connection fails behind its own timeout.
    with connection.wrap_database_errors, psycopg.connect(**connection.get_connection_params()) as holder:
        holder.autocommit = True
        holder.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        yield
