"""Documents to records, encoding what has not been encoded before."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.documents import Document, EncodedPicture, ImageInput
from sightword_engine.encoders.base import Encoder
from sightword_engine.errors import UnreadableError
from sightword_engine.parallel import in_parallel
from sightword_engine.passages import passages
from sightword_engine.pictures import PictureData
from sightword_engine.reporting import Reporter
from sightword_engine.store.encodings import Encodings, pack_picture, pack_text, text_digest
from sightword_engine.store.records import Record


class DocumentEncoder:
    """Called from many threads at once. New encodings wait in memory until `commit`."""

    def __init__(self, encoder: Encoder, encodings: Encodings) -> None:
        self._encoder = encoder
        self._encodings = encodings
        self.reads_text = encoder.reads_text
        self._fresh: dict[str, bytes] = {}
        self._store_lock = threading.Lock()
        self._content_locks = [threading.Lock() for _ in range(1024)]  # copies side by side are encoded once

    def encode(self, document: Document, names: str = "") -> tuple[Record, list[UnreadableError]]:
        """The record, without any picture that cannot be read, and what was wrong with those."""
        pictures: list[ImageInput] = []
        digests, failures = [], []
        for picture in document.pictures:
            try:
                digests.append(self._picture(picture))
                pictures.append(picture if isinstance(picture, str) else EncodedPicture(digests[-1]))
            except UnreadableError as error:
                failures.append(error)
        record = Record(replace(document, image=pictures[0] if pictures else None, images=pictures[1:]), digests, names)
        for passage in passages(record.text) if self.reads_text else []:
            self._ensure(text_digest(passage), partial(self._text, passage))
        return record, failures

    def word_vectors(self, words: list[str], reporter: Reporter) -> Array | None:
        """The encoder's own idea of each word, or None if it reads no text."""
        if not self.reads_text:
            return None
        done = in_parallel(lambda word: self._ensure(text_digest(word), partial(self._text, word)), words)
        for _ in reporter.track(done, "Encoding words", len(words), "words"):
            pass
        self.commit()
        return np.stack(self._encodings.text_vectors(words), dtype="f4")

    def commit(self) -> None:
        """Store the encodings made so far."""
        with self._store_lock:
            self._encodings.put(self._fresh)
            self._fresh.clear()

    def _picture(self, picture: ImageInput) -> str:
        if isinstance(picture, EncodedPicture):
            if not self._has(picture.digest):
                raise UnreadableError("the picture", "it was encoded by another index; give the picture itself")
            return picture.digest
        data = PictureData(picture)
        digest = data.digest()
        self._ensure(digest, lambda: pack_picture(self._encoder.picture(data.pixels(self._encoder.side))))
        return digest

    def _text(self, passage: str) -> bytes:
        return pack_text(self._encoder.text(passage))

    def _ensure(self, digest: str, encode: Callable[[], bytes]) -> None:
        with self._content_locks[hash(digest) % len(self._content_locks)]:
            if not self._has(digest):
                encoding = encode()
                with self._store_lock:
                    self._fresh[digest] = encoding

    def _has(self, digest: str) -> bool:
        with self._store_lock:
            return digest in self._fresh or self._encodings.get(digest) is not None
