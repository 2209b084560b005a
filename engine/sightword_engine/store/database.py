"""The SQLite files of an index: opening, copying and salvaging them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path, PurePath
from typing import Any

BATCH = 1000  # rows that are copied under one lock
PATIENCE = 64  # unreadable rows, after which twice as many are passed over at a time


def connect(path: Path, schema: str | None = None) -> sqlite3.Connection:
    """Open a database, and with a `schema` create it if need be, for its owner alone.

    The rollback journal is kept because, unlike a write-ahead log, it can be read on a read-only disk.
    """
    if schema and not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    database = sqlite3.connect(uri(path.absolute(), "mode=rw"), uri=True, timeout=60, check_same_thread=False)
    database.executescript("PRAGMA trusted_schema = OFF; PRAGMA secure_delete = ON;")
    if schema:
        database.executescript(schema)
    return database


def uri(path: PurePath, query: str) -> str:
    """SQLite takes no host, so that of a Windows share is written as part of the path."""
    place = path.as_uri().removeprefix("file://")
    return f"file://{place if place.startswith('/') else f'//{place}'}?{query}"


def to_column(text: str) -> bytes:
    """Text as SQLite can hold it, even the name of a file that is not UTF-8."""
    return text.encode(errors="surrogatepass")


def from_column(value: bytes) -> str:
    """The inverse of `to_column`."""
    return value.decode(errors="surrogatepass")


def damage(path: Path) -> str:
    """What is wrong with a database, if anything. This reads it whole."""
    try:
        with closing(connect(path)) as database:
            (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        if not _is_damage(error):
            raise
        return str(error)
    return "" if verdict == "ok" else " ".join(verdict.split())


def copy_at_once(source: Path, target: Path) -> None:
    """One state of a database. A writer cannot commit meanwhile."""
    with closing(connect(source)) as old, closing(connect(target, ";")) as new:
        old.backup(new)


def copy_rows(source: Path, target: Path) -> bool:
    """Every row that can be read, a few at a time, so that no writer is held up. Says whether that was all."""
    is_whole = True
    with closing(connect(source)) as old:
        old.execute("PRAGMA writable_schema = ON")  # with which SQLite also reads a file that was cut short
        settings = (
            f"PRAGMA {name} = {old.execute(f'PRAGMA {name}').fetchone()[0]}" for name in ("page_size", "user_version")
        )
        schema = old.execute("SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL").fetchall()
        with closing(connect(target, ";".join([*settings, *(sql for *_, sql in schema)]))) as new, new:
            for table in (name for kind, name, _ in schema if kind == "table"):
                for rows in _batches(old, table):
                    is_whole &= bool(rows)
                    for _, *row in rows:
                        new.execute(f'INSERT OR REPLACE INTO "{table}" VALUES ({", ".join("?" * len(row))})', row)
    return is_whole


def _batches(database: sqlite3.Connection, table: str) -> Iterator[list[Any]]:
    """An empty one stands for rows that cannot be read."""
    last, size, misses = -1, BATCH, 0
    while misses < 40 * PATIENCE:
        try:
            query = f'SELECT rowid, * FROM "{table}" NOT INDEXED WHERE rowid > ? ORDER BY rowid LIMIT ?'
            if not (rows := database.execute(query, [last, size]).fetchall()):
                return
            last, size, misses = max(last + 1, rows[-1][0]), min(2 * size, BATCH), 0
            yield rows
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
            last, size, misses = last + (size == 1) * 2 ** (misses // PATIENCE), 1, misses + 1
            yield []


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    """And not a lock, a permission or a full disk."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF  # text that is not UTF-8 has no code
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
