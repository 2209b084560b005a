"""What a look at a source finds."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sightword_engine.documents import Document
from sightword_engine.errors import UnreadableError
from sightword_engine.store.sources import Source, SourceOptions, SourceState, lies_in

Reading = tuple[Document, list[UnreadableError]]  # a document, and the parts of it that could not be read


class Entry(NamedTuple):
    """A document that need not be read while its stamp stays the same."""

    id: str
    stamp: str
    read: Callable[[], Reading]
    names: str = ""
    place: str = ""  # its row in a manifest
    is_file: bool = True  # whether its id is the path of its file


@dataclass
class Listing:
    """A source's entries by name, and what could not be listed."""

    source: Source
    options: SourceOptions
    earlier: Mapping[str, str] = field(default_factory=dict)  # the stamps of the last sync, by name
    before: SourceState = field(default_factory=SourceState)  # what else that saw
    others: Mapping[Source, SourceState] = field(default_factory=dict)  # the index's other sources
    part: str = ""  # the only folder or file of it that is to be synced

    state: SourceState = field(default_factory=SourceState)
    entries: dict[str, Entry] = field(default_factory=dict)
    pages: dict[str, str] = field(default_factory=dict)  # each with its names
    pictures: dict[str, bool] = field(default_factory=dict)  # that a page may show; and whether a sidecar describes it
    failures: list[UnreadableError] = field(default_factory=list)
    unseen: dict[str, UnreadableError] = field(default_factory=dict)  # places that may have more, and why
    passed_over: set[str] = field(default_factory=set)  # places that are left out, or that are listed elsewhere
    empty_folders: list[str] = field(default_factory=list)
    ignored: Counter[str] = field(default_factory=Counter)  # files by extension
    hints: dict[str, None] = field(default_factory=dict)  # advice for the user, each said once

    def say_once(self, hint: str) -> None:
        """Give a hint, unless it held at the last sync too."""
        self.state.said.append(hint)
        if hint not in self.before.said:
            self.hints[hint] = None

    def would_show(self, name: str) -> bool:
        """Whether it is gone, or left out, if it is not among the entries."""
        places = places_of(name)
        is_seen = self.unseen.keys().isdisjoint(places) or not self.passed_over.isdisjoint(places)
        return is_seen and lies_in(name, self.part)

    def covers(self, location: str, id: str) -> bool:
        """Whether an id of the source at `location` is within what is synced."""
        return location == self.source.location and lies_in(id.removeprefix(self.source.root), self.part)


def places_of(name: str) -> list[str]:
    """The places that it lies in: the whole source, each folder above it, and itself."""
    return ["", *(name[: at + 1] for at, character in enumerate(name) if character == os.sep), name]
