"""Documents that the user took out, and that stay out."""

from collections.abc import Iterable

from sightword_engine.store.catalog import Catalog
from sightword_engine.store.marks import Kind, Mark
from sightword_engine.store.sources import ADDED
from sightword_indexer.marks.items import Copies, Item
from sightword_indexer.sources.listing import Listing


def remove(catalog: Catalog, id: str) -> Mark | None:
    """Delete a document with its tags. Returns the mark that keeps later syncs from bringing it back, if one could."""
    if not (item := Item.indexed(id, catalog)):
        return None
    for mark in catalog.marks.on(id):
        if mark.kind != Kind.REMOVED:  # that is of a row which had this id
            catalog.marks.delete(mark)
    catalog.delete(id)
    if item.source == ADDED:
        return None
    catalog.marks.put(removal := item.marked(Kind.REMOVED))
    return removal


def take_from_page(catalog: Catalog, page: str, picture: str) -> None:
    """A picture that is removed by itself also leaves the pages that show it."""
    record, origin = catalog.get(page, tagged=False), catalog.origin(page)
    if record and record.file and origin and picture in (pictures := record.document.pictures):
        (source, stamp), number = origin, pictures.index(picture)
        catalog.put(source, page.removeprefix(source.root), stamp, record.without_pictures([number]))


def keep_copies(removals: Iterable[Mark], catalog: Catalog) -> None:
    """The copies that are indexed already stay, wherever they go: to remove a duplicate is not to remove both."""
    copies, distinct = Copies.indexed(catalog), {mark.identity.content or mark: mark.identity for mark in removals}
    for copy in (copy for identity in distinct.values() for copy in copies.of(identity)):
        if all(mark.kind == Kind.TAG for mark in catalog.marks.on(copy.id)):
            catalog.marks.put(copy.marked(Kind.KEPT))


def restore(listing: Listing, catalog: Catalog) -> None:
    """Take back the removals within a listing, even of copies of a file that stays out elsewhere."""
    for mark in catalog.marks.of_kind(Kind.REMOVED):
        if listing.covers(mark.source, mark.id):
            catalog.marks.delete(mark)
            catalog.marks.put(mark._replace(kind=Kind.KEPT))


def tidy(catalog: Catalog) -> None:
    """A file need no longer be marked as kept once no copy of it is removed."""
    removed = {mark.identity.content for mark in catalog.marks.of_kind(Kind.REMOVED)}
    for mark in catalog.marks.of_kind(Kind.KEPT):
        if mark.identity.content not in removed:
            catalog.marks.delete(mark)
