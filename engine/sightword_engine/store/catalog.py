"""The catalog: an index's documents, and the truth from which the rest is derived."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders import EncoderChoice
from sightword_engine.errors import SightwordError
from sightword_engine.store.database import connect, from_column, to_column
from sightword_engine.store.records import Record
from sightword_engine.store.reports import Problem
from sightword_engine.store.tags import OF_DOCUMENT, Tags

FORMAT = 2  # it added the tags, and a smaller form of encodings. The first writer raises an index to it
FILE = "catalog.sqlite"
SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (encoder_name BLOB, encoder_key TEXT, last_revision INTEGER);
CREATE TABLE sources (key INTEGER PRIMARY KEY, kind TEXT, location BLOB UNIQUE, options TEXT DEFAULT '{{}}');
CREATE TABLE documents (
    key INTEGER PRIMARY KEY,
    revision INTEGER UNIQUE,  -- new with every change: this is what a segment holds
    id BLOB UNIQUE,
    source INTEGER REFERENCES sources,
    name BLOB,                -- within its source: a relative path, or a row's id
    stamp TEXT,               -- changes when its files do
    body BLOB
);
CREATE TABLE removals (source INTEGER, name BLOB, stamp TEXT, PRIMARY KEY (source, name));
CREATE TABLE problems (source INTEGER, name BLOB, stamp TEXT, place BLOB, cause BLOB, PRIMARY KEY (source, name));
INSERT INTO sources (key, kind, location) VALUES (0, 'add', x'');
"""
RECORDS = f"SELECT id, body, kind, location, {OF_DOCUMENT} FROM documents JOIN sources ON sources.key = source"


@dataclass(frozen=True)
class Source:
    """Where documents come from: a `folder`, a `file`, a `manifest`, or calls to `add`."""

    kind: str
    location: str

    def __str__(self) -> str:
        return self.location or "Index.add"

    @property
    def root(self) -> str:
        """The folder that its paths are relative to, with a closing separator."""
        folder = self.location if self.kind == "folder" else os.path.dirname(self.location)
        return folder and os.path.join(folder, "")

    @property
    def top(self) -> str:
        """The name of that folder, with a closing separator."""
        return os.path.basename(self.root.rstrip(os.sep)) + os.sep


@dataclass(frozen=True)
class SourceOptions:
    """How a source is read. They are remembered from one sync to the next."""

    exclude: Sequence[str] = field(default_factory=list)
    columns: Mapping[str, str] = field(default_factory=dict)
    ocr: bool = False


ADDED = Source("add", "")


class Catalog:
    """One connection. Changes become durable on `commit`."""

    def __init__(self, folder: Path, *, writing: bool = False) -> None:
        if not (folder / FILE).is_file():
            raise SightwordError(f"There is no index in {folder}. Make one with: sightword index FOLDER")
        self._database = connect(folder / FILE)
        try:
            (found,) = self._database.execute("PRAGMA user_version").fetchone()
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:
            found = 0
        if not 1 <= found <= FORMAT:
            self.close()
            if found < 1:
                raise sqlite3.DatabaseError(f"{FILE} is not a catalog")
            raise SightwordError(f"{folder} has format {found}, and this release reads {FORMAT}. Upgrade Sightword.")
        self.format, self.tags = FORMAT if writing else found, Tags(self._database, writing=writing)
        if self.format != found:
            self._database.execute(f"PRAGMA user_version = {FORMAT}")

    @staticmethod
    def create(folder: Path, encoder: EncoderChoice) -> None:
        """Make an empty catalog. It appears whole or not at all."""
        draft = folder / f"{FILE}.draft"
        draft.unlink(missing_ok=True)
        with closing(connect(draft, SCHEMA)) as database, database:
            database.execute("INSERT INTO settings VALUES (?, ?, 0)", [to_column(encoder.name), encoder.key])
        draft.rename(folder / FILE)

    def close(self) -> None:
        """Close, dropping what is not committed."""
        self._database.close()

    def commit(self) -> None:
        """Make the changes so far durable."""
        self._database.commit()

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM documents").fetchone()[0])

    def encoder(self) -> EncoderChoice:
        """The encoder that the index was made with."""
        name, key = self._database.execute("SELECT encoder_name, encoder_key FROM settings").fetchone()
        return EncoderChoice(from_column(name), key)

    def known_sources(self) -> list[Source]:
        """Every source that has been synced."""
        rows = self._database.execute("SELECT kind, location FROM sources WHERE key")
        return [Source(kind, from_column(location)) for kind, location in rows]

    def sources(self) -> dict[Source, int]:
        """How many documents each source has."""
        rows = self._database.execute(
            "SELECT kind, location, count(*) FROM documents JOIN sources ON sources.key = source GROUP BY source"
        )
        counts = {Source(kind, from_column(location)): count for kind, location, count in rows}
        return dict.fromkeys(self.known_sources(), 0) | counts

    def owner(self, id: str) -> Source | None:
        """The source of a document, if there is such a document."""
        row = self._database.execute(f"{RECORDS} WHERE id = ?", [to_column(id)]).fetchone()
        return Source(row[2], from_column(row[3])) if row else None

    def get(self, id: str) -> Record | None:
        """One document."""
        row = self._database.execute(f"{RECORDS} WHERE id = ?", [to_column(id)]).fetchone()
        return _record(*row) if row else None

    def revisions(self) -> Array:
        """The revision of every document, ascending."""
        return self._numbers("SELECT revision FROM documents ORDER BY revision")

    def revisions_by_id(self) -> Array:
        """The same in order of id, which does not depend on the order in which documents came."""
        return self._numbers("SELECT revision FROM documents ORDER BY id")

    def records(self, revisions: Array, *, tagged: bool = True) -> Iterator[Record]:
        """The documents at these revisions; unless `tagged`, as their sources gave them."""
        for revision in revisions.tolist():
            row = self._database.execute(f"{RECORDS} WHERE revision = ?", [revision]).fetchone()
            yield _record(*(row if tagged else row[:-1]))

    def touch(self, id: str) -> None:
        """Give a document a new revision, so that it is published again with its tags as they are now."""
        execute, latest = self._database.execute, "(SELECT last_revision FROM settings)"
        execute("UPDATE settings SET last_revision = last_revision + 1")
        execute(f"UPDATE documents SET revision = {latest} WHERE id = ?", [to_column(id)])
        execute(f"UPDATE tags SET revision = {latest} WHERE id = ? AND NOT waiting", [to_column(id)])

    def stamps(self, source: Source) -> dict[str, str]:
        """The stamp of each of a source's documents, by name."""
        return self._stamps("documents", source)

    def put(self, source: Source, name: str, stamp: str, record: Record) -> bool:
        """Add or replace a document, and say whether more than its stamp changed."""
        execute, id, body = (
            self._database.execute,
            to_column(record.document.id),
            to_column(record.to_json(source.root, source.top)),
        )
        if execute("UPDATE documents SET stamp = ? WHERE id = ? AND body = ?", [stamp, id, body]).rowcount:
            return False
        execute("UPDATE settings SET last_revision = last_revision + 1")
        execute(
            """INSERT INTO documents VALUES (NULL, (SELECT last_revision FROM settings), ?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE
            SET revision = excluded.revision, stamp = excluded.stamp, body = excluded.body""",
            [id, self._key(source), to_column(name), stamp, body],
        )
        return True

    def drop(self, source: Source, names: set[str]) -> None:
        """Delete documents that their source no longer has."""
        if names:
            rows = self._database.execute("SELECT key, name FROM documents WHERE source = ?", [self._key(source)])
            keys = [(key,) for key, name in rows if from_column(name) in names]
            self._database.executemany("DELETE FROM documents WHERE key = ?", keys)

    def remove(self, id: str) -> bool:
        """Delete a document and keep later syncs from bringing it back. Says whether there was one."""
        self._database.execute(
            "INSERT OR IGNORE INTO removals SELECT source, name, stamp FROM documents WHERE id = ? AND source",
            [to_column(id)],
        )
        self._database.execute("DELETE FROM tags WHERE id = ?", [to_column(id)])
        return self._database.execute("DELETE FROM documents WHERE id = ?", [to_column(id)]).rowcount > 0

    def removals(self, source: Source) -> dict[str, str]:
        """The last stamp of each document that the user removed from a source, by name."""
        return self._stamps("removals", source)

    def forget_removals(self, source: Source) -> None:
        """Let a sync bring back what the user removed."""
        self._database.execute("DELETE FROM removals WHERE source = ?", [self._key(source)])

    def problems(self) -> list[Problem]:
        """Everything that the last sync of each source skipped."""
        rows = self._database.execute("SELECT place, cause FROM problems ORDER BY place")
        return [Problem(from_column(place), from_column(cause)) for place, cause in rows]

    def problem_stamps(self, source: Source) -> dict[str, str]:
        """The stamp that each skipped entry of a source had, by name."""
        return self._stamps("problems", source)

    def put_problem(self, source: Source, name: str, stamp: str, problem: Problem) -> None:
        """Note that an entry was skipped."""
        row = [self._key(source), to_column(name), stamp, to_column(problem.place), to_column(problem.cause)]
        self._database.execute("INSERT OR REPLACE INTO problems VALUES (?, ?, ?, ?, ?)", row)

    def drop_problems(self, source: Source, names: Iterable[str]) -> None:
        """Forget entries that have changed or gone since they were skipped."""
        key = self._key(source)
        rows = [(key, to_column(name)) for name in names]
        self._database.executemany("DELETE FROM problems WHERE source = ? AND name = ?", rows)

    def options(self, source: Source) -> SourceOptions:
        """Those of the source's last sync."""
        row = self._database.execute("SELECT options FROM sources WHERE key = ?", [self._key(source)]).fetchone()
        return SourceOptions(**json.loads(row[0])) if row else SourceOptions()

    def put_source(self, source: Source, options: SourceOptions) -> None:
        """Add a source, or change its options."""
        self._database.execute(
            """INSERT INTO sources VALUES (NULL, ?, ?, ?)
            ON CONFLICT (location) DO UPDATE SET kind = excluded.kind, options = excluded.options
            WHERE kind != excluded.kind OR options != excluded.options""",
            [source.kind, to_column(source.location), json.dumps(asdict(options))],
        )

    def move_source(self, old: Source, new: Source) -> None:
        """Point a source at another place. Ids that are paths follow it."""
        execute, key = self._database.execute, self._key(old)
        self.drop_source(new)
        execute("UPDATE sources SET location = ? WHERE key = ?", [to_column(new.location), key])
        execute("DELETE FROM problems WHERE source = ?", [key])
        rows = execute("SELECT key, id, name FROM documents WHERE source = ?", [key]).fetchall()
        (last,) = execute("SELECT last_revision FROM settings").fetchone()
        old_root, new_root = to_column(old.root), to_column(new.root)
        moved = (
            (new_root + name if id == old_root + name else id, revision, document)
            for revision, (document, id, name) in enumerate(rows, last + 1)
        )
        self._database.executemany("UPDATE documents SET id = ?, revision = ? WHERE key = ?", moved)
        if new.kind == "file":  # it may have been renamed too, so its next sync reads it anew
            renamed = [to_column(new.location), to_column(os.path.basename(new.location)), key]
            execute("UPDATE documents SET id = ?, name = ?, stamp = '' WHERE source = ?", renamed)
        execute("UPDATE settings SET last_revision = ?", [last + len(rows)])

    def drop_source(self, source: Source) -> None:
        """Forget a source and all that came from it."""
        for table, column in (
            ("documents", "source"),
            ("removals", "source"),
            ("problems", "source"),
            ("sources", "key"),
        ):
            self._database.execute(f"DELETE FROM {table} WHERE {column} = ?", [self._key(source)])

    def replace(self, record: Record) -> None:
        """Change a document in place. Its next sync reads it anew."""
        if source := self.owner(record.document.id):
            self.put(source, "", "", record)

    def _stamps(self, table: str, source: Source) -> dict[str, str]:
        rows = self._database.execute(f"SELECT name, stamp FROM {table} WHERE source = ?", [self._key(source)])
        return {from_column(name): stamp for name, stamp in rows}

    def _key(self, source: Source) -> int | None:
        row = self._database.execute(
            "SELECT key FROM sources WHERE location = ?", [to_column(source.location)]
        ).fetchone()
        return int(row[0]) if row else None

    def _numbers(self, query: str) -> Array:
        return np.fromiter((number for (number,) in self._database.execute(query)), "i8")


def _record(id: bytes, body: bytes, kind: str, location: bytes, tags: str | None = None) -> Record:
    source = Source(kind, from_column(location))
    record = Record.from_json(from_column(id), from_column(body), source.root, source.top)
    if not tags:
        return record
    own = record.document.tags
    given = (from_column(bytes.fromhex(tag)) for tag in tags.split(","))
    new = sorted(tag for tag in given if tag.casefold() not in map(str.casefold, own))
    return replace(record, document=replace(record.document, tags=[*own, *new]))
