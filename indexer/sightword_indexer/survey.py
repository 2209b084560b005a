"""Looking at a source before a sync: which source it is, how it is read, and what it has lost."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sightword_engine.errors import SightwordError
from sightword_engine.store.catalog import Catalog, Source, SourceOptions
from sightword_indexer.ocr import require_ocr
from sightword_indexer.sources import list_source, source_at
from sightword_indexer.sources.listing import Listing, fingerprint

GUARDED_LOSS = 10  # documents: losing most of a source is refused from this many on, and losing all of it always


def survey(path: str | os.PathLike[str], given: Mapping[str, Any], catalog: Catalog | None) -> Listing:
    """List a source with its remembered options, changed by those `given`.

    A new source that has most of the documents of one that has vanished is that one, moved.
    """
    source = source_at(path)
    if "exclude" in given:  # a path from the working folder into the source means what it would in a shell
        wholes = (os.path.abspath(os.path.expanduser(glob)) for glob in given["exclude"] if glob)
        inside = [f"/{whole.removeprefix(source.root)}" for whole in wholes if whole.startswith(source.root)]
        given = {**given, "exclude": [*given["exclude"], *inside]}

    def listed(like: Source) -> Listing:
        options = replace(catalog.options(like) if catalog is not None else SourceOptions(), **given)
        if options.ocr:
            require_ocr()
        if catalog is None:
            return list_source(source, options, {})
        return list_source(source, options, catalog.stamps(like), catalog.removals(like))

    known = [] if catalog is None else [other for other in catalog.known_sources() if other.kind == source.kind]
    if source not in known:
        source = next(
            (other for other in known if os.path.realpath(other.location) == os.path.realpath(source.location)), source
        )
    for old in [] if source in known else [other for other in known if not os.path.exists(other.location)]:
        try:
            listing = listed(old)
        except SightwordError:  # it cannot be read as that source was
            continue
        present = {fingerprint(entry.stamp) for entry in listing.entries.values()}
        if sum(fingerprint(stamp) in present for stamp in listing.earlier.values()) > len(listing.earlier) / 2:
            listing.moved_from = old
            return listing
    return listed(source)


def gone_from(listing: Listing, known: Mapping[str, str], *, force: bool) -> set[str]:
    """The documents to drop. An unmounted drive looks like an emptied folder, so a great loss needs `force`."""
    unseen = tuple(listing.unseen)
    gone = {name for name in known.keys() - listing.entries.keys() if not name.startswith(unseen)}
    if force or not gone:
        return gone
    present = {fingerprint(entry.stamp) for name, entry in listing.entries.items() if name not in known}
    lost = {name for name in gone - listing.within_pages if fingerprint(known[name]) not in present}
    if len(lost) > len(known) / 2 and (len(lost) >= GUARDED_LOSS or not listing.entries):
        raise SightwordError(
            f"{listing.source} has lost {len(lost):,} of its {len(known):,} documents, so nothing was changed. "
            "If its drive is not mounted, mount it. If they are really gone, sync with --force."
        )
    behind = {name: folder for folder in listing.empty_folders for name in lost if name.startswith(folder)}
    for folder, count in Counter(behind.values()).items():
        if count >= GUARDED_LOSS:
            gone -= {name for name in behind if behind[name] == folder}
            advice = "Mount its drive, or drop them with --force."
            listing.hints[f"{listing.source.root}{folder} is empty, but its {count:,} documents are kept. {advice}"] = (
                None
            )
    return gone


def removed_by_the_user(listing: Listing, removals: Mapping[str, str]) -> set[str]:
    """Those entries, also where their folder has been renamed since."""
    strayed = {
        (os.path.basename(name), fingerprint(stamp)) for name, stamp in removals.items() if name not in listing.entries
    }
    entries = listing.entries.items() if strayed else ()
    return {
        *removals,
        *(name for name, entry in entries if (os.path.basename(name), fingerprint(entry.stamp)) in strayed),
    }
