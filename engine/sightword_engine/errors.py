"""Expected failures."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class SightwordError(Exception):
    """An expected failure. Its message names the cause and the next step."""


class UnreadableError(SightwordError):
    """One file or row cannot be used. A sync skips it and goes on."""

    def __init__(self, place: object, cause: str) -> None:
        super().__init__(f"{place}: {cause}")
        self.place = str(place)
        self.cause = cause


@contextmanager
def blamed_on(place: object) -> Iterator[None]:
    """Whatever goes wrong while `place` is read costs only `place`."""
    try:
        yield
    except SightwordError:
        raise
    except MemoryError as error:
        raise UnreadableError(place, "there is not enough memory for it; shrink it, or exclude it") from error
    except Exception as error:
        cause = f"it could not be read ({type(error).__name__}: {error}); save it anew, or exclude it"
        raise UnreadableError(place, cause) from error


@contextmanager
def storage_errors(folder: Path) -> Iterator[None]:
    """Turn what a disk or SQLite can raise into a message about `folder`."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SightwordError(f"Cannot use {folder}: {cause}. Check its permissions and the free space.") from error
    except sqlite3.DatabaseError as error:
        raise SightwordError(
            f"The index {folder} is damaged: {error}. Run `sightword check`. If that cannot read the catalog, "
            "restore a backup, or move catalog.sqlite away and sync again: the encodings are kept."
        ) from error
