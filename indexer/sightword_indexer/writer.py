"""The one writer of an index."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sightword_engine import wordnet
from sightword_engine.documents import Document, EncodedPicture, ImageInput
from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.base import Encoder
from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.io.rows import Rows
from sightword_engine.store import catalog as catalogs
from sightword_engine.store import snapshot
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.encodings import Encodings
from sightword_engine.store.lock import HOLDER, LOCK, write_lock
from sightword_engine.store.migrations import migrate
from sightword_engine.store.previews import Previews
from sightword_engine.store.records import Record
from sightword_engine.store.sources import ADDED, Source
from sightword_engine.store.stamps import file_stamp
from sightword_engine.system.reporting import Reporter
from sightword_indexer.build.publishing import Publisher
from sightword_indexer.encode.documents import DocumentEncoder
from sightword_indexer.encode.jobs import Jobs
from sightword_indexer.marks import exchange, removing, tagging
from sightword_indexer.sources import source_at
from sightword_indexer.sync import relocating
from sightword_indexer.train.refit_policy import affordable
from sightword_indexer.validation import checked

ADDS_PER_COMMIT = 64
CHANGEABLE = ("title", "text", "tags", "fields", "image")

Preview = Callable[[ImageInput], bytes | None]  # draws the copy that is kept of a picture


@dataclass(frozen=True)
class Writer:
    """The open stores of an index, under its write lock."""

    catalog: Catalog
    encoder: DocumentEncoder
    previews: Previews
    publisher: Publisher
    reporter: Reporter

    def add(self, documents: Iterable[Document], preview: Preview | None = None) -> None:
        """Add or replace all of `documents`, or none if one is bad."""
        records: dict[str, Record] = {}
        encoded = self.encoder.each(lambda one: self._encoded(one, preview), self._admitted(documents))
        try:
            for count, (record, previews) in enumerate(encoded, 1):
                self.previews.put(previews)
                self.catalog.put_uploads(previews)
                records[record.document.id] = record
                if count % ADDS_PER_COMMIT == 0:
                    self.encoder.commit()
        finally:
            encoded.close()
            self.encoder.commit()
        self._publish_quickly(sum(self.catalog.put(ADDED, id, "", record) for id, record in records.items()))

    def update(self, id: str, changes: Mapping[str, Any], preview: Preview | None = None) -> None:
        """Change a document that was added. `fields` are merged, and its pictures are not read again."""
        if not ((record := self.catalog.get(id, tagged=False)) and (origin := self.catalog.origin(id))):
            raise SightwordError(f"There is no document '{id}'. Give an id that a search has shown.")
        if origin[0] != ADDED:
            raise SightwordError(f"'{id}' follows {origin[0]}. Change it there and sync, or give it a tag.")
        if unknown := changes.keys() - CHANGEABLE:
            raise SightwordError(f"A document has no '{min(unknown)}' to change. Choose from: {', '.join(CHANGEABLE)}.")
        old, fields = record.document, _merged(record.document.fields, changes.get("fields", {}))
        new = replace(old, **{**changes, "fields": fields})
        if "image" in changes:
            self.add([replace(new, images=[], captions=[])], preview)
            return
        encoded = replace(new, image=None, images=list(map(EncodedPicture, record.digests)))
        record = self._encoded(checked(encoded, f"Document '{id}'"), None)[0]
        self.encoder.commit()
        record = replace(record, document=replace(record.document, image=old.image, images=old.images))
        self._publish_quickly(self.catalog.put(ADDED, id, "", record))

    def remove(self, ids: Iterable[str]) -> int:
        """Remove documents for good, and count those that there were."""
        count, current, removals = 0, self.publisher.current(), []
        for id in map(self._standing_alone, ids):
            record = self.catalog.get(id)
            count += record is not None
            removals.append(removing.remove(self.catalog, id))
            for number, row in current.holding(record.digests[0]) if record and record.document.image == id else ():
                removing.take_from_page(self.catalog, current.parts[number].segment.ids.text(row), id)
        removing.keep_copies(filter(None, removals), self.catalog)
        return self._publish_quickly(count)

    def tag(self, ids: Iterable[str], name: str) -> int:
        """Tag documents, and count those that did not have the tag."""
        return self._publish_quickly(tagging.give(self.catalog, map(self._standing_alone, ids), name))

    def untag(self, ids: Iterable[str] | None, name: str) -> int:
        """Take a tag from some documents or from all, and count those that had it."""
        return self._publish_quickly(tagging.take(self.catalog, ids, name))

    def import_tags(self, rows: Rows) -> set[Source]:
        """Give the tags of an export. A picture within a page gets its tags from a sync of the sources returned."""
        exchange.import_tags(self.catalog, rows)
        self.catalog.commit()
        self.publisher.publish(refit_up_to=affordable(0))
        current, waiting = self.publisher.current(), self.catalog.marks.tags(waiting=True)
        places = (place for mark in waiting for place in current.holding(mark.identity.content))
        origins = (self.catalog.origin(current.parts[number].segment.ids.text(row)) for number, row in places)
        return {origin[0] for origin in origins if origin and origin[0].kind == "folder"}

    def move_source(self, old: str | os.PathLike[str], new: str | os.PathLike[str]) -> None:
        """Point a source at another place."""
        (before, part), after = self._source_named(old), source_at(new)
        if part:
            raise SightwordError(f"{old} is a part of the source {before}. Sync that, and it follows what has moved.")
        if before.kind != after.kind:
            raise SightwordError(f"{before} was a {before.kind}, and {after} is a {after.kind}. Name the same kind.")
        if before != after:
            relocating.move(before, after, self.catalog)
        self.catalog.commit()
        self.publisher.publish()

    def remove_source(self, path: str | os.PathLike[str]) -> int:
        """Drop a source's documents, and count them."""
        before = len(self.catalog)
        relocating.remove(*self._source_named(path), self.catalog)
        self.catalog.commit()
        self.publisher.publish()
        return before - len(self.catalog)

    def learn(self, *, if_needed: bool, catch_up: bool = True) -> None:
        """Fit the models. What is left of removed uploads is erased, and unless `if_needed`, of removed sources."""
        if if_needed:
            self.publisher.publish(catch_up=catch_up)
        else:
            relocating.erase_removed(self.catalog)
            self.catalog.commit()
            self.publisher.refit()
        current = self.publisher.current()
        self.catalog.drop_uploads([digest for digest in self.catalog.uploads() if not current.holding(digest)])
        self.catalog.commit()
        self.previews.delete(self.previews.digests() - self.catalog.uploads())

    def claim(self, id: str, source: Source) -> None:
        """Refuse an id that another source owns."""
        if (origin := self.catalog.origin(id)) and origin[0].location != source.location:
            raise SightwordError(
                f"The id '{id}' of {source} already belongs to {origin[0]}. "
                "Give it another id, remove that document first, or use another index."
            )

    def _standing_alone(self, id: str) -> str:
        """Make a picture that is indexed only within a page a document of its own. The next sync reads its words."""
        catalog = self.catalog
        if not catalog.origin(id) and (page := catalog.page_showing(id)) and (shown := catalog.get(page)):
            source = relocating.place_in(Source("file", id), catalog)[0]
            name, digest = id.removeprefix(source.root), shown.digests[shown.document.pictures.index(id)]
            record = Record(Document(id, id), [digest], source.top + os.path.splitext(name)[0])
            catalog.put_source(source, catalog.options(source), catalog.state(source))
            catalog.put(source, name, f"{file_stamp(id)} unread", record)
        return id

    def _source_named(self, path: str | os.PathLike[str]) -> tuple[Source, str]:
        """A source of this index, which need not exist any more; or a part that was synced by itself."""
        location = os.path.abspath(os.path.expanduser(path))
        for source in self.catalog.known_sources():
            places = {"": source.location} | {part: source.root + part for part in self.catalog.options(source).parts}
            for part, place in places.items():
                if os.path.realpath(place) == os.path.realpath(location):
                    return source, part
        raise SightwordError(f"{location} is not a source of this index. List them with: sightword status")

    def _encoded(self, document: Document, preview: Preview | None) -> tuple[Record, dict[str, bytes]]:
        """With the previews of the pictures that came from memory."""
        record, failures = self.encoder.encode(document)
        if failures:
            cause = failures[0].cause if failures[0].place == document.id else failures[0]
            raise UnreadableError(f"Document '{document.id}'", f"{cause}. Nothing was added.")
        pictures = zip(record.digests, document.pictures, strict=True)
        uploads = {digest: one for digest, one in pictures if not isinstance(one, str | EncodedPicture)}
        return record, {digest: jpeg for digest, one in uploads.items() if preview and (jpeg := preview(one))}

    def _admitted(self, documents: Iterable[Document]) -> Iterator[Document]:
        for number, given in enumerate(documents, 1):
            document = checked(given, f"Document {number}")
            self.claim(document.id, ADDED)
            yield document

    def _publish_quickly(self, changes: int) -> int:
        """Commit and publish. A refit is allowed only where the change itself is of that size."""
        self.catalog.commit()
        try:
            self.publisher.publish(refit_up_to=affordable(changes))
        except OSError as error:
            raise SightwordError(
                f"The change is saved, but the search files in {self.publisher.folder} cannot be written: "
                f"{error.strerror}. Check the free space. The next command brings them up to date."
            ) from error
        return changes


@contextmanager
def open_writer(
    folder: Path,
    choice: EncoderChoice,
    encoder: Encoder,
    reporter: Reporter,
    jobs: Jobs | None = None,
    *,
    wait: bool = True,
) -> Iterator[Writer]:
    """Wait for the write lock, and create the index if there is none."""
    claim_folder(folder)
    with ExitStack() as stack:
        stack.enter_context(write_lock(folder, reporter, wait=wait))
        if not (folder / catalogs.FILE).exists():
            wordnet.prepared(reporter, download=False)
            snapshot.publish(folder, snapshot.Contents(choice.key))
            Encodings(folder, choice.key, create=True).close()
            Catalog.create(folder, choice)
        migrate(folder)
        catalog = stack.enter_context(closing(Catalog(folder)))
        catalog.encoder().require(choice, folder)
        encodings = stack.enter_context(closing(Encodings(folder, choice.key, create=True)))
        documents = DocumentEncoder(encoder, encodings, jobs)
        publisher = Publisher(folder, catalog, encodings, documents, reporter)
        yield Writer(catalog, documents, Previews(folder), publisher, reporter)


def claim_folder(folder: Path) -> None:
    """Make a private folder, and never settle among the user's own files."""
    folder.mkdir(parents=True, exist_ok=True)
    present = set(os.listdir(folder)) - {".DS_Store", "lost+found"}
    if catalogs.FILE in present:
        return
    if present and present.isdisjoint({LOCK, HOLDER}):
        raise SightwordError(f"{folder} holds other files and is not an index. Name a new or empty folder for it.")
    if not hasattr(os, "getuid") or folder.stat().st_uid == os.getuid():
        folder.chmod(0o700)
    (folder / LOCK).touch(0o600)  # by which it is known from now on


def _merged(old: Any, patch: Any) -> Any:
    """As a JSON merge patch (RFC 7386): None deletes a field, and mappings are merged at any depth."""
    if not isinstance(patch, Mapping):
        return patch
    own = dict(old) if isinstance(old, Mapping) else {}
    merged = own | {key: _merged(own.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in merged.items() if key not in patch or value is not None}
