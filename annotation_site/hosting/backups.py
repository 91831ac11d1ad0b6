"""Backups. Whichever database an instance uses, its backup is one SQLite file."""

import fcntl
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from django.db.utils import ConnectionHandler

from analysis.errors import InputError
from annotation_site.hosting.instance import open_instance
from annotation_site.hosting.upgrade import copy_sqlite, refuse_newer
from annotation_site.studies import sql
from annotation_site.studies.models import Study

ALIAS = "backup"
ROWS_AT_ONCE = 500


def write_backup(path: Path) -> None:
    """One consistent moment of an instance that may be in use. The file appears whole or not at all."""
    if path.exists():
        raise InputError(f"{path} exists already. Give the backup a new name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, "backup")
        draft.touch(mode=0o600)
        try:
            _fill_backup(draft)
        except DatabaseError as error:
            raise InputError(f"{path} could not be written: {error}") from None
        _sync(draft)
        draft.rename(path)
    _sync(path.parent)


def restore_backup(path: Path) -> list[str]:
    """Fill an empty instance from a backup of this or an earlier release. Returns its studies' names."""
    with TemporaryDirectory() as scratch, _sqlite(shutil.copyfile(path, Path(scratch, "backup"))) as backup:
        _upgrade_backup(backup, path)
        open_instance(create=True)
        with transaction.atomic():
            if Study.objects.exists() or User.objects.exists():
                raise InputError(
                    "This instance has studies or accounts, and restoring would overwrite them. "
                    "Restore into a new --data DIR, or into an empty database in PAIRJURY_DATABASE_URL."
                )
            call_command("flush", interactive=False, inhibit_post_migrate=True, verbosity=0)
            _copy_rows(backup, connection)
    return list(Study.objects.order_by("name").values_list("name", flat=True))


def stored_models() -> list[type[Model]]:
    """One model for each table. A proxy model, such as DRF's for tokens, is a second name for one."""
    return [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        if sys.platform == "darwin":  # Its fsync leaves the data in the drive's cache.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        else:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _fill_backup(empty_file: Path) -> None:
    if connection.vendor == "sqlite":
        copy_sqlite(connection, empty_file)
        return
    with _sqlite(empty_file) as backup:
        executor = MigrationExecutor(backup)
        executor.migrate(executor.loader.graph.leaf_nodes())
        with sql.snapshot(), transaction.atomic(using=ALIAS):
            _copy_rows(connection, backup)


def _upgrade_backup(backup: BaseDatabaseWrapper, original: Path) -> None:
    unusable = InputError(f"{original} is damaged, or is not a file that `pairjury backup` wrote.")
    try:
        executor = MigrationExecutor(backup)
        with backup.cursor() as cursor:
            sound = cursor.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except DatabaseError:
        raise unusable from None
    if not sound or ("studies", "0001_initial") not in executor.loader.applied_migrations:
        raise unusable
    refuse_newer(executor, str(original))
    executor.migrate(executor.loader.graph.leaf_nodes())


@contextmanager
def _sqlite(file: Path) -> Iterator[BaseDatabaseWrapper]:
    """A second database beside the instance's own, for as long as the block lasts."""
    options = {"init_command": "PRAGMA synchronous=OFF"}  # A scratch file, synced once if it is kept.
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": file, "OPTIONS": options}
    connections[ALIAS] = ConnectionHandler({"default": {}, ALIAS: database})[ALIAS]
    try:
        yield connections[ALIAS]
    finally:
        connections[ALIAS].close()
        del connections[ALIAS]


def _copy_rows(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Inside a transaction, where foreign keys wait for the end. `bulk_create` would renew timestamps."""
    models = stored_models()
    quote = target.ops.quote_name
    with target.cursor() as cursor:
        for model in models:
            fields = model._meta.concrete_fields
            columns = ", ".join(quote(str(field.column)) for field in fields)
            blanks = ", ".join(["%s"] * len(fields))
            insert = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({blanks})"
            stored = model._base_manager.using(source.alias).values_list(*(field.attname for field in fields))
            rows = (
                [field.get_db_prep_save(value, target) for field, value in zip(fields, row, strict=True)]
                for row in stored.order_by("pk").iterator(ROWS_AT_ONCE)
            )
            while batch := list(islice(rows, ROWS_AT_ONCE)):
                cursor.executemany(insert, batch)
        for statement in target.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
