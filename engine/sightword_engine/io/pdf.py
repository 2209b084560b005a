"""A PDF's pages as a viewer shows them, and the pictures on them."""

import hashlib
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import pypdfium2
from PIL import Image

from sightword_engine.errors import UnreadableError, blamed_on
from sightword_engine.io.files import read_bytes
from sightword_engine.io.pictures import PictureData

MAX_PDF_BYTES = 512 << 20
MAX_PIXELS = 100_000_000
MIN_SIDE, KEPT_SIDE = 64, 1280  # pixels: a smaller picture is an ornament, and a larger one is reduced
MAX_ASPECT = 4  # a longer page is drawn smaller
USES_PER_OPENING = 100  # PDFium keeps all that it has parsed until the document is closed
REFUSALS = {
    pypdfium2.raw.FPDF_ERR_PASSWORD: "it needs a password; save a copy without one",
    pypdfium2.raw.FPDF_ERR_SECURITY: "it is protected in a way that cannot be read; save a copy without protection",
}

_pdfium = threading.RLock()  # PDFium must not run in two threads at once


class PdfData:
    """A PDF's content, read once. Any thread may use it. Pages are numbered from 1."""

    def __init__(self, path: str) -> None:
        self.path, self.content = path, read_bytes(path, MAX_PDF_BYTES)
        self._open: list[Any] = []
        self._uses = 0
        weakref.finalize(self, _close, self._open)

    @classmethod
    def unchanged(cls, path: str, checksum: str) -> "PdfData":
        """Only if the file is still the one that was indexed."""
        if (data := cls(path)).checksum() != checksum:
            raise UnreadableError(path, "it has changed since it was indexed")
        return data

    def checksum(self) -> str:
        """A hash of the content."""
        return hashlib.sha256(self.content).hexdigest()[:32]

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """PDFium's document, under its lock."""
        try:
            with _pdfium:
                if self._uses % USES_PER_OPENING == 0:
                    _close(self._open)
                    self._open.append(pypdfium2.PdfDocument(self.content))
                self._uses += 1
                yield self._open[0]
        except pypdfium2.PdfiumError as error:
            cause = REFUSALS.get(error.err_code, "not a readable PDF; replace or remove it")
            raise UnreadableError(self.path, cause) from error

    @contextmanager
    def page(self, number: int) -> Iterator[Any]:
        """PDFium's page. The lock is held for a page at a time, so that a long file does not hold up others."""
        with self.opened() as pdf, blamed_on(self.place(number)), closing(pdf[number - 1]) as page:
            yield page

    def render(self, number: int, side: int) -> Image.Image:
        """A page, with `side` pixels along its shorter edge, whatever its size on paper."""
        with self.page(number) as page:
            for item in pictures_on(page):
                _check_size(item, f"{self.place(number)}, a picture")
            size = page.get_size()
            with closing(page.render(scale=side / max(min(size), max(size) / MAX_ASPECT))) as bitmap:
                picture: Image.Image = bitmap.to_pil().convert("RGB")
        return picture

    def figure(self, number: int, digest: str) -> PictureData | None:
        """The picture on a page that has this digest."""
        with self.page(number) as page:
            for item in pictures_on(page):
                with suppress(UnreadableError), blamed_on(self.path):  # it was named when the file was indexed
                    if (picture := PictureData(decoded(item, self.path))).digest() == digest:
                        return picture
        return None

    def place(self, number: int) -> str:
        """A page, as an error names it."""
        return f"{self.path}, page {number}"


def pictures_on(page: Any) -> Iterator[Any]:
    """Its embedded pictures, less the ornaments."""
    items = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    return (item for item in items if min(item.get_px_size()) >= MIN_SIDE)


def decoded(item: Any, place: str) -> Image.Image:
    """The pixels of one of those."""
    _check_size(item, place)
    picture: Image.Image = item.get_bitmap().to_pil().convert("RGB")
    picture.thumbnail((KEPT_SIDE, KEPT_SIDE))
    return picture


def _close(documents: list[Any]) -> None:
    with _pdfium:
        while documents:
            documents.pop().close()


def _check_size(item: Any, place: str) -> None:
    width, height = item.get_px_size()
    if width * height > MAX_PIXELS:
        raise UnreadableError(place, f"more pixels than the limit of {MAX_PIXELS // 10**6} million; shrink it")
