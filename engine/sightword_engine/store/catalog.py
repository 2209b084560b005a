"""The catalog: an index's documents, and the truth from which the rest is derived."""

import json
import os
import secrets
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.sentence import TextModelChoice
from sightword_engine.errors import SightwordError
from sightword_engine.store import marks
from sightword_engine.store.database import connect, from_column, to_column
from sightword_engine.store.marks import TAGS_OF_DOCUMENT, Marks
from sightword_engine.store.records import Record
from sightword_engine.store.reports import Problem
from sightword_engine.store.sources import Excluded, Source, SourceOptions, SourceState
from sightword_engine.store.stamps import file_size

FORMAT = 3
FILE = "catalog.sqlite"
SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (
    encoder_name BLOB, encoder_key TEXT, last_revision INTEGER,
    text_model_name BLOB, text_model_key TEXT  -- if the user has chosen one
);
CREATE TABLE sources (
    key INTEGER PRIMARY KEY, kind TEXT, location BLOB UNIQUE, options TEXT DEFAULT '{{}}', state TEXT DEFAULT '{{}}',
    removed INTEGER DEFAULT 0  -- then it has no documents, and its options and marks are kept until `learn`
);
CREATE TABLE documents (
    key INTEGER PRIMARY KEY,
    revision INTEGER UNIQUE,  -- new with every change: this is what a segment holds
    id BLOB UNIQUE,
    source INTEGER REFERENCES sources,
    name BLOB,                -- within its source: a relative path, or a row's id
    stamp TEXT,               -- changes when its files do
    body BLOB,
    size INTEGER              -- of its file, by which copies are found
);
CREATE INDEX sizes ON documents (size) WHERE size NOT NULL;
CREATE TABLE problems (source INTEGER, name BLOB, stamp TEXT, place BLOB, cause BLOB, PRIMARY KEY (source, name));
CREATE TABLE uploads (digest TEXT PRIMARY KEY);  -- the pictures that have a preview
{marks.SCHEMA}
INSERT INTO sources (key, kind, location) VALUES (0, 'add', x'');
"""
DOCUMENTS = "documents JOIN sources ON sources.key = source"
RECORDS = f"SELECT id, body, kind, location, {TAGS_OF_DOCUMENT} FROM {DOCUMENTS}"


class OldFormatError(SightwordError):
    """The index must first be migrated."""


def first_revision(last: int) -> int:
    """Where a writer starts counting. A catalog that was restored or copied must not use a number again."""
    return max(last, time.time_ns()) + secrets.randbelow(1 << 24)


def format_of(database: sqlite3.Connection, folder: Path) -> int:
    """That of a catalog which this release can open."""
    found: int = database.execute("PRAGMA user_version").fetchone()[0]
    if found < 1:
        raise sqlite3.DatabaseError(f"{FILE} is not a catalog")
    if found > FORMAT:
        raise SightwordError(f"{folder} has format {found}, and this release reads {FORMAT}. Upgrade Sightword.")
    return found


class Catalog:
    """One connection. Changes become durable on `commit`."""

    def __init__(self, folder: Path) -> None:
        if not (folder / FILE).is_file():
            raise SightwordError(f"There is no index in {folder}. Make one with: sightword index FOLDER")
        self._database = connect(folder / FILE)
        try:
            if format_of(self._database, folder) < FORMAT:
                raise OldFormatError(f"{folder} is of an earlier release. Run: sightword check")
        except Exception:
            self.close()
            raise
        self._execute, self.marks = self._database.execute, Marks(self._database)
        self._revision = 0  # the last that this connection gave out

    @staticmethod
    def create(folder: Path, encoder: EncoderChoice) -> None:
        """Make an empty catalog. It appears whole or not at all."""
        draft = folder / f"{FILE}.draft"
        draft.unlink(missing_ok=True)
        with closing(connect(draft, SCHEMA)) as database, database:
            database.execute(
                "INSERT INTO settings VALUES (?, ?, 0, NULL, NULL)", [to_column(encoder.name), encoder.key]
            )
        draft.rename(folder / FILE)

    def close(self) -> None:
        """Close, dropping what is not committed."""
        self._database.close()

    def commit(self) -> None:
        """Make the changes so far durable."""
        if self._revision:
            self._execute("UPDATE settings SET last_revision = ?1 WHERE last_revision < ?1", [self._revision])
        self._database.commit()

    def encoder(self) -> EncoderChoice:
        """The encoder that the index was made with."""
        if not (row := self._execute("SELECT encoder_name, encoder_key FROM settings").fetchone()):
            raise sqlite3.DatabaseError(f"{FILE} names no encoder")
        return EncoderChoice(from_column(row[0]), row[1])

    def text_model(self) -> TextModelChoice | None:
        """The one that the user has chosen."""
        name, key = self._execute("SELECT text_model_name, text_model_key FROM settings").fetchone()
        return TextModelChoice(from_column(name), key) if key else None

    def choose_text_model(self, choice: TextModelChoice) -> None:
        """For all passages, from the next fit on."""
        self._execute(
            "UPDATE settings SET text_model_name = ?, text_model_key = ?", [to_column(choice.name), choice.key]
        )

    def revision(self) -> int:
        """Rises with every committed change to the documents."""
        query = "SELECT max(last_revision, (SELECT coalesce(max(revision), 0) FROM documents)) FROM settings"
        return int(self._execute(query).fetchone()[0])

    # Documents

    def __len__(self) -> int:
        return int(self._execute("SELECT count(*) FROM documents").fetchone()[0])

    def get(self, id: str, *, tagged: bool = True) -> Record | None:
        """One document; unless `tagged`, as its source gave it."""
        row = self._execute(f"{RECORDS} WHERE id = ?", [to_column(id)]).fetchone()
        return _record(*(row if tagged else row[:-1])) if row else None

    def origin(self, id: str) -> tuple[Source, str] | None:
        """The source and the stamp of a document, if there is such a document."""
        row = self._execute(f"SELECT kind, location, stamp FROM {DOCUMENTS} WHERE id = ?", [to_column(id)]).fetchone()
        return (Source(row[0], from_column(row[1])), row[2]) if row else None

    def ids_of_size(self, size: int | None) -> list[str]:
        """The documents whose file has this size."""
        return [from_column(id) for (id,) in self._execute("SELECT id FROM documents WHERE size = ?", [size])]

    def revisions(self) -> Array:
        """The revision of every document, ascending."""
        return self._numbers("SELECT revision FROM documents ORDER BY revision")

    def revisions_by_id(self) -> Array:
        """The same in order of id, which does not depend on the order in which documents came."""
        return self._numbers("SELECT revision FROM documents ORDER BY id")

    def records(self, revisions: Array, *, tagged: bool = True) -> Iterator[Record]:
        """The documents at these revisions."""
        for revision in revisions.tolist():
            row = self._execute(f"{RECORDS} WHERE revision = ?", [revision]).fetchone()
            yield _record(*(row if tagged else row[:-1]))

    def stamps(self, source: Source) -> dict[str, str]:
        """The stamp of each of a source's documents, by name."""
        return self._stamps("documents", source)

    def put(self, source: Source, name: str, stamp: str, record: Record) -> bool:
        """Add or replace a document, and say whether more than its stamp changed."""
        id, body = to_column(record.document.id), to_column(record.to_json(source.root, source.top))
        same = "UPDATE documents SET stamp = ?, size = ? WHERE id = ? AND body = ?"
        if self._execute(same, [stamp, file_size(stamp), id, body]).rowcount:
            return False
        self._execute(
            """INSERT INTO documents VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7)
            ON CONFLICT (id) DO UPDATE SET revision = ?1, stamp = ?5, body = ?6, size = ?7""",
            [self._next_revision(), id, self._key(source), to_column(name), stamp, body, file_size(stamp)],
        )
        return True

    def touch(self, id: str) -> None:
        """Give a document a new revision, so that it is published again with its tags as they are now."""
        self._execute("UPDATE documents SET revision = ? WHERE id = ?", [self._next_revision(), to_column(id)])

    def delete(self, id: str) -> None:
        """Delete a document."""
        self._next_revision()
        self._execute("DELETE FROM documents WHERE id = ?", [to_column(id)])

    def ids(self, source: Source, names: Collection[str]) -> list[str]:
        """Of a source's documents that have these names."""
        rows = self._execute("SELECT id, name FROM documents WHERE source = ?", [self._key(source)]) if names else []
        return [from_column(id) for id, name in rows if from_column(name) in names]

    def delete_unreadable(self) -> int:
        """Delete the rows that damage has made nonsense of, and count them."""
        keys = []
        query = (
            "SELECT documents.key, id, body, kind, location FROM documents LEFT JOIN sources ON sources.key = source"
        )
        for key, *row in self._execute(query):
            try:
                _record(*row)
            except (ValueError, TypeError, AttributeError):
                keys.append([key])
                self._next_revision()
        self._database.executemany("DELETE FROM documents WHERE key = ?", keys)
        return len(keys)

    # Sources

    def known_sources(self, *, removed: bool = False) -> list[Source]:
        """Every source that has been synced; or those that have been removed since."""
        rows = self._execute("SELECT kind, location FROM sources WHERE key AND removed = ?", [removed])
        return [Source(kind, from_column(location)) for kind, location in rows]

    def sources(self) -> dict[Source, int]:
        """How many documents each source has."""
        rows = self._execute(f"SELECT kind, location, count(*) FROM {DOCUMENTS} GROUP BY source")
        counts = {Source(kind, from_column(location)): count for kind, location, count in rows}
        return dict.fromkeys(self.known_sources(), 0) | counts

    def options(self, source: Source) -> SourceOptions:
        """Those of the source's last sync."""
        return SourceOptions(**json.loads(self._of_source("options", source)))

    def state(self, source: Source) -> SourceState:
        """What that sync saw."""
        state = json.loads(self._of_source("state", source))
        return SourceState(**state | {"excluded": [Excluded(**one) for one in state.get("excluded", [])]})

    def put_source(self, source: Source, options: SourceOptions, state: SourceState, *, removed: bool = False) -> None:
        """Add a source, or change it."""
        self._execute(
            """INSERT INTO sources VALUES (NULL, ?1, ?2, ?3, ?4, ?5) ON CONFLICT (location) DO UPDATE
            SET (kind, options, state, removed) = (?1, ?3, ?4, ?5)
            WHERE (kind, options, state, removed) != (?1, ?3, ?4, ?5)""",
            [source.kind, to_column(source.location), json.dumps(asdict(options)), json.dumps(asdict(state)), removed],
        )

    def move_source(self, old: Source, new: Source) -> None:
        """Point a source at a place that is none yet. Ids that are paths follow it."""
        key, old_root, new_root = self._key(old), to_column(old.root), to_column(new.root)
        self._execute("UPDATE sources SET location = ? WHERE key = ?", [to_column(new.location), key])
        self._execute("DELETE FROM problems WHERE source = ?", [key])
        rows = self._execute("SELECT key, id, name FROM documents WHERE source = ?", [key]).fetchall()
        moved = (
            (new_root + name if id == old_root + name else id, self._next_revision(), row) for row, id, name in rows
        )
        self._database.executemany("UPDATE documents SET id = ?, revision = ? WHERE key = ?", list(moved))
        if new.kind == "file":  # it may have been renamed too, so its next sync reads it anew
            renamed = [to_column(new.location), to_column(os.path.basename(new.location)), key]
            self._execute("UPDATE documents SET id = ?, name = ?, stamp = '' WHERE source = ?", renamed)

    def delete_source(self, source: Source) -> None:
        """With its documents, but not its marks."""
        self._next_revision()
        for table, column in (("documents", "source"), ("problems", "source"), ("sources", "key")):
            self._execute(f"DELETE FROM {table} WHERE {column} = ?", [self._key(source)])

    # Skipped files

    def problems(self) -> list[Problem]:
        """Everything that the last sync of each source skipped."""
        rows = self._execute("SELECT place, cause FROM problems ORDER BY place")
        return [Problem(from_column(place), from_column(cause)) for place, cause in rows]

    def problem_stamps(self, source: Source) -> dict[str, str]:
        """The stamp that each skipped entry of a source had, by name."""
        return self._stamps("problems", source)

    def put_problem(self, source: Source, name: str, stamp: str, problem: Problem) -> None:
        """Note that an entry was skipped."""
        row = [self._key(source), to_column(name), stamp, to_column(problem.place), to_column(problem.cause)]
        self._execute("INSERT OR REPLACE INTO problems VALUES (?, ?, ?, ?, ?)", row)

    def drop_problems(self, source: Source, names: Iterable[str]) -> None:
        """Forget entries that have changed or gone since they were skipped."""
        key = self._key(source)
        rows = [(key, to_column(name)) for name in names]
        self._database.executemany("DELETE FROM problems WHERE source = ? AND name = ?", rows)

    # Uploads

    def uploads(self) -> set[str]:
        """The digests of the pictures that should have a preview."""
        return {digest for (digest,) in self._execute("SELECT digest FROM uploads")}

    def put_uploads(self, digests: Iterable[str]) -> None:
        """Note that these have one."""
        self._database.executemany("INSERT OR IGNORE INTO uploads VALUES (?)", ([digest] for digest in digests))

    def drop_uploads(self, digests: Iterable[str]) -> None:
        """Or have it no longer."""
        self._database.executemany("DELETE FROM uploads WHERE digest = ?", ([digest] for digest in digests))

    def _next_revision(self) -> int:
        self._revision = (self._revision or first_revision(self.revision())) + 1
        return self._revision

    def _stamps(self, table: str, source: Source) -> dict[str, str]:
        rows = self._execute(f"SELECT name, stamp FROM {table} WHERE source = ?", [self._key(source)])
        return {from_column(name): stamp for name, stamp in rows}

    def _key(self, source: Source) -> int | None:
        row = self._execute("SELECT key FROM sources WHERE location = ?", [to_column(source.location)]).fetchone()
        return int(row[0]) if row else None

    def _of_source(self, column: str, source: Source) -> str:
        row = self._execute(f"SELECT {column} FROM sources WHERE key = ?", [self._key(source)]).fetchone()
        return str(row[0]) if row else "{}"

    def _numbers(self, query: str) -> Array:
        return np.fromiter((number for (number,) in self._execute(query)), "i8")


def _record(id: bytes, body: bytes, kind: str, location: bytes, tags: str | None = None) -> Record:
    source = Source(kind, from_column(location))
    record = Record.from_json(from_column(id), from_column(body), source.root, source.top)
    if not tags:
        return record
    own = record.document.tags
    given = {from_column(bytes.fromhex(tag)) for tag in tags.split(",")}
    new = sorted(tag for tag in given if tag.casefold() not in map(str.casefold, own))
    return replace(record, document=replace(record.document, tags=[*own, *new]))
