"""The files and rows that marks are about."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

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

Trait = tuple[int, int, str]  # its rank, in two numbers, and its value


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
        """Of the file in its place, which may have been edited since."""
        return inode(self.id) if self.is_file else ""

    @cached_property
    def content(self) -> str:
        """The hash of a file's bytes, or of all that a row has but its id."""
        if not self.is_file:
            document = self._read()
            pictures = [os.path.basename(one) if isinstance(one, str) else one for one in document.pictures]
            return text_digest(repr((document.title, document.text, pictures, document.fields)))
        with suppress(UnreadableError):
            has_its_size = file_size(file_stamp(self.id)) == file_size(self.stamp)
            return self._digest or (PictureData(self.id).digest() if has_its_size else "")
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


class Copies:
    """Finds items by their content. Only those of a size that is asked for are read, and only once."""

    def __init__(self, of_size: Callable[[int | None], Sequence[Item]]) -> None:
        self._of_size = of_size
        self._groups: dict[tuple[int | None, bool], dict[str, list[Item]]] = {}

    @classmethod
    def indexed(cls, catalog: Catalog) -> "Copies":
        """Among the indexed files."""

        def of_size(size: int | None) -> list[Item]:
            return [item for id in catalog.ids_of_size(size) if (item := Item.indexed(id, catalog)) and item.is_file]

        return cls(of_size)

    def of(self, identity: Identity) -> Sequence[Item]:
        """Those with that content; if it is not known, those with that fingerprint."""
        size, by_content = key = file_size(identity.stamp), bool(identity.content)
        if not (by_content or identity.stamp):
            return ()
        if key not in self._groups:
            self._groups[key] = defaultdict(list)
            for item in self._of_size(size):
                self._groups[key][item.content if by_content else fingerprint(item.stamp)].append(item)
        return self._groups[key].get(identity.content or fingerprint(identity.stamp), ())


def paired(marks: list[Mark], candidates: Callable[[Mark], Sequence[Item]], taken: dict[str, str]) -> dict[Mark, Item]:
    """Each mark with the nearest of its candidates. An item gets the marks of one id alone, which `taken` notes.

    Marks with the same content share one list of candidates, so each list is gone through only once.
    """
    lists = {mark: candidates(mark) for mark in marks}
    with_trait = defaultdict[tuple[int, Trait], list[Item]](list)
    for key, items in {id(items): items for items in lists.values()}.items():
        for item in reversed(items):
            for trait in _traits(item.id, item.inode):
                with_trait[key, trait].append(item)
    wishes = [(trait, mark) for mark in marks if lists[mark] for trait in _traits(mark.id, mark.identity.inode)]
    found: dict[tuple[str, int], Item] = {}
    for trait, mark in sorted(wishes, key=lambda wish: (wish[0][:2], wish[1].kind == Kind.REMOVED), reverse=True):
        left = with_trait[key := id(lists[mark]), trait]
        while left and (mark.id, key) not in found:
            if taken.setdefault((item := left.pop()).id, mark.id) == mark.id:
                found[mark.id, key] = item
    return {mark: found[own] for mark in marks if (own := (mark.id, id(lists[mark]))) in found}


def nearest(mark: Mark, items: Sequence[Item]) -> Item | None:
    """The copy that is most likely to be the very one that had the mark."""
    return paired([mark], lambda _: items, {}).get(mark)


def steps_of(id: str) -> list[str]:
    """Of a path, on whatever system it was written."""
    return re.split(r"[\\/]", id)


def _traits(id: str, inode: str) -> list[Trait]:
    """What a mark may share with its item: the place, else the inode, else as long an ending as there is."""
    steps = steps_of(id)
    endings = [(0, len(steps) - start, "/".join(steps[start:])) for start in range(len(steps) + 1)]
    return [(2, 0, id), *[(1, 0, inode)] * bool(inode), *endings]
