"""Bringing an index of an earlier format to the present one. Nothing else in the project knows the earlier formats.

The derived files need no migration: those of another layout are rebuilt from the catalog.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sightword_engine.store import catalog, marks
from sightword_engine.store.database import connect, from_column
from sightword_engine.store.marks import Identity, Kind, Mark, Marks
from sightword_engine.store.previews import Previews
from sightword_engine.store.sources import Source
from sightword_engine.store.stamps import file_size, fingerprint, first_file

FORMAT_2 = "CREATE TABLE IF NOT EXISTS tags (id, tag, content, revision, waiting)"
FORMAT_3 = f"""
ALTER TABLE sources ADD COLUMN state TEXT DEFAULT '{{}}';
ALTER TABLE sources ADD COLUMN removed INTEGER DEFAULT 0;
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
