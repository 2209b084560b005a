"""Bounding memory while many documents wait for a device or a cluster."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from PIL import Image

from sightword_engine.documents import Document, ImageInput
from sightword_engine.errors import blamed_on
from sightword_engine.system.parallel import cores
from sightword_indexer.formats.paged import PagedDocument
from sightword_indexer.sources.listing import Entry, Reading

BYTES_IN_FLIGHT = 1 << 30


class Budget:
    """A semaphore with weights. While a large claim waits, no small one overtakes it."""

    def __init__(self, total: int) -> None:
        self.total = self._free = total
        self._turn, self._changed = threading.Lock(), threading.Condition()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        """Wait until this much is free. More than the total takes all."""
        amount = min(amount, self.total)
        with self._turn, self._changed:
            self._changed.wait_for(lambda: self._free >= amount)
            self._free -= amount
        try:
            yield
        finally:
            with self._changed:
                self._free += amount
                self._changed.notify()


class Backpressure:
    """One document for each core is read at a time, and goes on only when there is room for its content."""

    def __init__(self) -> None:
        self._readers, self._bytes = threading.Semaphore(cores()), Budget(BYTES_IN_FLIGHT)

    @contextmanager
    def reading(self, entry: Entry) -> Iterator[Reading]:
        """The entry's document, and what was wrong with it."""
        with ExitStack() as stack:
            with self._readers:
                with blamed_on(entry.place or entry.id):
                    document, failures = entry.read()
                stack.enter_context(self._bytes.holding(_weight(document)))
            yield document, failures


def _weight(document: Document) -> int:
    held = document.size if isinstance(document, PagedDocument) else len(document.text)
    return held + sum(map(_size, document.pictures))


def _size(picture: ImageInput) -> int:
    if isinstance(picture, str | os.PathLike):
        with suppress(OSError, ValueError):  # reading it will say what is wrong
            return os.path.getsize(picture)
    if isinstance(picture, Image.Image):
        return 4 * picture.width * picture.height
    return len(picture) if isinstance(picture, bytes) else 0
