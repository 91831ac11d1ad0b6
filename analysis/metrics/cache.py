"""Results on disk, keyed by text and signature.

SQLite makes it safe for several processes and for a run that is killed. Values are JSON or raw numbers,
so reading the cache never runs code.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from analysis.errors import InputError
from analysis.metrics.arrays import runs
from analysis.progress import Progress

# A run that is interrupted loses the work on at most this many characters.
SAVE_EVERY = 200_000


def cache_folder() -> Path:
    return Path(os.environ.get("PAIRJURY_CACHE") or user_cache_path("pairjury"))


class Cache:
    def __init__(self, progress: Progress) -> None:
        self.path = cache_folder() / "metrics.sqlite3"
        self.progress = progress

    def fetch(
        self, stage: str, signature: str, texts: list[str], compute: Callable[[list[str]], Iterable[bytes]]
    ) -> list[bytes]:
        """The value of each text. Those not stored are computed and stored, shortest first, in batches."""
        found = self.read(signature, texts)
        missing = sorted({text for text in texts if text not in found}, key=lambda text: (len(text), text))
        sizes = [len(text) + 1 for text in missing]
        # Progress counts characters, because the last texts take the longest.
        done, total = 0, sum(sizes)
        for part in runs(sizes, SAVE_EVERY):
            self.progress(stage, done, total)
            values = dict(zip(missing[part], compute(missing[part]), strict=True))
            self.write(signature, values)
            found |= values
            done += sum(sizes[part])
        if missing:
            self.progress(stage, total, total)
        return [found[text] for text in texts]

    def fetch_json(
        self, stage: str, signature: str, texts: list[str], compute: Callable[[list[str]], Iterable[Any]]
    ) -> Iterator[Any]:
        def encoded(batch: list[str]) -> list[bytes]:
            return [json.dumps(value).encode() for value in compute(batch)]

        return map(json.loads, self.fetch(stage, signature, texts, encoded))

    def read(self, signature: str, texts: list[str]) -> dict[str, bytes]:
        found = {}
        with self._connect() as database:
            for start in range(0, len(texts), 500):
                keys = {_key(signature, text): text for text in texts[start : start + 500]}
                query = f"SELECT key, value FROM results WHERE key IN ({','.join('?' * len(keys))})"
                found.update({keys[key]: value for key, value in database.execute(query, list(keys))})
        return found

    def write(self, signature: str, values: dict[str, bytes]) -> None:
        rows = [(_key(signature, text), value) for text, value in values.items()]
        with self._connect() as database:
            database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """One transaction. The default journal, unlike WAL, also works in a home folder on a network."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=120)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB)")
                yield database
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"The cache {self.path} cannot be used ({error}). "
                "Delete it, or set PAIRJURY_CACHE to another folder."
            ) from error


def _key(signature: str, text: str) -> bytes:
    return blake2b(f"{signature}\0{text}".encode(errors="surrogatepass"), digest_size=16).digest()
