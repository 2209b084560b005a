"""Bringing an index of an earlier format to the present one. Nothing else in the project knows the earlier formats.

The derived files need no migration: those of another layout are rebuilt from the catalog.
"""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from sightword_engine.encoders.base import REGIONS, PictureEncoding
from sightword_engine.store import catalog, encodings, marks
from sightword_engine.store.database import BATCH, connect, from_column
from sightword_engine.store.marks import Identity, Kind, Mark, Marks
from sightword_engine.store.previews import Previews
from sightword_engine.store.sources import Source
from sightword_engine.store.stamps import file_size, fingerprint, first_file

FORMAT_2 = "CREATE TABLE IF NOT EXISTS tags (id, tag, content, revision, waiting)"
FORMAT_3 = f"""
ALTER TABLE sources ADD COLUMN state TEXT DEFAULT '{{}}';
ALTER TABLE sources ADD COLUMN removed INTEGER DEFAULT 0;
ALTER TABLE settings ADD COLUMN text_model_name BLOB;
ALTER TABLE settings ADD COLUMN text_model_key TEXT;
ALTER TABLE documents ADD COLUMN size INTEGER;
-- Revisions were counted from 1, so a restored catalog used them again.
UPDATE documents SET size = file_size(stamp), revision = revision + first_revision();
UPDATE settings SET last_revision = last_revision + first_revision();
CREATE INDEX sizes ON documents (size) WHERE size NOT NULL;
UPDATE problems SET stamp = '';  -- so that each skipped file is tried again, by today's readers
UPDATE documents SET stamp = stamp || '.' WHERE instr(stamp, char(10) || '[');  -- and each page is read again
UPDATE documents SET stamp = stamp || '.' WHERE CAST(name AS TEXT) LIKE '%.pdf';  -- and each PDF, for its pages
CREATE TABLE uploads (digest TEXT PRIMARY KEY);
{marks.SCHEMA}
"""


def migrate(folder: Path) -> None:
    """The whole index. The caller holds the write lock."""
    migrate_catalog(folder)
    migrate_encodings(folder)


def migrate_catalog(folder: Path) -> None:
    """All of it or nothing. The caller holds the write lock."""
    with closing(connect(folder / catalog.FILE)) as database, database:
        if catalog.format_of(database, folder) == catalog.FORMAT:
            return
        first = catalog.first_revision(0)
        database.create_function("file_size", 1, file_size)
        database.create_function("first_revision", 0, lambda: first)
        database.executescript(f"BEGIN; {FORMAT_2}; {FORMAT_3}")
        for mark in [*_tags(database), *_removals(database)]:
            Marks(database).put(mark)
        with suppress(sqlite3.DatabaseError):  # `check` reports a damaged file
            database.executemany("INSERT INTO uploads VALUES (?)", ([one] for one in Previews(folder).digests()))
        for statement in ("DROP TABLE tags", "DROP TABLE removals", f"PRAGMA user_version = {catalog.FORMAT}"):
            database.execute(statement)


def _tags(database: sqlite3.Connection) -> list[Mark]:
    """A picture's digest still serves. A text had a hash of another kind, and gets its new one from the next sync."""
    rows = database.execute(
        """SELECT id, tag, content, waiting, coalesce(location, x''), coalesce(stamp, '')
        FROM tags LEFT JOIN documents USING (id) LEFT JOIN sources ON sources.key = source"""
    )
    return [
        Mark(from_column(id), Kind.TAG, from_column(tag), from_column(location), waiting, identity)
        for id, tag, content, waiting, location, stamp in rows
        for identity in [Identity("" if content.startswith("t") else content, "" if waiting else first_file(stamp))]
    ]


def _removals(database: sqlite3.Connection) -> list[Mark]:
    """They had a name and a stamp alone."""
    found = []
    query = "SELECT kind, location, name, stamp FROM removals JOIN sources ON key = source"
    for kind, location, name, stamp in database.execute(query):
        source = Source(kind, from_column(location))
        root, own = ("", fingerprint(stamp)) if kind == "manifest" else (source.root, first_file(stamp))
        found.append(Mark(root + from_column(name), Kind.REMOVED, "", source.location, False, Identity(stamp=own)))
    return found


def migrate_encodings(folder: Path) -> None:
    """Repack format 1's rows, which may stand beside any catalog. It can be repeated at will, so it needs no lock."""
    if not (folder / encodings.FILE).exists():
        return
    with closing(connect(folder / encodings.FILE)) as database:
        if _is_migrated(database):
            return
        database.executescript(encodings.SCHEMA)  # a file whose making was cut short has no table
        for rows in _repacked_batches(database):
            with database:
                database.executemany("UPDATE encodings SET data = ? WHERE key = ?", rows)
        with suppress(sqlite3.OperationalError):  # a read-only file without old rows serves as it is
            database.execute(f"PRAGMA user_version = {encodings.FORMAT}")


def has_old_encodings(folder: Path) -> bool:
    """Whether `migrate_encodings` would change a row."""
    if not (folder / encodings.FILE).exists():
        return False
    with closing(connect(folder / encodings.FILE)) as database:
        return not _is_migrated(database) and any(_repacked_batches(database))


def _is_migrated(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0] >= encodings.FORMAT)


def _repacked_batches(database: sqlite3.Connection) -> Iterator[list[tuple[bytes, bytes]]]:
    """The new data and the key of each old row. A longer key is that of a text read from a picture."""
    query, last = "SELECT rowid, key, data FROM encodings WHERE rowid > ? AND length(key) = 16 ORDER BY 1 LIMIT ?", -1
    while rows := database.execute(query, [last, BATCH]).fetchall():
        last = rows[-1][0]
        yield [(new, key) for _, key, data in rows if (new := _repacked(data))]


def _repacked(data: bytes) -> bytes | None:
    """None if it has the present form, or is damaged.

    Format 1 kept a text as a float16 vector, and a picture as two sizes, such a vector, the patch map and the regions.
    """
    with suppress(ValueError, TypeError, FloatingPointError, struct.error), np.errstate(invalid="raise"):
        width, side, present_side = struct.unpack_from("<3H", data)
        if width and side and (regions_at := 4 + 2 * width + side * side) < len(data):
            patch_map = np.frombuffer(data, "u1", side * side, 4 + 2 * width).reshape(side, side)
            regions = np.frombuffer(data, "i1", offset=regions_at).reshape(REGIONS, -1)
            vector = np.frombuffer(data, "<f2", width, 4)
            return encodings.pack_picture(PictureEncoding(vector, regions, patch_map))
        is_present = len(data) % 2 or (width == 0 and present_side < 256)
        return None if is_present else encodings.pack_text(np.frombuffer(data, "<f2"))
    return None
