"""A manifest: one JSON object for each document."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from sightword_engine.documents import Document
from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.rows import read_rows, resolve_path, split_row
from sightword_engine.store.catalog import Source
from sightword_indexer.sources.listing import Entry, Listing, file_stamp
from sightword_indexer.validation import checked

EXTENSIONS = {".jsonl", ".ndjson", ".json"}
CONTENT_KEYS = ("image", "images", "title", "text", "tags")


def list_manifest(source: Source) -> Listing:
    """Every usable row. A bad one is named by its line."""
    listing = Listing(source)
    places: dict[str, str] = {}
    for place, row in read_rows(source.location):
        try:
            if isinstance(row, UnreadableError):
                raise row
            document = _document(place, row, source.root)
        except UnreadableError as error:
            listing.failures.append(error)
            listing.unseen = [""]  # the row may have stood for any document
            continue
        name = document.id.removeprefix(source.root)
        if name in places:
            cause = f"the id '{document.id}' is also at {places[name]}; give each row its own"
            listing.failures.append(UnreadableError(place, cause))
            continue
        places[name] = place
        stamp = " ".join([_digest(row), *(file_stamp(str(path)) for path in document.pictures)])
        listing.entries[name] = Entry(document.id, stamp, partial(replace, document))
    if listing.failures and not listing.entries:
        raise SightwordError(f"No row of the manifest can be used. The first: {listing.failures[0]}")
    return listing


def _document(place: str, row: dict[str, Any], root: str) -> Document:
    known, fields = split_row(row, ("id", *CONTENT_KEYS))
    if not any(key in known for key in CONTENT_KEYS):
        raise UnreadableError(place, f"it has none of the keys {', '.join(CONTENT_KEYS)}; rename one of {list(row)}")
    if isinstance(fields.get("fields"), dict):
        fields |= fields.pop("fields")
    paths = [*_paths(place, known.pop("image", None), root), *_paths(place, known.pop("images", None), root)]
    id = known.pop("id", None)
    if id in (None, ""):
        id = paths[0] if paths else f"{root}#{_digest(row)}"
    return checked(Document(id, images=paths, fields=fields, **known), place)


def _paths(place: str, value: Any, root: str) -> Iterator[str]:
    for path in filter(None, value if isinstance(value, list) else [value]):
        if not isinstance(path, str):
            raise UnreadableError(place, f"a picture must be a path, not {path!r}")
        if "://" in path:
            raise UnreadableError(
                place, f"{path} is a link, and nothing is downloaded; save the picture and name the file"
            )
        yield resolve_path(path, root)


def _digest(row: dict[str, Any]) -> str:
    return hashlib.blake2b(json.dumps(row, sort_keys=True).encode(), digest_size=8).hexdigest()
