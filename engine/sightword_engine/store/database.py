"""Opening the SQLite files of an index."""

import os
import sqlite3
from pathlib import Path


def connect(path: Path, schema: str | None = None) -> sqlite3.Connection:
    """Open a database, and with a `schema` create it if need be, for its owner alone.

    The rollback journal is kept because, unlike a write-ahead log, it can be read on a read-only disk.
    """
    if schema and not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True, timeout=60, check_same_thread=False)
    database.executescript("PRAGMA trusted_schema = OFF; PRAGMA secure_delete = ON;")
    if schema:
        database.executescript(schema)
    return database


def to_column(text: str) -> bytes:
    """Text as SQLite can hold it, even the name of a file that is not UTF-8."""
    return text.encode(errors="surrogatepass")


def from_column(value: bytes) -> str:
    """The inverse of `to_column`."""
    return value.decode(errors="surrogatepass")
