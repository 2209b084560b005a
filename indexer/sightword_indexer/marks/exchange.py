"""Tags as rows, which another index can take over wherever its files are."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.io.rows import Row, Rows, read_rows, split_row
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.marks import Identity, Kind, Mark
from sightword_engine.store.sources import Source
from sightword_engine.store.stamps import file_size
from sightword_indexer.marks.items import Copies, Item, paired, steps_of
from sightword_indexer.marks.tagging import attach, checked_name, spellings
from sightword_indexer.validation import read_tags

KEYS = ("id", "tags", "content", "size", "waiting")


def export_tags(catalog: Catalog) -> list[Row]:
    """A row for each tagged document, and for each file that a tag waits for."""
    rows: dict[tuple[str, bool, str], dict[str, Any]] = {}
    for mark in catalog.marks.of_kind(Kind.TAG):
        content, size = mark.identity.content, file_size(mark.identity.stamp)
        more = {key: value for key, value in zip(KEYS[2:], (content, size, mark.waiting), strict=True) if value}
        row = rows.setdefault((mark.id, mark.waiting, content * mark.waiting), {"id": mark.id, "tags": [], **more})
        row["tags"].append(mark.tag)
    return [rows[key] for key in sorted(rows)]


def rows_of(export: Iterable[Mapping[str, Any]] | str | os.PathLike[str]) -> Rows:
    """Those of a file, or of `export_tags`."""
    if isinstance(export, str | os.PathLike):
        return read_rows(os.fspath(export), KEYS)
    return ((f"Row {number}", dict(row)) for number, row in enumerate(export, 1))


def import_tags(catalog: Catalog, rows: Rows) -> None:
    """Give each row's tags to the document with its content, or else with its path. The others wait."""
    known, sources, taken = spellings(catalog), catalog.known_sources(), dict[str, str]()
    marks = [mark._replace(tag=known.setdefault(mark.tag.casefold(), mark.tag)) for mark in _marks(rows)]
    copies = Copies.indexed(catalog)
    found = paired(marks, lambda mark: copies.of(mark.identity), taken)
    for mark in marks:
        if item := found.get(mark) or next(chain(copies.of(mark.identity), _namesakes(mark, sources, catalog)), None):
            attach(catalog, item, mark.tag)
        else:
            catalog.marks.put(mark._replace(waiting=True))


def _marks(rows: Rows) -> Iterator[Mark]:
    for place, row in rows:
        if isinstance(row, UnreadableError):
            raise row
        known = split_row(row, KEYS)[0]
        if known.get("id") in (None, "") or "tags" not in known:
            raise UnreadableError(place, 'write each row as {"id": "a.jpg", "tags": ["Bella"]}')
        size, is_waiting = str(known.get("size", "")), str(known.get("waiting")).lower() == "true"
        identity = Identity(str(known.get("content") or ""), f"{size}:0 0" * bool(re.fullmatch("[0-9]{1,18}", size)))
        for name in read_tags(known["tags"], place):
            try:
                yield Mark(str(known["id"]), Kind.TAG, checked_name(name), "", is_waiting, identity)
            except SightwordError as error:
                raise UnreadableError(place, str(error)) from error


def _namesakes(mark: Mark, sources: Iterable[Source], catalog: Catalog) -> Iterator[Item]:
    """The document with its id; then those whose path within their source is how its id ends, longest first.

    Cameras give many pictures one name, so another picture under such a path does not count.
    """
    if (item := Item.indexed(mark.id, catalog)) and not (mark.waiting and item.is_file and mark.identity.content):
        yield item
    steps = [] if mark.waiting else steps_of(mark.id)
    for start in range(len(steps)):
        for source in sources:
            item = Item.indexed(os.path.join(source.root, *steps[start:]), catalog)
            if item and not (item.is_picture and mark.identity.content):
                yield item
