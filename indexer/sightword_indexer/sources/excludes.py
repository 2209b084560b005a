"""What the user excluded from a source."""

import fnmatch
import glob as globs
import os
import re
from dataclasses import replace

from sightword_engine.store.sources import Excluded, SourceOptions
from sightword_indexer.sources.listing import Listing, places_of
from sightword_indexer.sources.signs import shows_any, signs_of

CACHE_FOLDERS = ("@eadir", ".lrdata", "__macosx", "$recycle.bin", "#recycle", "node_modules", "__pycache__")


class Globs:
    """A glob matches a name or a path at any depth; with a leading slash, only from the top of its source or part."""

    def __init__(self, options: SourceOptions) -> None:
        self._patterns = {
            (part, glob): _pattern(part, glob) for part, own in options.globs.items() for glob in filter(None, own)
        }

    def __contains__(self, glob: str) -> bool:
        return any(own == glob for _, own in self._patterns)

    def matching(self, name: str) -> str | None:
        """One that fits this file or folder itself."""
        path = f"/{name.replace(os.sep, '/').rstrip('/')}" if self._patterns else ""
        return next((glob for (_, glob), pattern in self._patterns.items() if pattern.fullmatch(path)), None)

    def cover(self, name: str) -> bool:
        """Whether one fits it, or a folder above it."""
        return any(map(self.matching, places_of(name)[1:]))


class Excludes:
    """For one walk. What a glob without wildcards has named stays out when it is renamed or moved."""

    def __init__(self, listing: Listing) -> None:
        self._listing, self._globs = listing, Globs(listing.options)
        theirs = {one.inode: one for state in listing.others.values() for one in state.excluded if one.inode}
        own = [
            one
            for one in listing.before.excluded
            if one.glob in self._globs or (one.has_moved and not one.is_lost and one.inode in theirs)
        ]
        self._by_name = {one.name: one for one in own if not one.is_lost}
        self._by_inode = theirs | {one.inode: one for one in own if one.inode}
        self._named = {one.inode or one.name: replace(one, is_lost=True) for one in own if one.inode}

    def leave_out(self, name: str, child: os.DirEntry[str]) -> bool:
        """Whether this file or folder is excluded."""
        glob, moved = self._globs.matching(name), None
        if not glob and (moved := self._moved(name, child)):
            glob = moved.glob
            self._listing.say_once(
                f"{child.path} was excluded as '{glob}' before it moved, and stays out. "
                f'To clear the excludes: sightword index {self._listing.source} --exclude ""'
            )
        if glob and not re.search(r"[*?]", glob):
            self._named[child.inode() or name] = Excluded(glob, name, child.inode(), signs_of(child.path), bool(moved))
        return bool(glob)

    def cover(self, name: str) -> bool:
        """Whether it lies in what is excluded. A walk asks this of links, which it comes to last."""
        names = {place.rstrip(os.sep) for place in places_of(name)[1:]}
        return self._globs.cover(name) or any(one.name in names and not one.is_lost for one in self._named.values())

    def named(self) -> list[Excluded]:
        """What the next walk must know. A hint names what was lost since the last one."""
        found = {one.name for one in self._named.values() if not one.is_lost}
        for one in self._named.values():
            if one.name in self._by_name and one.name not in found and self._listing.would_show(one.name):
                said = f"Excluded before, and now not found: {self._listing.source.root}{one.name}."
                self._listing.hints[f"{said} If it has moved and changed, exclude it again."] = None
        return list(self._named.values())

    def _moved(self, name: str, child: os.DirEntry[str]) -> Excluded | None:
        """It must show a sign, unless it is a file or an empty folder in the same place."""
        here = self._by_name.get(name)
        if here and (child.is_file() or len(signs_of(child.path)) == 1):
            return here
        known = here, self._by_inode.get(child.inode()) if self._by_inode else None
        return next((one for one in known if one and shows_any(child.path, one.signs)), None)


def is_hidden(name: str, *, is_folder: bool) -> bool:
    """Such files and folders are never read."""
    return name.startswith(".") or (is_folder and name.lower().endswith(CACHE_FOLDERS))


def lies_hidden(name: str) -> bool:
    """Whether a walk passes it over, or a folder above it. A folder's name ends in a separator."""
    *folders, file = name.split(os.sep)
    return is_hidden(file, is_folder=False) or any(is_hidden(folder, is_folder=True) for folder in folders)


def _pattern(part: str, glob: str) -> re.Pattern[str]:
    """Brackets may also be meant as they are, as in `Trip [2020]`."""
    top, glob = globs.escape(f"/{part.replace(os.sep, '/')}"), glob.replace("\\", "/").removeprefix("./").rstrip("/")
    depths = [""] if glob.startswith("/") else ["", "*/"]
    spellings = {own.lstrip("/").removeprefix("**/") for own in (glob, glob.replace("[", "[[]"))}
    return re.compile("|".join(fnmatch.translate(top + depth + own) for depth in depths for own in spellings), re.I)
