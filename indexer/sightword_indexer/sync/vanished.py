"""Sources, and folders with options of their own, that have vanished and turn up as a folder of a listing.

A source has moved if the folder is the very same one, or if a new source has all its files with their dates. A mere
likeness may be the backup of an unplugged drive, so then the folder takes over only the options.
"""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from sightword_engine.store.catalog import Catalog
from sightword_engine.store.sources import Source, lies_in
from sightword_engine.store.stamps import file_size, fingerprint, inode
from sightword_indexer.sources.listing import Listing, places_of
from sightword_indexer.sources.signs import shows_any
from sightword_indexer.sync import relocating


def take_over(listing: Listing, catalog: Catalog, *, is_new: bool) -> Iterator[str]:
    """Carry over what the user said of each, and say so. The listing is then out of date."""
    arrivals, source = _Arrivals(listing), listing.source
    for old, part in _vanished(catalog) if source.kind == "folder" else ():
        state = catalog.state(old)
        stamps = {name.removeprefix(part): one for name, one in catalog.stamps(old).items() if lies_in(name, part)}
        same = arrivals.same_folder(state.folders.get(part, [""]), stamps)
        alike, shared = arrivals.most_alike(stamps)
        if (folder := alike if same is None else same) is None:
            continue
        new = Source("folder", os.path.normpath(source.root + folder))
        is_whole = is_new and not folder and arrivals.has_all(stamps)
        if not part and (is_whole or same is not None):
            relocating.move(old, new, catalog)
            yield f"{old} has moved to {new}."
        elif relocating.inherit(old, part, source, folder, catalog) and part:
            if old == source and same is not None:
                options = catalog.options(old)
                parts = {name: own for name, own in options.parts.items() if name != part}
                catalog.put_source(old, replace(options, parts=parts), catalog.state(old))
            yield f"{new} takes over the options of {os.path.normpath(old.root + part)}, which is not there now."
        elif not part:
            yield (
                f"{new} has {shared:,} of the {len(stamps):,} documents of {old}, which is not there now, and takes "
                f"over its options. If that has moved here, run: sightword move {old} {new}"
            )


def _vanished(catalog: Catalog) -> Iterator[tuple[Source, str]]:
    for source in [*catalog.known_sources(), *catalog.known_sources(removed=True)]:
        if source.kind == "folder":
            parts = dict.fromkeys(["", *catalog.state(source).folders])
            yield from ((source, part) for part in parts if not os.path.exists(source.root + part))


class _Arrivals:
    """The files of a listing that its last sync did not have."""

    def __init__(self, listing: Listing) -> None:
        self._root = listing.source.root
        self._stamps = {
            name: entry.stamp
            for name, entry in listing.entries.items()
            if name not in listing.earlier and lies_in(name, listing.part)
        }

    @cached_property
    def _by_inode(self) -> dict[str, str]:
        folders = {folder for name in self._stamps for folder in places_of(name)[:-1]}
        return {own: folder for folder in folders if (own := inode(self._root + folder))}

    def same_folder(self, known_by: Sequence[str], stamps: Mapping[str, str]) -> str | None:
        """The one with that inode, if it has one of the signs or of the files too."""
        if (folder := self._by_inode.get(known_by[0])) is None:
            return None
        present = {fingerprint(stamp) for name, stamp in self._stamps.items() if lies_in(name, folder)}
        has_any = not present.isdisjoint(map(fingerprint, stamps.values()))
        return folder if has_any or shows_any(self._root + folder, known_by[1:]) else None

    def most_alike(self, stamps: Mapping[str, str]) -> tuple[str | None, int]:
        """One that has most of these files, by name and size, and how many."""
        votes = Counter(
            folder
            for name, stamp in self._stamps.items()
            for folder in places_of(name)[:-1]
            if (own := stamps.get(name.removeprefix(folder))) and file_size(own) == file_size(stamp)
        )
        return next((vote for vote in votes.most_common(1) if vote[1] > len(stamps) / 2), (None, 0))

    def has_all(self, stamps: Mapping[str, str]) -> bool:
        """Whether all these files are there, with their names and dates."""
        return all(fingerprint(self._stamps.get(name, "")) == fingerprint(one) for name, one in stamps.items())
