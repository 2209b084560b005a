"""PDF: its pages, and each picture with the words around it."""

import ctypes
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import pypdfium2
from PIL import Image

from sightword_engine.documents import MAX_PICTURES, MAX_TEXT_BYTES
from sightword_engine.errors import UnreadableError, blamed_on
from sightword_engine.io.pdf import PdfData, decoded, pictures_on
from sightword_indexer.formats.description import Description
from sightword_indexer.formats.paged import PagedDocument

MAX_PAGES = 5000
CAPTION_DEPTH = 48  # points above and below a picture
WHOLE_PAGE = 0.85  # a picture that covers this share of its page is the page, and no figure
STAMP_CHARACTERS = 200  # a scan may carry this much text, such as a page number, and still not be transcribed


def read_pdf(path: str, id: str, failures: list[UnreadableError] | None = None) -> PagedDocument:
    """One document. A page or a picture that cannot be read or drawn is left out, and added to `failures`.

    Drawings made of lines are seen only as a part of their page, though their labels are text.
    """
    data, failures = PdfData(path), [] if failures is None else failures
    with data.opened() as pdf:
        numbers = range(1, len(pdf) + 1)
        keywords = _about(pdf, "Keywords").replace(";", ",").split(",")
        said = Description([_about(pdf, "Title")], [_about(pdf, "Subject")], keywords)
    if len(numbers) > MAX_PAGES:
        raise UnreadableError(path, f"more pages than the limit of {MAX_PAGES:,}; split it")
    scans, characters = [], 0
    texts: dict[int, str] = {}
    figures: dict[int, tuple[Image.Image, str, int]] = {}  # by content, since a letterhead is on every page
    for number in numbers:
        place = data.place(number)
        with _part(place, failures), data.page(number) as page, closing(page.get_textpage()) as text:
            if (characters := characters + text.count_chars()) > MAX_TEXT_BYTES:
                break
            texts[number], is_covered = _tidy(text.get_text_bounded()), False
            for item in pictures_on(page):
                with _part(picture_place := f"{place}, a picture", failures):
                    if _covers(item, page):
                        is_covered = True
                    elif len(figures) < MAX_PICTURES:
                        picture = decoded(item, picture_place)
                        figures.setdefault(hash(picture.tobytes()), (picture, _caption(item, text), number))
            if len(texts[number]) <= STAMP_CHARACTERS * is_covered:
                scans.append(number)
    if characters > MAX_TEXT_BYTES:
        raise UnreadableError(path, f"more text than the limit of {MAX_TEXT_BYTES:,} characters; split it")
    if not texts:
        raise UnreadableError(path, "none of its pages can be read; save it anew, or exclude it")
    title, subject, tags = said.without_boilerplate(path).as_text()
    return PagedDocument(
        id,
        title=title,
        text=subject,
        tags=tags,
        fields={"pages": len(numbers)},
        images=[picture for picture, _, _ in figures.values()],
        captions=[caption for _, caption, _ in figures.values()],
        page_texts=[texts.get(number, "") for number in numbers],
        scans=scans,
        figure_pages=[number for _, _, number in figures.values()],
        render=partial(_render, data, failures),
        checksum=data.checksum(),
        size=len(data.content) + characters,
    )


def _render(data: PdfData, failures: list[UnreadableError], number: int, side: int) -> Image.Image | None:
    with _part(data.place(number), failures):
        picture = data.render(number, side)
        return None if picture.getcolors(maxcolors=1) else picture
    return None


@contextmanager
def _part(place: str, failures: list[UnreadableError]) -> Iterator[None]:
    try:
        with blamed_on(place):
            yield
    except UnreadableError as error:
        if all(error.place != known.place for known in failures):  # a page may fail to be read, and then to be drawn
            failures.append(error)


def _about(pdf: Any, key: str) -> str:
    """Programs cut these in the middle of a character, which pypdfium2's own method does not survive."""
    name = f"{key}\0".encode()
    value = ctypes.create_string_buffer(pypdfium2.raw.FPDF_GetMetaText(pdf, name, None, 0))
    pypdfium2.raw.FPDF_GetMetaText(pdf, name, value, len(value))
    return value.raw[:-2].decode("utf-16-le", "ignore")


def _bounds(item: Any) -> tuple[float, float, float, float]:
    """On the page. PDFium gives them within the form that holds the picture."""
    bounds: tuple[float, float, float, float] = item.get_bounds()
    while item := item.container:
        bounds = item.get_matrix().on_rect(*bounds)
    return bounds


def _covers(item: Any, page: Any) -> bool:
    own, whole = _bounds(item), page.get_bbox()
    (left, bottom), (right, top) = map(max, own[:2], whole[:2]), map(min, own[2:], whole[2:])
    return bool(max(right - left, 0) * max(top - bottom, 0) >= WHOLE_PAGE * page.get_width() * page.get_height())


def _caption(item: Any, text: Any) -> str:
    left, bottom, right, top = _bounds(item)
    bands = (bottom - CAPTION_DEPTH, bottom), (top, top + CAPTION_DEPTH / 2)
    near = (text.get_text_bounded(left - CAPTION_DEPTH, low, right + CAPTION_DEPTH, high) for low, high in bands)
    return " ".join(_tidy(" ".join(near)).split())


def _tidy(text: str) -> str:
    """PDFium marks a word broken across lines."""
    return text.replace("\x02", "").replace("\ufffe", "").replace("\r\n", "\n").strip()
