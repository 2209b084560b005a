"""Walking a folder."""

import fnmatch
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence

from sightword_engine.errors import UnreadableError
from sightword_engine.store import catalog, generation
from sightword_indexer.sources.listing import Listing

CACHE_FOLDERS = ("@eadir", ".lrdata", "__macosx", "$recycle.bin", "#recycle", "node_modules", "__pycache__")


def walk(listing: Listing) -> Iterator[tuple[str, list[str]]]:
    """Each folder once, with its files. Links are followed last, so a folder is known by its own name."""
    root, excluded = listing.source.root, _pattern(listing.options.exclude, listing.source.root)
    waiting, linked, seen = deque([""]), deque[str](), set()
    while waiting or linked:
        prefix = (waiting or linked).popleft()
        path = root + prefix
        try:
            status = os.stat(path)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            children = {child.name: child for child in os.scandir(path)}
        except OSError as error:
            listing.failures.append(UnreadableError(path, f"{error.strerror}; check the folder's permissions"))
            listing.unseen.append(prefix)
            continue
        if catalog.FILE in children and generation.FOLDER in children:
            continue  # an index
        if prefix and not children:
            listing.empty_folders.append(prefix)
        files = []
        for name, child in sorted(children.items()):
            below = prefix + name
            if name.startswith(".") or (excluded and excluded.fullmatch(f"/{below.replace(os.sep, '/')}")):
                continue
            if child.is_file(follow_symlinks=False):
                files.append(name)
            elif not os.path.isdir(child.path):
                files.append(name)
                listing.unseen.append(below + os.sep)  # perhaps a link to a folder on a drive that is not mounted
            elif not name.lower().endswith(CACHE_FOLDERS) and not _leads_up(child, root):
                (linked if child.is_symlink() else waiting).append(below + os.sep)
        yield prefix, files


def _leads_up(child: os.DirEntry[str], root: str) -> bool:
    """A link to a folder above the source would pull in all of its neighbours."""
    return child.is_symlink() and os.path.join(os.path.realpath(root), "").startswith(
        os.path.join(os.path.realpath(child), "")
    )


def _pattern(globs: Sequence[str], root: str) -> re.Pattern[str] | None:
    """A glob matches a name or a path at any depth; with a leading slash, only from the source's top."""
    anchored = []
    for glob in filter(None, globs):
        glob = glob.replace("\\", "/").removeprefix("./").rstrip("/")
        anchored.append(glob if glob.startswith("/") else f"*/{glob.removeprefix('**/')}")
    return re.compile("|".join(map(fnmatch.translate, anchored)), re.IGNORECASE) if anchored else None
