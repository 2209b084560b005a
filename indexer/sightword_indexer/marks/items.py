"""The files and rows that marks are about."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import takewhile

from sightword_engine.documents import Document
from sightword_engine.errors import UnreadableError, blamed_on
from sightword_engine.io.files import PICTURE_EXTENSIONS, RAW_EXTENSIONS, extension
from sightword_engine.io.pictures import PictureData
from sightword_engine.likeness import sketch
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import text_digest
from sightword_engine.store.marks import Identity, Kind, Mark
from sightword_engine.store.sources import ADDED, Source
from sightword_engine.store.stamps import file_size, file_stamp, fingerprint, first_file, inode
from sightword_engine.text.passages import full_text
from sightword_indexer.sources.listing import Entry


class Item:
    """A file, whose id is its path; or a row or an added document, whose id the user chose. It is read on demand."""

    def __init__(
        self, id: str, source: Source, stamp: str, read: Callable[[], Document], *, is_file: bool, digest: str = ""
    ) -> None:
        self.id, self.source, self.is_file, self._read = id, source, is_file, read
        self.stamp = first_file(stamp) if is_file else fingerprint(stamp)
        self.is_picture = is_file and extension(id) in PICTURE_EXTENSIONS | RAW_EXTENSIONS
        self._digest = digest if self.is_picture else ""

    @classmethod
    def listed(cls, entry: Entry, source: Source) -> "Item":
        """As a source has it now."""
        return cls(entry.id, source, entry.stamp, lambda: entry.read()[0], is_file=entry.is_file)

    @classmethod
    def indexed(cls, id: str, catalog: Catalog) -> "Item | None":
        """As the catalog has it."""
        if not ((record := catalog.get(id, tagged=False)) and (origin := catalog.origin(id))):
            return None
        is_file = origin[0] != ADDED and id in (record.file, record.document.image)
        return cls(id, *origin, lambda: record.document, is_file=is_file, digest="".join(record.digests[:1]))

    @cached_property
    def is_there(self) -> bool:
        """Whether the file is still as its stamp says."""
        return self.is_file and fingerprint(file_stamp(self.id)) == fingerprint(self.stamp)

    @cached_property
    def inode(self) -> str:
        """Of its file."""
        return inode(self.id) if self.is_there else ""

    @cached_property
    def content(self) -> str:
        """The hash of a file's bytes, or of all that a row has but its id."""
        if not self.is_file:
            document = self._read()
            pictures = [os.path.basename(one) if isinstance(one, str) else one for one in document.pictures]
            return text_digest(repr((document.title, document.text, pictures, document.fields)))
        with suppress(UnreadableError):
            return self._digest or (PictureData(self.id).digest() if self.is_there else "")
        return ""

    @cached_property
    def sketch(self) -> bytes:
        """Of a file's text."""
        with suppress(UnreadableError), blamed_on(self.id):
            if self.is_file and not self.is_picture:
                document = self._read()
                return sketch(full_text(document.title, document.text, ()))
        return b""

    def marked(self, kind: Kind, tag: str = "") -> Mark:
        """A mark on it."""
        identity = Identity(self.content, self.stamp, self.inode, self.sketch)
        return Mark(self.id, kind, tag, self.source.location, False, identity)

    def is_copy_of(self, identity: Identity) -> bool:
        """Whether it has that content. A file of another size is not read."""
        if not identity.content:
            return bool(self.stamp) and fingerprint(self.stamp) == fingerprint(identity.stamp)
        size = file_size(identity.stamp)
        return (size is None or size == file_size(self.stamp)) and self.content == identity.content

    def nearness(self, mark: Mark) -> tuple[bool, bool, int]:
        """Orders copies by how likely each is to be the very one that had the mark."""
        ending = list(takewhile(bool, map(str.__eq__, reversed(self.id), reversed(mark.id))))
        return self.id == mark.id, bool(self.inode) and self.inode == mark.identity.inode, len(ending)


def indexed_copies(identity: Identity, catalog: Catalog) -> list[Item]:
    """The indexed files that have this content."""
    items = (Item.indexed(id, catalog) for id in catalog.ids_of_size(file_size(identity.stamp)))
    return [item for item in items if item and item.is_file and item.is_copy_of(identity)]


def paired(marks: list[Mark], candidates: Callable[[Mark], list[Item]], taken: dict[str, str]) -> dict[Mark, Item]:
    """Each mark with the nearest of its candidates. An item gets the marks of one id alone, which `taken` notes."""
    pairs = [
        (item.nearness(mark), mark.kind == Kind.REMOVED, mark, item) for mark in marks for item in candidates(mark)
    ]
    found: dict[Mark, Item] = {}
    for *_, mark, item in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
        if mark not in found and taken.setdefault(item.id, mark.id) == mark.id:
            found[mark] = item
    return found
