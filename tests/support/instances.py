"""The instances that the first release wrote, and ways to look inside one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.server import Server

FIRST_FORMAT = Path(__file__).parents[2] / "fixtures/formats/1"
LIVED_IN = FIRST_FORMAT / "lived-in"
SECOND_FORMAT = FIRST_FORMAT.with_name("2")


def lived_in(folder):
    """A copy of format 1's instance with a row in every table. The first command upgrades it."""
    instance = Server(folder)
    instance.database = instance.folder / "data/pairjury.sqlite3"
    instance.database.parent.mkdir()
    shutil.copyfile(LIVED_IN / "database.sqlite3", instance.database)
    return instance


def rows(file, statement):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement).fetchall()


def files_holding(folder, text):
    return [file.name for file in folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]
