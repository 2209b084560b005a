"""The one writer of an index."""

import os
import shlex
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from sightword_engine import wordnet
from sightword_engine.documents import Document
from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.base import Encoder
from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.parallel import in_parallel
from sightword_engine.reporting import Reporter
from sightword_engine.store import catalog as catalogs
from sightword_engine.store import generation
from sightword_engine.store.catalog import ADDED, Catalog, Source
from sightword_engine.store.encodings import Encodings
from sightword_engine.store.records import Record
from sightword_indexer import tagging
from sightword_indexer.encoding import DocumentEncoder
from sightword_indexer.jobs import Jobs
from sightword_indexer.publishing import REFIT_SHARE, Publisher
from sightword_indexer.validation import checked

LOCK = "write.lock"
HOLDER = "write.pid"
QUICK_REFIT = 200  # documents: so few are refitted in about the time that one takes to encode
ADDS_PER_COMMIT = 64


@dataclass(frozen=True)
class Writer:
    """The open stores of an index, under its write lock."""

    catalog: Catalog
    encoder: DocumentEncoder
    publisher: Publisher
    reporter: Reporter

    def add(self, documents: Iterable[Document]) -> None:
        """Add or replace all of `documents`, or none if one is bad."""
        records: dict[str, Record] = {}
        try:
            encoded = in_parallel(self.encoder.encode, self._admitted(documents), self.encoder.at_once)
            for count, (record, failures) in enumerate(encoded, 1):
                if failures:
                    cause = failures[0].cause if failures[0].place == record.document.id else failures[0]
                    raise UnreadableError(f"Document '{record.document.id}'", f"{cause}. Nothing was added.")
                records[record.document.id] = record
                if count % ADDS_PER_COMMIT == 0:
                    self.encoder.commit()
        finally:
            self.encoder.commit()
        self._publish_quickly(sum(self.catalog.put(ADDED, id, "", record) for id, record in records.items()))

    def remove(self, ids: Iterable[str]) -> int:
        """Remove documents for good, and count those that there were."""
        return self._publish_quickly(sum(map(self.catalog.remove, ids)))

    def tag(self, ids: Iterable[str], name: str) -> int:
        """Tag documents, and count those that did not have the tag."""
        return self._publish_quickly(tagging.give(self.catalog, ids, name))

    def untag(self, ids: Iterable[str] | None, name: str) -> int:
        """Take a tag from some documents or from all, and count those that had it."""
        return self._publish_quickly(tagging.take(self.catalog, ids, name))

    def move(self, old: Source, new: Source) -> None:
        """Point a source at another place. The caller commits."""
        if self.catalog.stamps(new):
            raise SightwordError(f"{new} is a source already. Drop one of the two with: sightword remove --source PATH")
        try:
            self.catalog.move_source(old, new)
        except sqlite3.IntegrityError as error:
            raise SightwordError(f"Another source already has documents from {new}. Remove those first.") from error

    def source_named(self, path: str | os.PathLike[str]) -> Source:
        """A source of this index, which need not exist any more."""
        location = os.path.abspath(os.path.expanduser(path))
        if source := next((source for source in self.catalog.sources() if source.location == location), None):
            return source
        raise SightwordError(f"{location} is not a source of this index. List them with: sightword status")

    def claim(self, id: str, source: Source) -> None:
        """Refuse an id that another source owns."""
        owner = self.catalog.owner(id)
        if owner is not None and owner.location != source.location:
            if owner.kind in ("folder", "file") and source.kind in ("folder", "file"):
                raise SightwordError(
                    f"'{id}' is in both {source} and {owner}, which is indexed already. "
                    f"No encoding is lost if you first run: sightword remove --source {shlex.quote(owner.location)}"
                )
            raise SightwordError(
                f"The id '{id}' of {source} already belongs to {owner}. "
                "Give it another id, remove that document first, or use another index."
            )

    def _admitted(self, documents: Iterable[Document]) -> Iterator[Document]:
        for number, given in enumerate(documents, 1):
            document = checked(given, f"Document {number}")
            self.claim(document.id, ADDED)
            yield document

    def _publish_quickly(self, changes: int) -> int:
        """Commit and publish. A refit is allowed only where the change itself is of that size."""
        self.catalog.commit()
        self.publisher.publish(refit_up_to=max(QUICK_REFIT, changes / REFIT_SHARE))
        return changes


@contextmanager
def open_writer(
    folder: Path, choice: EncoderChoice, encoder: Encoder, reporter: Reporter, jobs: Jobs | None = None
) -> Iterator[Writer]:
    """Wait for the write lock, and create the index if there is none."""
    _claim_folder(folder)
    with ExitStack() as stack:
        stack.enter_context(write_lock(folder, reporter))
        if not (folder / catalogs.FILE).exists():
            wordnet.prepared(reporter, download=False)
            generation.publish(folder, generation.Contents())
            Encodings(folder, choice.key, create=True).close()
            Catalog.create(folder, choice)
        catalog = stack.enter_context(closing(Catalog(folder, writing=True)))
        catalog.encoder().require(choice, folder)
        encodings = stack.enter_context(closing(Encodings(folder, choice.key, create=True)))
        documents = DocumentEncoder(encoder, encodings, jobs)
        yield Writer(catalog, documents, Publisher(folder, catalog, encodings, documents, reporter), reporter)


def _claim_folder(folder: Path) -> None:
    """Make a private folder, and never settle among the user's own files."""
    folder.mkdir(parents=True, exist_ok=True)
    present = set(os.listdir(folder)) - {".DS_Store", "lost+found"}
    if catalogs.FILE in present:
        return
    if present and present.isdisjoint({LOCK, HOLDER}):
        raise SightwordError(f"{folder} holds other files and is not an index. Name a new or empty folder for it.")
    if not hasattr(os, "getuid") or folder.stat().st_uid == os.getuid():
        folder.chmod(0o700)


@contextmanager
def write_lock(folder: Path, reporter: Reporter) -> Iterator[None]:
    """Wait until no other process or thread writes to the index."""
    lock = FileLock(folder / LOCK, mode=0o600)
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        holder = (folder / HOLDER).read_text() if (folder / HOLDER).exists() else "?"
        reporter.warn(f"Waiting for process {holder}, which is writing to {folder}.")
        lock.acquire()
    try:
        (folder / HOLDER).touch(0o600)
        (folder / HOLDER).write_text(str(os.getpid()))
        yield
    finally:
        lock.release()
