"""Looking at a source before a sync: which source it is, and how it is read."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sightword_engine.errors import SightwordError
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.sources import Source, SourceOptions
from sightword_engine.store.stamps import fingerprint
from sightword_indexer.encode.ocr import require_ocr
from sightword_indexer.sources import list_source, source_at
from sightword_indexer.sources.listing import Listing
from sightword_indexer.sync import relocating


def first_scan(path: str | os.PathLike[str], given: Mapping[str, Any]) -> Listing:
    """For an index that does not exist yet."""
    source = source_at(path)
    return _listed(Listing(source, SourceOptions(**_anchored(given, source))))


def scan(path: str | os.PathLike[str], given: Mapping[str, Any], catalog: Catalog) -> Listing:
    """List a source with its remembered options, changed by those `given`. The caller commits.

    Each file has one source. So a folder within a source is a part of that, and a source takes over those within it.
    """
    named = source_at(path)
    given, (source, part) = _anchored(given, named), relocating.place_in(named, catalog)
    hints = [f"{named} is a part of the source {source}."] * bool(part)
    is_new = source not in [*catalog.known_sources(), *catalog.known_sources(removed=True)]
    catalog.put_source(source, catalog.options(source).given(given, part), catalog.state(source))
    hints += [f"{inner} is now a part of {source}." for inner in relocating.absorb_into(source, catalog)]
    if is_new and not hints:
        hints += _take_over_if_moved(source, given, catalog)
    listing = _listed(_empty(source, source, catalog.options(source), catalog, part))
    listing.hints |= dict.fromkeys(hints)
    return listing


def _take_over_if_moved(new: Source, given: Mapping[str, Any], catalog: Catalog) -> list[str]:
    """From a source that has vanished. Copies of some of its files are no proof, as its drive may only be unplugged."""
    for old in catalog.known_sources():
        if old.kind == new.kind and not os.path.exists(old.location):
            with suppress(SightwordError):  # it cannot be read as that source was
                listing = _listed(_empty(new, old, catalog.options(old).given(given), catalog))
                present = {fingerprint(entry.stamp) for entry in listing.entries.values()}
                shared, total = (
                    sum(fingerprint(one) in present for one in listing.earlier.values()),
                    len(listing.earlier),
                )
                is_renamed = bool(listing.state.inode) and listing.state.inode == listing.before.inode
                if shared and (shared == total or is_renamed or (new.kind == "manifest" and shared > total / 2)):
                    relocating.move(old, new, catalog)
                    catalog.put_source(new, listing.options, catalog.state(new))
                    return [f"{old} has moved to {new}."]
                if shared > total / 2:
                    catalog.put_source(new, listing.options, replace(listing.before, inode=""))
                    return [
                        f"{new} has {shared:,} of the {total:,} documents of {old}, which is not there now, and takes "
                        f"over its options. If that has moved here, run: sightword move {old} {new}"
                    ]
    return []


def _empty(source: Source, like: Source, options: SourceOptions, catalog: Catalog, part: str = "") -> Listing:
    others = {other: catalog.state(other) for other in catalog.known_sources() if other not in (source, like)}
    return Listing(source, options, catalog.stamps(like), catalog.state(like), others, part)


def _listed(listing: Listing) -> Listing:
    if any(listing.options.at(part).ocr for part in ["", *listing.options.parts]):
        require_ocr()
    return list_source(listing)


def _anchored(given: Mapping[str, Any], source: Source) -> Mapping[str, Any]:
    """An excluded path from the working folder into the source means what it would in a shell."""
    globs = list(given.get("exclude", ()))
    for whole in (os.path.abspath(os.path.expanduser(glob)) for glob in given.get("exclude", ()) if glob):
        real = os.path.join(os.path.realpath(os.path.dirname(whole)), os.path.basename(whole))
        spellings = (whole, source.root), (real, source.real)
        globs += {f"/{path.removeprefix(root)}" for path, root in spellings if path.startswith(root)}
    return {**given, "exclude": globs} if "exclude" in given else given
