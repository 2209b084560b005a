"""Folders, files and manifests, listed as entries."""

import os
import re
from collections.abc import Collection

from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.io.files import extension
from sightword_engine.store.sources import Source, SourceOptions, lies_in
from sightword_engine.store.stamps import inode
from sightword_indexer.sources import folder, manifest
from sightword_indexer.sources.linked import list_pages
from sightword_indexer.sources.listing import Listing
from sightword_indexer.sources.signs import signs_of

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


def list_source(listing: Listing) -> Listing:
    """Fill an empty listing with an entry for each file or row, without reading any picture."""
    LISTERS[listing.source.kind](listing)
    listing.state.inode = inode(listing.source.location)
    for name in _folders_with_options(listing.options) if listing.source.kind == "folder" else ():
        if os.path.isdir(path := listing.source.root + name):
            listing.state.folders[name] = [inode(path), *signs_of(path)]
        elif name in listing.before.folders:
            listing.state.folders[name] = listing.before.folders[name]
    return listing


def _folders_with_options(options: SourceOptions) -> list[str]:
    """The whole, each part, and each folder that a glob begins with. Outer ones come first."""
    ways = (
        part + re.split(r"[*?]", glob.replace("\\", "/").removeprefix("./").strip("/"))[0].replace("/", os.sep)
        for part, globs in options.globs.items()
        for glob in globs
    )
    return sorted({way[: way.rfind(os.sep) + 1] for way in ["", *ways, *filter(options.parts.get, options.parts)]})


def bind_pages(listing: Listing, removed: Collection[str], tagged: Collection[str]) -> None:
    """Give each page its pictures. Those stay entries of their own only if a sidecar or a tag describes them."""
    shown = list_pages(listing, listing.pages, [name for name in listing.pictures if name not in removed])
    for name in shown:
        if not (listing.pictures[name] or name in tagged):
            listing.entries.pop(name, None)
            listing.passed_over.add(name)
    listing.entries = {
        name: entry._replace(stamp=f"{entry.stamp}\nocr") if listing.options.at(name).ocr else entry
        for name, entry in listing.entries.items()
        if lies_in(name, listing.part)
    }
