"""Which documents a source has lost. An unmounted drive looks like an emptied folder, so a great loss is doubted."""

from collections import Counter
from collections.abc import Mapping

from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.store.stamps import fingerprint
from sightword_indexer.sources.listing import Listing, places_of

GUARDED_LOSS = 10  # documents: losing most of a source is refused from this many on, and losing all of it always


def doubt_losses(listing: Listing, known: Mapping[str, str]) -> None:
    """Refuse the loss of most documents, and keep those of a large folder that is now empty."""
    present = {fingerprint(entry.stamp) for name, entry in listing.entries.items() if name not in known}
    lost = [
        name
        for name in known.keys() - listing.entries.keys()
        if listing.would_show(name) and listing.passed_over.isdisjoint(places_of(name))
        if fingerprint(known[name]) not in present
    ]
    if len(lost) > len(known) / 2 and (len(lost) >= GUARDED_LOSS or not listing.entries):
        raise SightwordError(
            f"{listing.source} has lost {len(lost):,} of its {len(known):,} documents, so nothing was changed. "
            "If its drive is not mounted, mount it. If they are really gone, sync with --force."
        )
    behind = Counter(place for name in lost for place in places_of(name))
    for folder in listing.empty_folders:
        if behind[folder] >= GUARDED_LOSS:
            cause = "the folder is empty; mount its drive, or drop them with --force"
            listing.unseen[folder] = UnreadableError(listing.source.root + folder, cause)


def gone_from(listing: Listing, known: Mapping[str, str]) -> set[str]:
    """The documents to drop. Of those that were not found and yet are kept, a hint says why."""
    absent = known.keys() - listing.entries.keys()
    gone = set(filter(listing.would_show, absent))
    kept = Counter(next(filter(listing.unseen.__contains__, places_of(name))) for name in absent - gone)
    for place, count in kept.items():
        documents = "1 document was not found, and is" if count == 1 else f"{count:,} documents were not found, and are"
        listing.hints[f"{documents} kept for now. {listing.unseen[place]}"] = None
    return gone
