"""Documents to records, encoding what has not been encoded before."""

import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from itertools import accumulate, zip_longest
from typing import Any
from weakref import WeakValueDictionary

from sightword_engine.arrays import Array
from sightword_engine.documents import Document, EncodedPicture, ImageInput
from sightword_engine.encoders.base import Encoder, PictureEncoding
from sightword_engine.encoders.sentence import TextModelChoice
from sightword_engine.errors import UnreadableError
from sightword_engine.io.pictures import PictureData
from sightword_engine.store.encodings import (
    Encodings,
    is_text,
    ocr_text_digest,
    passage_digest,
    text_digest,
    unpack_picture,
    unpack_text,
)
from sightword_engine.store.records import Page, Record
from sightword_engine.system.parallel import Item, Result, in_parallel
from sightword_engine.system.reporting import Reporter
from sightword_engine.text.passages import captions
from sightword_indexer.encode.jobs import Jobs
from sightword_indexer.formats.paged import PAGE_SIDE, PagedDocument

OCR_PAGE_SIDE = 1400  # pixels: 170 to the inch on A4
TEXTS_PER_COMMIT = 2000
PAGES_AT_ONCE = 16  # of one document


class DocumentEncoder:
    """Called from up to `at_once` threads. New encodings wait in memory until `commit`."""

    def __init__(self, encoder: Encoder, encodings: Encodings, jobs: Jobs | None = None) -> None:
        self._jobs = jobs or Jobs(encoder)
        self._encodings = encodings
        self.reads_text, self.at_once = encoder.reads_text, self._jobs.at_once
        self._fresh: dict[str, bytes] = {}
        self._store_lock = threading.Lock()
        self._content_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._pages_in_flight = threading.Semaphore(self.at_once)
        self._abandoned = threading.Event()

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
        """As `in_parallel`, but an interruption does not wait for the rest of a long document's pages."""
        return in_parallel(work, items, self.at_once, self._abandoned)

    def encode(self, document: Document, names: str = "", *, ocr: bool = False) -> tuple[Record, list[UnreadableError]]:
        """The record, without any picture that cannot be read, and what was wrong with those."""
        if isinstance(document, PagedDocument):
            record, failures = self._paged(document, names, ocr=ocr), list[UnreadableError]()
        else:
            record, failures = self._unpaged(document, names, ocr=ocr)
        for caption in captions(record.text) if self.reads_text else []:
            self._ensure(text_digest(caption), partial(self._jobs.text, caption))
        return record, failures

    def picture(self, image: ImageInput) -> PictureEncoding:
        """One picture's encoding, made now if need be."""
        data = PictureData(image)
        return unpack_picture(self._ensure(data.digest(), lambda: self._jobs.picture(data)))

    def stored_picture(self, digest: str) -> PictureEncoding | None:
        """The encoding of a picture that the index has seen."""
        return unpack_picture(data) if digest and not is_text(digest) and (data := self._get(digest)) else None

    def restore(self, digest: str, picture: ImageInput, preview: bytes | None) -> None:
        """Make a lost encoding again, from the picture's file or from the copy that was kept of it."""

        def encode() -> bytes:
            if not (preview or isinstance(picture, str)):
                raise UnreadableError("a picture", "it has no file, and no copy of it was kept")
            data = PictureData(preview or picture)
            if not preview and data.digest() != digest:
                raise UnreadableError(picture, "it has changed since it was indexed")
            return self._jobs.picture(data)

        self._ensure(digest, encode)

    def restore_page(self, digest: str, render: Callable[[int], ImageInput]) -> None:
        """Make a page's lost encoding again. `render` draws it with a shorter side of so many pixels."""
        self._ensure(digest, lambda: self._jobs.picture(PictureData(render(PAGE_SIDE))))

    def text_vectors(self, texts: list[str], reporter: Reporter) -> list[Array]:
        """The encoder's vector of each text, made now if it is not in the store."""
        return self._vectors(
            texts, text_digest, self._jobs.text, partial(reporter.track, label="Encoding words", unit="words")
        )

    def passage_vectors(self, texts: list[str], model: TextModelChoice, reporter: Reporter) -> list[Array]:
        """The same by a text model."""
        digest = partial(passage_digest, model_key=model.key)
        track = partial(reporter.track, label="Reading texts", unit="passages")
        return self._vectors(texts, digest, lambda text: self._jobs.passage((text, model)), track)

    def commit(self) -> None:
        """Store the encodings made so far."""
        with self._store_lock:
            self._encodings.put(self._fresh)
            self._fresh.clear()

    def _unpaged(self, document: Document, names: str, *, ocr: bool) -> tuple[Record, list[UnreadableError]]:
        pictures: list[ImageInput] = []
        digests, captions, ocr_texts, failures = [], [], [], []
        for picture, caption in zip_longest(document.pictures, document.captions, fillvalue=""):
            try:
                digest, text = self._picture(picture, ocr=ocr)
            except UnreadableError as error:
                failures.append(
                    error
                    if isinstance(picture, str)
                    else UnreadableError(document.id, f"a picture in it: {error.cause}")
                )
                continue
            pictures.append(picture if isinstance(picture, str) else EncodedPicture(digest))
            digests.append(digest)
            captions.append(caption)
            ocr_texts.append(text)
        if any(ocr_texts):  # searchable, but it does not describe the picture and so must not teach
            captions = [caption or document.text[:400] or " " for caption in captions]
            document = replace(document, text=_lines(document.text, *ocr_texts))
        document = replace(
            document, image=next(iter(pictures), None), images=pictures[1:], captions=captions * any(captions)
        )
        return Record(document, digests, names), failures

    def _paged(self, paged: PagedDocument, names: str, *, ocr: bool) -> Record:
        """The text that is read from a page or from a figure joins that page's own."""
        numbers, at_once = range(1, len(paged.page_texts) + 1), min(self.at_once, PAGES_AT_ONCE)
        seen = list(in_parallel(partial(self._page, paged, ocr=ocr), numbers, at_once))
        texts = [_lines(own, read) for own, (_, read) in zip(paged.page_texts, seen, strict=True)]
        digests = []
        for figure, number in zip(paged.pictures, paged.figure_pages, strict=True):
            digest, read = self._picture(figure, ocr=ocr and number not in paged.scans)
            digests.append(digest)
            texts[number - 1] = _lines(texts[number - 1], read)
        text, captions = _lines(paged.text, *texts), list(paged.captions)
        if ocr:  # as in `_unpaged`
            captions = [caption or _lines(paged.text, *paged.page_texts)[:400] or " " for caption in captions]
        starts = accumulate(len(part) + bool(part) for part in [paged.text, *texts[:-1]])
        pages = [Page(min(start, len(text)), digest) for start, (digest, _) in zip(starts, seen, strict=True)]
        figures = list(map(EncodedPicture, digests))
        main, captions = next(iter(figures), None), captions * any(captions)
        document = Document(paged.id, main, paged.title, text, paged.tags, paged.fields, figures[1:], captions)
        return Record(document, digests, names, pages, list(paged.figure_pages), paged.checksum)

    def _page(self, paged: PagedDocument, number: int, *, ocr: bool) -> tuple[str, str]:
        """Its digest and, with `ocr`, the text of a scan."""

        def read() -> bytes:
            large = paged.render(number, OCR_PAGE_SIDE)
            return self._jobs.ocr_text(PictureData(large)) if large else b""

        with self._pages_in_flight:
            if not (picture := paged.render(number, PAGE_SIDE)):
                return "", ""
            digest, _ = self._picture(picture, ocr=False)
            return digest, self._ensure(ocr_text_digest(digest), read).decode() if ocr and number in paged.scans else ""

    def _picture(self, picture: ImageInput, *, ocr: bool) -> tuple[str, str]:
        """Its digest and, with `ocr`, the text in it."""
        if self._abandoned.is_set():
            raise CancelledError
        if isinstance(picture, EncodedPicture):
            if not self._get(picture.digest):
                raise UnreadableError("the picture", "this index has no encoding of it; give the picture itself")
            return picture.digest, ""
        data = PictureData(picture)
        digest = data.digest()
        self._ensure(digest, lambda: self._jobs.picture(data))
        if not ocr:
            return digest, ""
        return digest, self._ensure(ocr_text_digest(digest), lambda: self._jobs.ocr_text(data)).decode()

    def _vectors(
        self, texts: list[str], digest: Callable[[str], str], encode: Callable[[str], bytes], track: Callable[..., Any]
    ) -> list[Array]:
        found = {text: self._get(digest(text)) for text in texts}
        if new := [text for text, data in found.items() if data is None]:
            encoded = in_parallel(lambda text: self._ensure(digest(text), partial(encode, text)), new, self.at_once)
            try:
                for count, data in enumerate(track(encoded, total=len(new))):
                    found[new[count]] = data
                    if count % TEXTS_PER_COMMIT == 0:
                        self.commit()
            finally:
                self.commit()
        return [unpack_text(found[text] or b"") for text in texts]

    def _ensure(self, digest: str, encode: Callable[[], bytes]) -> bytes:
        with self._store_lock:  # copies side by side are encoded once
            content_lock = self._content_locks.setdefault(digest, threading.Lock())
        with content_lock:
            if (encoding := self._get(digest)) is None:
                encoding = encode()
                with self._store_lock:
                    self._fresh[digest] = encoding
            return encoding

    def _get(self, digest: str) -> bytes | None:
        with self._store_lock:
            return self._fresh[digest] if digest in self._fresh else self._encodings.get(digest)


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))
