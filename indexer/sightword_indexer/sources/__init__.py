"""Folders, files and manifests, listed as entries."""

import os
from collections.abc import Collection, Mapping

from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.files import extension
from sightword_engine.store.catalog import Source, SourceOptions
from sightword_indexer.sources import folder, manifest
from sightword_indexer.sources.listing import Listing

LISTERS = {"folder": folder.list_folder, "file": folder.list_file, "manifest": manifest.list_manifest}


def source_at(path: str | os.PathLike[str]) -> Source:
    """What a user names."""
    location = os.path.abspath(os.path.expanduser(path))
    if not os.fspath(path) or not os.path.exists(location):
        raise SightwordError(f"There is no folder or file '{path}'. Check the path, and that its drive is mounted.")
    if not os.access(location, os.R_OK):
        raise UnreadableError(location, "Permission denied; check its permissions")
    if os.path.isdir(location):
        return Source("folder", location)
    if extension(location) in manifest.EXTENSIONS:
        return Source("manifest", location)
    if extension(location) in folder.READABLE:
        return Source("file", location)
    raise UnreadableError(
        location, "not a kind of file that can be indexed; name a folder, or a .jsonl or .csv manifest"
    )


def list_source(
    source: Source, options: SourceOptions, earlier: Mapping[str, str], removed: Collection[str] = ()
) -> Listing:
    """Look at a source without reading any picture. `earlier` holds the stamps of its last sync."""
    listing = Listing(source, options, earlier, removed)
    LISTERS[source.kind](listing)
    if options.ocr:
        listing.entries = {name: entry._replace(stamp=f"{entry.stamp}\nocr") for name, entry in listing.entries.items()}
    return listing
