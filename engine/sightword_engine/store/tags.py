"""The tags that a user gave by hand. They are a table of the catalog, which no sync overwrites."""

import sqlite3
from typing import NamedTuple

from sightword_engine.store.database import from_column, to_column

COLUMNS = """(
    id BLOB, tag BLOB,
    content TEXT,      -- by which its document is known again after a move
    revision INTEGER,  -- of that document; or, while `waiting` for it, the newest that was looked at
    waiting INTEGER,
    PRIMARY KEY (id, tag, content)
)"""
OF_DOCUMENT = "(SELECT group_concat(hex(tag)) FROM tags WHERE tags.id = documents.id AND NOT waiting)"


class Tag(NamedTuple):
    """A row of the table."""

    id: str
    tag: str
    content: str
    revision: int
    waiting: bool = False


class Tags:
    """The first writer makes the table. Until then, a reader has an empty one of its own."""

    def __init__(self, database: sqlite3.Connection, *, writing: bool) -> None:
        self._execute = database.execute
        if not self._execute("SELECT 1 FROM sqlite_master WHERE name = 'tags'").fetchone():
            database.executescript(
                f"PRAGMA temp_store = MEMORY; CREATE {'' if writing else 'TEMP'} TABLE tags {COLUMNS}"
            )

    def put(self, tag: Tag) -> None:
        """Add a row."""
        self._execute("INSERT OR REPLACE INTO tags VALUES (?, ?, ?, ?, ?)", [*map(to_column, tag[:2]), *tag[2:]])

    def delete(self, tag: Tag) -> None:
        """Delete a row."""
        self._execute("DELETE FROM tags WHERE (id, tag, content) = (?, ?, ?)", [*map(to_column, tag[:2]), tag.content])

    def all(self) -> list[Tag]:
        """Every row."""
        return self._rows("ORDER BY tag, id")

    def of(self, id: str) -> list[Tag]:
        """Those that a document has."""
        return self._rows("WHERE id = ? AND NOT waiting", to_column(id))

    def unsettled(self) -> list[Tag]:
        """Those whose document has changed or gone."""
        return self._rows("LEFT JOIN documents USING (id) WHERE waiting OR documents.revision IS NOT tags.revision")

    def newer_than(self, revision: int) -> list[str]:
        """The names that were given since."""
        return sorted({row.tag for row in self._rows("WHERE revision > ? AND NOT waiting", revision)})

    def _rows(self, clause: str, *values: bytes | int) -> list[Tag]:
        rows = self._execute(f"SELECT tags.* FROM tags {clause}", values)
        return [Tag(from_column(id), from_column(tag), *rest) for id, tag, *rest in rows]
