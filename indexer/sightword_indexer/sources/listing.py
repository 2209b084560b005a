"""What a look at a source finds."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sightword_engine.documents import Document
from sightword_engine.errors import UnreadableError
from sightword_engine.store.catalog import Source, SourceOptions

Reading = tuple[Document, list[UnreadableError]]  # a document, and the parts of it that could not be read


class Entry(NamedTuple):
    """A document that need not be read while its stamp stays the same."""

    id: str
    stamp: str
    read: Callable[[], Reading]
    names: str = ""
    place: str = ""  # its row in a manifest


@dataclass
class Listing:
    """A source's entries by name, and what could not be listed."""

    source: Source
    options: SourceOptions
    earlier: Mapping[str, str]  # the stamps of the last sync, by name
    removed: Collection[str]  # the names that the user took out
    moved_from: Source | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    failures: list[UnreadableError] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)  # a name that starts so may still exist behind a failure
    empty_folders: list[str] = field(default_factory=list)
    within_pages: set[str] = field(default_factory=set)  # pictures that belong to a page
    ignored: Counter[str] = field(default_factory=Counter)  # files by extension
    hints: dict[str, None] = field(default_factory=dict)  # advice for the user, each said once


def file_stamp(path: str) -> str:
    """Changes whenever the file's content or permissions do."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns} {status.st_ctime_ns}"


def fingerprint(stamp: str) -> str:
    """The part of a stamp that stays the same when its file or its manifest moves."""
    return stamp.partition(" ")[0]
