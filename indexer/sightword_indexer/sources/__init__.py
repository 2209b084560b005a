"""Folders, files and manifests, listed as entries."""

import os

from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.store.catalog import Source
from sightword_indexer.sources import folder, manifest
from sightword_indexer.sources.listing import Listing


def list_source(path: str | os.PathLike[str]) -> Listing:
    """Look at what a user names, without reading any picture."""
    location = os.path.abspath(os.path.expanduser(path))
    if not os.fspath(path) or not os.path.exists(location):
        raise SightwordError(f"There is no folder or file '{path}'. Check the path, and that its drive is mounted.")
    if not os.access(location, os.R_OK):
        raise UnreadableError(location, "Permission denied; check its permissions")
    if os.path.isdir(location):
        return folder.list_folder(Source("folder", location))
    extension = folder.extension(os.path.basename(location))
    if extension in manifest.EXTENSIONS:
        return manifest.list_manifest(Source("manifest", location))
    if extension in folder.PICTURES | folder.TEXTS:
        return folder.list_file(Source("file", location))
    raise UnreadableError(location, "not a kind of file that can be indexed; name a folder or a .jsonl manifest")
