"""Small copies of the pictures that were uploaded to the server, which have no file to be shown from."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sightword.thumbnails import thumbnail
from sightword_engine.errors import SightwordError
from sightword_engine.store import generation
from sightword_engine.store.database import connect

FILE = "previews.sqlite"
SCHEMA = "CREATE TABLE IF NOT EXISTS previews (digest TEXT PRIMARY KEY, jpeg BLOB NOT NULL);"
SIDE = 1024


@dataclass(frozen=True)
class Previews:
    """JPEGs without metadata, by the digest of the original, in the folder of an index."""

    folder: Path

    def keep(self, pictures: Iterable[bytes]) -> None:
        """Only after their documents are published, or a sweep would take them."""
        from sightword_engine.pictures import PictureData

        drawn = ((data.digest(), thumbnail(data, SIDE)) for data in map(PictureData, pictures))
        if not (rows := [(digest, jpeg) for digest, jpeg in drawn if jpeg]):
            return
        try:
            with closing(connect(self.folder / FILE, SCHEMA)) as database, database:
                database.executemany("INSERT OR IGNORE INTO previews VALUES (?, ?)", rows)
        except (OSError, sqlite3.Error) as error:
            raise SightwordError(
                f"The documents were added, but their pictures cannot be kept in {self.folder / FILE}: {error}. "
                "Free some space or, if it is damaged, delete it. Then send them again."
            ) from error

    def has(self, digest: str) -> bool:
        """Without reading it."""
        return bool(self._column("SELECT 1 FROM previews WHERE digest = ?", digest))

    def get(self, digest: str) -> bytes | None:
        """The JPEG, if there is one."""
        return next(iter(self._column("SELECT jpeg FROM previews WHERE digest = ?", digest)), None)

    def sweep(self) -> None:
        """Delete those that no published document has. The caller holds the write lock."""
        if digests := self._column("SELECT digest FROM previews"):
            current = generation.load(self.folder)
            unused = [[digest] for digest in digests if not current.holding(digest)]
            with closing(connect(self.folder / FILE)) as database, database:
                database.executemany("DELETE FROM previews WHERE digest = ?", unused)

    def _column(self, query: str, *values: str) -> list[Any]:
        """A file that is missing, not yet set up or damaged only costs thumbnails."""
        if (path := self.folder / FILE).exists():
            with suppress(sqlite3.Error), closing(connect(path)) as database:
                return [value for (value,) in database.execute(query, values)]
        return []
