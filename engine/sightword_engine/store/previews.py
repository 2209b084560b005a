"""Small copies of the pictures that were uploaded, which have no file to be shown or encoded from."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sightword_engine.store.database import connect

FILE = "previews.sqlite"
SCHEMA = "CREATE TABLE IF NOT EXISTS previews (digest TEXT PRIMARY KEY, jpeg BLOB NOT NULL);"
SIDE = 1024


@dataclass(frozen=True)
class Previews:
    """JPEGs without metadata, by the digest of the original, in the folder of an index."""

    folder: Path

    def put(self, jpegs: Mapping[str, bytes]) -> None:
        """Before the catalog names them. The caller holds the write lock."""
        self._change("INSERT OR REPLACE INTO previews VALUES (?, ?)", list(jpegs.items()))

    def delete(self, digests: Iterable[str]) -> None:
        """Once the catalog no longer does."""
        self._change("DELETE FROM previews WHERE digest = ?", [(digest,) for digest in digests])

    def digests(self) -> set[str]:
        """Of them all."""
        return set(self._column("SELECT digest FROM previews"))

    def has(self, digest: str) -> bool:
        """Without reading it. Here, a damaged file only costs thumbnails."""
        with suppress(sqlite3.Error):
            return bool(self._column("SELECT 1 FROM previews WHERE digest = ?", digest))
        return False

    def get(self, digest: str) -> bytes | None:
        """The JPEG, if there is one that can be read."""
        with suppress(sqlite3.Error):
            return next(iter(self._column("SELECT jpeg FROM previews WHERE digest = ?", digest)), None)
        return None

    def _change(self, statement: str, rows: list[Any]) -> None:
        if rows:
            with closing(connect(self.folder / FILE, SCHEMA)) as database, database:
                database.executemany(statement, rows)

    def _column(self, query: str, *values: str) -> list[Any]:
        if not ((path := self.folder / FILE).exists() and path.stat().st_size):
            return []
        with closing(connect(path)) as database:
            return [value for (value,) in database.execute(query, values)]
