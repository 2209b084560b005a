"""PDF: its text, and each picture with the words around it."""

import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import pypdfium2
from PIL import Image

from sightword_engine.documents import MAX_PICTURES, MAX_TEXT_BYTES, Document, ImageInput
from sightword_engine.errors import UnreadableError
from sightword_engine.files import read_bytes
from sightword_indexer.formats.description import Description

MAX_PDF_BYTES = 512 << 20
MAX_PAGES = 5000
MIN_SIDE, KEPT_SIDE = 64, 1280  # pixels: a smaller picture is an ornament, and a larger one is reduced
MAX_PIXELS = 100_000_000
CAPTION_DEPTH = 48  # points above and below a picture

_pdfium = threading.Lock()  # PDFium must not run in two threads at once


def read_pdf(path: str, id: str) -> Document:
    """One document. Drawings made of lines are not pictures, though their labels are text."""
    data = read_bytes(path, MAX_PDF_BYTES)
    try:
        with _pdfium, closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise UnreadableError(path, f"more pages than the limit of {MAX_PAGES:,}; split it")
            return _document(pdf, path, id)
    except pypdfium2.PdfiumError as error:
        cause = (
            "it needs a password; save a copy without one"
            if "password" in str(error)
            else "not a readable PDF; replace or remove it"
        )
        raise UnreadableError(path, cause) from error


def _document(pdf: Any, path: str, id: str) -> Document:
    texts, characters = [], 0
    figures: dict[int, tuple[ImageInput, str]] = {}  # by content, since a letterhead is on every page
    for page in pdf:
        with closing(page), closing(page.get_textpage()) as text:
            if (characters := characters + text.count_chars()) > MAX_TEXT_BYTES:
                raise UnreadableError(path, f"more text than the limit of {MAX_TEXT_BYTES >> 20} MB; split it")
            texts.append(_tidy(text.get_text_bounded()))
            for picture, caption in _figures(page, text):
                if len(figures) >= MAX_PICTURES:
                    break
                figures.setdefault(hash(picture.tobytes()), (picture, caption))
    about = pdf.get_metadata_dict()
    said = Description([about["Title"]], [about["Subject"]], about["Keywords"].replace(";", ",").split(","))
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


def _figures(page: Any, text: Any) -> Iterator[tuple[Image.Image, str]]:
    for item in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
        with suppress(pypdfium2.PdfiumError):  # a broken picture costs only itself
            width, height = item.get_px_size()
            if min(width, height) >= MIN_SIDE and width * height <= MAX_PIXELS:
                picture = item.get_bitmap().to_pil().convert("RGB")
                picture.thumbnail((KEPT_SIDE, KEPT_SIDE))
                left, bottom, right, top = item.get_bounds()
                bands = (bottom - CAPTION_DEPTH, bottom), (top, top + CAPTION_DEPTH / 2)
                near = (
                    text.get_text_bounded(left - CAPTION_DEPTH, low, right + CAPTION_DEPTH, high) for low, high in bands
                )
                yield picture, " ".join(_tidy(" ".join(near)).split())


def _tidy(text: str) -> str:
    """PDFium marks a word broken across lines."""
    return text.replace("\x02", "").replace("\ufffe", "").replace("\r\n", "\n").strip()
