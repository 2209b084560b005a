"""What the user said of a file or a row: a tag, or a removal. It is a table of the catalog."""

import sqlite3
from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

from sightword_engine.store.database import from_column, to_column

SCHEMA = """
CREATE TABLE marks (
    id BLOB, kind TEXT, tag BLOB, source BLOB, waiting INTEGER, content TEXT, stamp TEXT, inode TEXT, sketch BLOB,
    PRIMARY KEY (id, kind, tag, waiting, content)
);
"""
TAGS_OF_DOCUMENT = """(SELECT group_concat(hex(tag)) FROM marks
    WHERE marks.id = documents.id AND marks.kind = 'tag' AND NOT waiting)"""


class Kind(StrEnum):
    """What a mark says."""

    TAG = auto()
    REMOVED = auto()  # it stays out, and so does a new copy of it
    KEPT = auto()  # it stays in, though a copy of it was removed


class Identity(NamedTuple):
    """By what a file or a row is known again. A part that is not known is empty."""

    content: str = ""  # a hash; of a picture, its digest
    stamp: str = ""
    inode: str = ""
    sketch: bytes = b""  # of a text, to tell an edited one from another


class Mark(NamedTuple):
    """While it is `waiting`, its file has not been found, and `id` is where that was last seen."""

    id: str
    kind: Kind
    tag: str
    source: str  # its location
    waiting: bool
    identity: Identity


class Marks:
    """The table. Whoever changes a tag must also touch its document."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._execute = database.execute

    def put(self, mark: Mark) -> None:
        """Add a mark."""
        self._execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", _row(mark))

    def delete(self, mark: Mark) -> None:
        """Delete a mark."""
        query = "DELETE FROM marks WHERE (id, kind, tag, source, waiting, content) = (?, ?, ?, ?, ?, ?)"
        self._execute(query, _row(mark)[:6])

    def all(self) -> list[Mark]:
        """Every mark."""
        return self._marks("1")

    def of_kind(self, kind: Kind) -> list[Mark]:
        """Every mark of one kind."""
        return self._marks("kind = ?", kind)

    def on(self, id: str) -> list[Mark]:
        """Those that a file or a row has now."""
        return self._marks("id = ? AND NOT waiting", to_column(id))

    def has_any(self, id: str) -> bool:
        """Whether a mark is on it, or waits for it."""
        return bool(self._marks("id = ?", to_column(id)))

    def tags(self, *, waiting: bool) -> list[Mark]:
        """Those that a document has; or those that none has, since their file is lost, unreadable or left out."""
        return self._marks("kind = 'tag' AND (waiting OR id NOT IN (SELECT id FROM documents)) = ?", waiting)

    def names_since(self, revision: int) -> list[str]:
        """The tags of the documents that have changed since."""
        changed = "(SELECT revision FROM documents WHERE documents.id = marks.id) > ?"
        return list(by_name(self._marks(f"kind = 'tag' AND NOT waiting AND {changed}", revision)))

    def _marks(self, condition: str, *values: str | bytes | int) -> list[Mark]:
        rows = self._execute(f"SELECT * FROM marks WHERE {condition} ORDER BY tag, id", values)
        return [
            Mark(from_column(id), Kind(kind), from_column(tag), from_column(source), bool(waiting), Identity(*identity))
            for id, kind, tag, source, waiting, *identity in rows
        ]


def by_name(tags: Iterable[Mark]) -> dict[str, list[str]]:
    """The ids that have each tag."""
    ids: dict[str, list[str]] = {}
    for mark in tags:
        ids.setdefault(mark.tag, []).append(mark.id)
    return ids


def _row(mark: Mark) -> list[str | bytes | int]:
    return [to_column(mark.id), mark.kind, to_column(mark.tag), to_column(mark.source), mark.waiting, *mark.identity]
