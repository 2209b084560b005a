"""Looking at a source before a sync: which source it is, and how it is read."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sightword_engine.errors import SightwordError
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.sources import Source, SourceOptions
from sightword_engine.store.stamps import fingerprint
from sightword_indexer.encode.ocr import require_ocr
from sightword_indexer.sources import list_source, source_at
from sightword_indexer.sources.listing import Listing
from sightword_indexer.sync import relocating, vanished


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
    if is_new:
        hints += relocating.inherit_from_removed(source, catalog)
    if not any(given.get("exclude", ["*"])):
        relocating.release_moved_excludes(source, part, catalog)

    def listed() -> Listing:
        catalog.put_source(source, catalog.options(source).given(given, part), catalog.state(source))
        hints.extend(f"{inner} is now a part of {source}." for inner in relocating.absorb_into(source, catalog))
        return _listed(_empty(source, source, catalog.options(source), catalog, part))

    if is_new and source.kind != "folder":
        hints += _take_over_if_moved(source, given, catalog)
    listing = listed()
    while found := [hint for hint in vanished.take_over(listing, catalog, is_new=is_new) if hint not in hints]:
        hints += found
        listing, is_new = listed(), False  # a part of what has moved may have been renamed too
    listing.hints |= dict.fromkeys(hints)
    return listing


def _take_over_if_moved(new: Source, given: Mapping[str, Any], catalog: Catalog) -> list[str]:
    """From a file or a manifest that has vanished. A manifest can be compared only if it is read as that was."""
    for old in catalog.known_sources():
        if old.kind == new.kind and not os.path.exists(old.location):
            with suppress(SightwordError):  # it cannot be read as that source was
                listing = _listed(_empty(new, old, catalog.options(old).given(given), catalog))
                present = {fingerprint(entry.stamp) for entry in listing.entries.values()}
                shared = sum(fingerprint(one) in present for one in listing.earlier.values())
                is_renamed = bool(listing.state.inode) and listing.state.inode == listing.before.inode
                if shared and (is_renamed or shared > len(listing.earlier) / 2):
                    relocating.move(old, new, catalog)
                    return [f"{old} has moved to {new}."]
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
