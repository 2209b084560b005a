"""Finding again, at the start of a sync, the files and rows that have marks.

A mark goes to the first of these that there is:

1. a new or changed file with the same content;
2. one that is an edit of it, in its place or, after a move, with its name or its inode;
3. for a tag, any other copy in the index.

Otherwise it waits, and each later sync looks again. Only files whose size, name or inode fits a mark are read.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from sightword_engine.errors import UnreadableError
from sightword_engine.likeness import layout, look_the_same, resemblance
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import is_text
from sightword_engine.store.marks import Identity, Kind, Mark
from sightword_engine.store.stamps import file_size, file_stamp, fingerprint, first_file, inode
from sightword_indexer.encode.documents import DocumentEncoder
from sightword_indexer.marks.items import Copies, Item, nearest, paired, steps_of
from sightword_indexer.marks.removing import keep_copies
from sightword_indexer.sources.listing import Listing

RETOUCHED = 0.8  # the cosine from which a picture that was changed in its place is still the same one
REWRITTEN = 0.7  # the resemblance from which a text in another place is


def follow(listing: Listing, catalog: Catalog, encoder: DocumentEncoder) -> None:
    """Bring the marks up to date with a listing. The caller commits."""
    if marks := catalog.marks.all():
        _Following(listing, catalog, encoder).run(marks)


class _Following:
    def __init__(self, listing: Listing, catalog: Catalog, encoder: DocumentEncoder) -> None:
        self._listing, self._catalog, self._encoder = listing, catalog, encoder
        self._by_size, self._by_name, self._by_inode = (defaultdict[object, list[Item]](list) for _ in range(3))
        self._arrived, self._indexed = Copies(lambda size: self._by_size.get(size, ())), Copies.indexed(catalog)
        self._of_any_size = Copies(lambda _: [item for items in self._by_size.values() for item in items])
        self._earlier = {fingerprint(stamp): name for name, stamp in listing.earlier.items()}

    def run(self, marks: list[Mark]) -> None:
        settled = {mark for mark in marks if self._is_settled(mark)}
        marks = [mark for mark in marks if mark not in settled]
        self._gather_arrivals(marks, besides={mark.id for mark in settled})
        sought = [mark for mark in marks if self._is_here(mark) or self._may_have_come_here(mark)]
        taken: dict[str, str] = {}
        found = paired(sought, lambda mark: self._arrived_copies(mark.identity), taken)
        found |= paired([mark for mark in sought if mark not in found], self._edits, taken)
        for mark in sought:  # all go before any comes, since two files may have changed places
            self._catalog.marks.delete(mark)
        moves = [(mark, self._settle(mark, found.get(mark) or self._other_copy(mark))) for mark in sought]
        edited = (new for old, new in moves if new.identity.content != old.identity.content)
        keep_copies([mark for mark in edited if mark.kind == Kind.REMOVED], self._catalog)
        self._leave_out_new_copies()

    def _name(self, mark: Mark) -> str:
        return mark.id.removeprefix(self._listing.source.root)

    def _is_here(self, mark: Mark) -> bool:
        """Whether the listing would show it, if it were in its place."""
        listing, name = self._listing, self._name(mark)
        return listing.covers(mark.source, mark.id) and (name in listing.entries or listing.would_show(name))

    def _is_settled(self, mark: Mark) -> bool:
        entry, identity = self._listing.entries.get(self._name(mark)), mark.identity
        is_own = mark.source == self._listing.source.location
        is_known = is_own and bool(identity.content and identity.stamp) and not mark.waiting
        return is_known and entry is not None and identity.stamp in entry.stamp

    def _may_have_come_here(self, mark: Mark) -> bool:
        """From another source, or from a place that cannot be seen now. A tag does not leave a file that is there."""
        identity = mark.identity
        is_there = bool(identity.inode) and inode(mark.id) == identity.inode
        if mark.waiting:
            is_left = is_there and mark.kind == Kind.TAG and identity.stamp == file_stamp(mark.id)
            return not is_left or identity.inode in self._by_inode
        if not (identity.inode or identity.content):  # its fingerprint is all that is known
            return os.path.isabs(mark.id) and not os.path.exists(mark.id)
        return identity.inode in self._by_inode and not is_there

    def _gather_arrivals(self, marks: list[Mark], besides: set[str]) -> None:
        """The entries that are new or changed, and those in the place of a mark that is not settled."""
        listing, places = self._listing, set(map(self._name, marks))
        for name, entry in listing.entries.items():
            own = first_file(entry.stamp) if entry.is_file else fingerprint(entry.stamp)
            if entry.id not in besides and (name in places or own not in listing.earlier.get(name, "")):
                item = Item.listed(entry, listing.source)
                self._by_size[file_size(item.stamp)].append(item)
                self._by_name[steps_of(item.id)[-1]].append(item)
                if marks and item.inode:
                    self._by_inode[item.inode].append(item)

    def _arrived_copies(self, identity: Identity) -> Sequence[Item]:
        return (self._arrived if identity.stamp or is_text(identity.content) else self._of_any_size).of(identity)

    def _edits(self, mark: Mark) -> list[Item]:
        near = [*self._by_name.get(steps_of(mark.id)[-1], ()), *self._by_inode.get(mark.identity.inode, ())]
        return [item for item in dict.fromkeys(near) if self._is_edit(mark, item)]

    def _is_in_place(self, mark: Mark, item: Item) -> bool:
        is_own = mark.source == item.source.location
        return item.id == mark.id or (is_own and item.id == item.source.root + mark.id)

    def _is_edit(self, mark: Mark, item: Item) -> bool:
        """A place that was empty for a while, or that another file has moved into, says little by itself."""
        identity, is_in_place = mark.identity, self._is_in_place(mark, item)
        if not item.is_file:
            return is_in_place
        if not mark.source and not (item.is_picture and identity.content):  # imported: its path is all that is left
            steps = steps_of(item.id.removeprefix(item.source.root))
            return steps_of(mark.id)[-len(steps) :] == steps or is_in_place
        if mark.waiting and not (is_in_place or (item.inode and item.inode == identity.inode)):
            return False
        has_moved_in = self._earlier.get(fingerprint(item.stamp), self._name(mark)) != self._name(mark)
        is_overwritten = is_in_place and not (mark.waiting or has_moved_in)
        if not item.is_picture:
            is_unknown = not (identity.content or identity.sketch)
            return (
                is_overwritten or (is_in_place and is_unknown) or resemblance(identity.sketch, item.sketch) >= REWRITTEN
            )
        if before := self._encoder.stored_picture(identity.content):
            with suppress(UnreadableError):  # a file that is being written is not yet another picture
                old, new = layout(before), layout(self._encoder.picture(item.id))
                return look_the_same(old, new) or (is_overwritten and np.dot(old[0], new[0]) >= RETOUCHED)
        return is_overwritten or (is_in_place and not identity.content)

    def _other_copy(self, mark: Mark) -> Item | None:
        if mark.kind != Kind.TAG or not (mark.waiting or self._is_here(mark)):
            return None
        indexed = (item for item in self._indexed.of(mark.identity) if item.is_there and item.id != mark.id)
        return nearest(mark, [*self._arrived_copies(mark.identity), *indexed])

    def _settle(self, mark: Mark, item: Item | None) -> Mark:
        if item is None or (mark.kind == Kind.TAG and self._is_beyond_part(item)):
            new = mark._replace(waiting=mark.waiting or self._is_here(mark))
        else:
            new = item.marked(mark.kind, mark.tag)
            if item.is_picture and not self._is_readable(item):  # it is still known by the picture that it was
                new = new._replace(identity=mark.identity._replace(inode=item.inode))
        self._catalog.marks.put(new)
        if mark.kind == Kind.TAG and (mark.id, mark.waiting) != (new.id, new.waiting):
            for id in {mark.id, new.id}:
                self._catalog.touch(id)
        return new

    def _is_beyond_part(self, item: Item) -> bool:
        """Then this sync will not index it."""
        return not self._listing.covers(item.source.location, item.id) and not self._catalog.origin(item.id)

    def _is_readable(self, item: Item) -> bool:
        with suppress(UnreadableError):
            return bool(self._encoder.stored_picture(item.content) or self._encoder.picture(item.id))
        return False

    def _leave_out_new_copies(self) -> None:
        for mark in {mark.identity.content: mark for mark in self._catalog.marks.of_kind(Kind.REMOVED)}.values():
            is_a_file = bool(mark.identity.content and file_size(mark.identity.stamp))  # all empty ones are alike
            for item in self._arrived_copies(mark.identity) if is_a_file else ():
                if all(own.kind == Kind.TAG for own in self._catalog.marks.on(item.id)):
                    self._catalog.marks.put(item.marked(Kind.REMOVED))
