"""PDF: its text, and each picture with the words around it."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2
from PIL import Image

from sightword_engine.documents import MAX_PICTURES, MAX_TEXT_BYTES, Document, ImageInput
from sightword_engine.errors import UnreadableError, blamed_on
from sightword_engine.io.files import read_bytes
from sightword_indexer.formats.description import Description

MAX_PDF_BYTES = 512 << 20
MAX_PAGES = 5000
MIN_SIDE, KEPT_SIDE = 64, 1280  # pixels: a smaller picture is an ornament, and a larger one is reduced
MAX_PIXELS = 100_000_000
CAPTION_DEPTH = 48  # points above and below a picture
REFUSALS = {
    pypdfium2.raw.FPDF_ERR_PASSWORD: "it needs a password; save a copy without one",
    pypdfium2.raw.FPDF_ERR_SECURITY: "it is protected in a way that cannot be read; save a copy without protection",
}

_pdfium = threading.Lock()  # PDFium must not run in two threads at once


def read_pdf(path: str, id: str, failures: list[UnreadableError] | None = None) -> Document:
    """One document. A page or a picture that cannot be read is left out, and added to `failures`.

    Drawings made of lines are not pictures, though their labels are text.
    """
    data = read_bytes(path, MAX_PDF_BYTES)
    try:
        with _pdfium, closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise UnreadableError(path, f"more pages than the limit of {MAX_PAGES:,}; split it")
            return _document(pdf, path, id, [] if failures is None else failures)
    except pypdfium2.PdfiumError as error:
        raise UnreadableError(path, REFUSALS.get(error.err_code, "not a readable PDF; replace or remove it")) from error


def _document(pdf: Any, path: str, id: str, failures: list[UnreadableError]) -> Document:
    texts, characters = [], 0
    figures: dict[int, tuple[ImageInput, str]] = {}  # by content, since a letterhead is on every page
    for number in range(len(pdf)):
        place = f"{path}, page {number + 1}"
        with _part(place, failures), closing(pdf[number]) as page, closing(page.get_textpage()) as text:
            if (characters := characters + text.count_chars()) > MAX_TEXT_BYTES:
                break
            texts.append(_tidy(text.get_text_bounded()))
            for item in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
                with _part(picture_place := f"{place}, a picture", failures):
                    if len(figures) < MAX_PICTURES and min(item.get_px_size()) >= MIN_SIDE:
                        picture = _picture(item, picture_place)
                        figures.setdefault(hash(picture.tobytes()), (picture, _caption(item, text)))
    if characters > MAX_TEXT_BYTES:
        raise UnreadableError(path, f"more text than the limit of {MAX_TEXT_BYTES:,} characters; split it")
    if not texts:
        raise UnreadableError(path, "none of its pages can be read; save it anew, or exclude it")
    keywords = _about(pdf, "Keywords").replace(";", ",").split(",")
    said = Description([_about(pdf, "Title")], [_about(pdf, "Subject")], keywords)
    title, subject, tags = said.without_boilerplate(path).as_text()
    return Document(
        id,
        title=title,
        text="\n".join(filter(None, [subject, *texts])),
        tags=tags,
        fields={"pages": len(pdf)},
        images=[picture for picture, _ in figures.values()],
        captions=[caption for _, caption in figures.values()],
    )


@contextmanager
def _part(place: str, failures: list[UnreadableError]) -> Iterator[None]:
    try:
        with blamed_on(place):
            yield
    except UnreadableError as error:
        failures.append(error)


def _about(pdf: Any, key: str) -> str:
    """Programs cut these in the middle of a character, which pypdfium2's own method does not survive."""
    name = f"{key}\0".encode()
    value = ctypes.create_string_buffer(pypdfium2.raw.FPDF_GetMetaText(pdf, name, None, 0))
    pypdfium2.raw.FPDF_GetMetaText(pdf, name, value, len(value))
    return value.raw[:-2].decode("utf-16-le", "ignore")


def _picture(item: Any, place: str) -> Image.Image:
    width, height = item.get_px_size()
    if width * height > MAX_PIXELS:
        raise UnreadableError(place, f"more pixels than the limit of {MAX_PIXELS // 10**6} million; shrink it")
    picture: Image.Image = item.get_bitmap().to_pil().convert("RGB")
    picture.thumbnail((KEPT_SIDE, KEPT_SIDE))
    return picture


def _caption(item: Any, text: Any) -> str:
    left, bottom, right, top = item.get_bounds()
    bands = (bottom - CAPTION_DEPTH, bottom), (top, top + CAPTION_DEPTH / 2)
    near = (text.get_text_bounded(left - CAPTION_DEPTH, low, right + CAPTION_DEPTH, high) for low, high in bands)
    return " ".join(_tidy(" ".join(near)).split())


def _tidy(text: str) -> str:
    """PDFium marks a word broken across lines."""
    return text.replace("\x02", "").replace("\ufffe", "").replace("\r\n", "\n").strip()
